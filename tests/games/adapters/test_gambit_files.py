import gc
import pickle
from pathlib import Path

import numpy as np
import pyspiel
import pytest
from fuzzing import fuzz, garbled
from open_spiel.python import policy
from open_spiel.python.algorithms.exploitability import nash_conv

import arena

HEAD = 'EFG 2 R "" { "Ann" "Bob" } ""\n'
BLUFF = """c "" 1 "" { "ace" 1/4 "two" 3/4 } 0
p "" 1 1 "has the ace" { "bet" "fold" } 0
p "" 2 1 "" { "call" "fold" } 0
t "" 1 "" { 2 -2 }
t "" 2 "" { 1 -1 }
t "" 3 "" { -1 1 }
p "" 1 2 "has the two" { "bet" "fold" } 0
p "" 2 1 "" { "call" "fold" } 0
t "" 4 "" { -2 2 }
t "" 2 "" { 1 -1 }
t "" 3 "" { -1 1 }
"""
# The same game, in ways that Gambit allows.
SPELLINGS = {
    "outcomes and sets by number": """c "" 1 "" { "ace" 1/4 "two" 3/4 } 0
        p "" 1 7 { "bet" "fold" } 0  p "" 2 3 "a \\"bet\\"" { "call" "fold" } 0
        t "" 1 "" {2, -2}\tt "" 2 "" { 1, -1 }  t "" 3 "" { -1, 1 }
        p "" 1 9 { "bet" "fold" } 0  p "" 2 3 0  t "" 4 "" { -2, 2 }  t "" 2  t "" 3""",
    "no labels": BLUFF.replace('"ace"', '""')
    .replace('"two"', '""')
    .replace('"bet"', '""')
    .replace('"call"', '""')
    .replace('"fold"', '""'),
    "an outcome on the way": BLUFF.replace(
        '"fold" } 0\nt "" 4 "" { -2 2 }\nt "" 2 "" { 1 -1 }',
        '"fold" } 2\nt "" 4 "" { -3 3 }\nt "" 5 "" { 0 0 }',
    ),
}


def named(text, kind="efg"):
    Path(f"game.{kind}").write_text(text)
    return f"openspiel:{kind}_game(filename=game.{kind})"


def random_nash_conv(text):
    game = pyspiel.load_efg_game(text)
    return nash_conv(game, policy.UniformRandomPolicy(game))


@pytest.mark.parametrize("nodes", [BLUFF, *SPELLINGS.values()], ids=["plain", *SPELLINGS])
def test_a_game_that_opens_with_chance_has_openspiels_nash_conv(nodes):
    result = arena.exploit(named(HEAD + nodes), "random")
    assert result.nash_conv == pytest.approx(random_nash_conv(HEAD + BLUFF))
    assert result.values == pytest.approx([-0.5, 0.5])


def test_openspiels_own_kuhn_file_is_solved():
    game = named(pyspiel.get_kuhn_poker_efg_data())
    run = arena.train(game, "cfr", settings={"train.evaluations": 1}, games=200, progress=False)
    theirs = arena.to_openspiel_policy(run.policy)
    assert nash_conv(pickle.loads(pickle.dumps(theirs.game)), theirs) == pytest.approx(
        arena.exploit(game, run.policy).nash_conv, abs=1e-6
    )
    assert nash_conv(theirs.game, theirs) < 0.1


@pytest.mark.parametrize("form", ["{}", "misere(game={})"])
def test_the_mover_sees_openspiels_tensor_and_the_other_seat_nothing(form):
    inner = named(HEAD + BLUFF).removeprefix("openspiel:")
    env = arena.make(f"openspiel:{form.format(inner)}", tables=16)
    step = env.reset()
    theirs = [state.information_state_tensor(0) for state in env.native(np.arange(16))]
    assert step.obs.tolist() == theirs and len(np.unique(step.obs, axis=0)) == 2
    assert not env.observe(0)[1].any()
    assert "has the" in str(env.view(0, 0)) and "has the" not in str(env.view(0, 1))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "windows-1252"])
def test_labels_are_read_in_each_encoding(encoding):
    game = named("")
    Path("game.efg").write_text(HEAD + BLUFF.replace("bet", "mise à l'œil"), encoding)
    env = arena.make(game, tables=1)
    env.reset()
    assert "mise à l'œil" in env.view(0, 0)["legal_names"]


def test_a_bot_reads_a_workers_tables_and_no_copy_of_the_file_is_left(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    game = named(HEAD + 'p "" 1 1 "" { "" "" } 0  t "" 1 "" { -1 1 }  t "" 2 "" { 1 -1 }')
    with arena.make(game, tables=2, workers=1) as env:
        _, payoffs = env.run([arena.load("mcts", game)] * 2)
    assert payoffs.tolist() == [[1, -1]] * 2
    del env
    gc.collect()
    assert not list(tmp_path.glob("arena-gambit-*"))


def test_a_deal_may_end_the_game():
    nodes = 'c "" 1 "" { "a" 0.333 "b" 0.666 } 0\nt "" 1 "" { 3 -3 }\n'
    nodes += 'p "" 2 1 "" { "x" } 0\nt "" 0\n'
    env = arena.make(named(HEAD + nodes), tables=600)
    _, payoffs = env.run([arena.load("random")] * 2)
    assert payoffs.mean(axis=0) == pytest.approx([1, -1], abs=0.2)


@pytest.mark.parametrize(
    "table",
    [
        '{ { "up" "down" } { "left" "right" } } "note" { { "" 3, 1/2 } { "both" 1, 2 } } 2 0 1 2',
        "{ 2 2 } 1, 2 0, 0 3, 1/2 1, 2",
    ],
)
def test_a_table_may_list_outcomes_or_payoffs(table):
    env = arena.make(named(f'NFG 1 R "" {{ "Ann" "Bob" }} {table}\n', "nfg"), tables=4)
    env.reset()
    env.step([0, 1, 0, 1])
    assert env.step([0, 0, 1, 1]).rewards.tolist() == [[1, 2], [0, 0], [3, 0.5], [1, 2]]


def test_a_table_of_payoffs_has_an_exact_nash_conv():
    game = named('NFG 1 R "Coin" { "A" "B" } { 2 2 }\n\n3 -3 -1 1 -1 1 1 -1\n', "nfg")
    assert arena.exploit(game, "random").nash_conv == 1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('p "" 1 2', 'p "" 3 2', "line 8 of the file has 3 where it needs a player from 1 to 2"),
        ("3/4", "1/4", "line 2 .* do not add up to 1"),
        ("3/4", "3/0", "needs a probability"),
        ("{ 2 -2 }", "{ 2 }", "line 5 .* a payoff for each of 2 players"),
        ('4 "" { -2 2 }', "4", "no payoffs for outcome 4"),
        ('p "" 1 2 "has the two" { "bet"', 'p "" 1 1 "" {', "1 moves to an information set"),
        (BLUFF, BLUFF[:-20], "the file ends"),
        (BLUFF, BLUFF + 't "" 1', "needs the end of the game"),
        (BLUFF, 't "" 1 "" { 1 2 }', "nobody makes a move"),
    ],
    ids=range(9),
)
def test_a_faulty_file_is_refused_with_its_line(old, new, message, capfd):
    with pytest.raises(arena.ArenaError, match=message):
        arena.make(named(HEAD + BLUFF.replace(old, new)))
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("kind", "samples"),
    [
        ("efg", [HEAD + nodes for nodes in (BLUFF, *SPELLINGS.values())]),
        ("nfg", ['NFG 1 R "" { "A" "B" } { { "u" "d" } 1 } { { "" 3, 1 } { "" 1, 2 } } 2 0']),
    ],
)
def test_a_garbled_file_plays_or_is_refused(kind, samples):
    fuzz(
        100,
        lambda rng: garbled(rng, samples).encode(errors="replace").decode(),
        lambda text: arena.exploit(named(text, kind), "random"),
    )
