import json

import numpy as np
import pytest

import arena
from arena.agents.policies.mixture import Mixture
from arena.agents.pretrained import FILES


def untrained(game, seed=0):
    """Its answer changes with every input."""
    with arena.make(game, 1) as env:
        policy = arena.learner("pg", env.spec, seed=seed, hidden=[16]).snapshot()
    policy.temperature = 0.05
    return policy


def holdem(view, _):
    moves = (f"{move['action']} {move.get('to', '')}" for move in view["history"])
    return "".join(view["cards"]), view["board"], ", ".join(moves)


def blackjack(view, actions):
    if view["playing"] or view["dealer_has_natural"]:
        return None
    return view["hands"][0], view["dealer"], actions


WORDS = {
    "kuhn": lambda view, _: (view["card"], "", view["history"]),
    "leduc": lambda view, actions: (view["card"], view["board"], actions),
    "nolimit-holdem": holdem,
    "limit-holdem": holdem,
    "liars-dice": lambda view, _: (view["dice"], "", view["bids"]),
    "blackjack": blackjack,
    "openspiel:tic_tac_toe": lambda _, actions: ("", "", actions),
}


def check_against_play(game, policy, steps=120):
    rng, actions, compared = np.random.default_rng(0), [], 0
    with arena.make(game, 1, seed=5) as env:
        step = env.reset()
        for _ in range(steps):
            if words := WORDS[game.partition("(")[0]](env.view(0, step.player[0]), actions):
                advice = arena.ask(game, policy, *words)
                expected = policy.probabilities(step.obs, step.legal, step.player)[0]
                assert advice.seat == step.player[0]
                assert {move.action: move.probability for move in advice.moves} == pytest.approx(
                    {action: expected[action] for action in np.flatnonzero(step.legal[0])}, abs=1e-5
                )
                compared += 1
            action, amount = env.sample_actions(), None
            if env.spec.sized and rng.random() < 0.7:
                least, most = env.amounts()[0]
                action, amount = [1], [min(most, least + rng.integers(9)) * (rng.random() < 0.4)]
            if game == "blackjack" and step.legal[0, 3]:
                action = [3]
            actions.append(env.spec.actions[action[0]])
            step = env.step(action, amount)
            actions = [] if step.terminated[0] else actions
    assert compared > steps / 2


@pytest.mark.parametrize(
    "game",
    [
        *WORDS,
        "leduc(players=3)",
        pytest.param("kuhn(players=3)", marks=pytest.mark.long),
        "nolimit-holdem(players=3,stacks=[20,50,100])",
        pytest.param("liars-dice(dice=2,sides=4)", marks=pytest.mark.long),
    ],
)
def test_ask_agrees_with_the_policy_in_a_played_game(game):
    check_against_play(game, untrained(game), 50 if "holdem" in game else 120)  # equity is slow


def test_a_mixture_is_weighted_by_its_own_moves():
    members = [untrained("leduc", seed) for seed in range(3)]
    members[2].temperature = 0
    weights = np.array([[0.2, 0.3, 0.5], [0.0, 0.6, 0.4]])
    check_against_play("leduc", Mixture("mix", members[0].spec, members, weights))


def test_a_mixture_of_a_large_game_is_known_by_its_first_move():
    members = [arena.load(name, "limit-holdem") for name in ("call", "raise")]
    mixture = Mixture("mix", members[0].spec, members, np.full((2, 2), 0.5))
    assert arena.ask("limit-holdem", mixture, "AsKd").probabilities["raise"] == 0.5
    assert (
        arena.ask("limit-holdem", mixture, "AsKd", "", "raise, raise").probabilities["raise"] == 1
    )
    assert arena.ask("limit-holdem", mixture, "AsKd", "", "call, raise").probabilities["raise"] == 0


@pytest.mark.parametrize(
    "hand, board, history",
    [
        ("as kd", "2C 7D 10H", "RAISE 6, Call"),
        ("A♠K♦", "2♣,7♦,T♥", "raise to 3bb; calls"),
        ("\ufeffKd As\r\n", "Th-7d-2c", "r6; c /"),
        (["As", "Kd"], ("2c", "7d", "Th"), ["pot", "call"]),
        ("AsKd", "2c7dTh", "raise\u00a0by 4,call,"),
        ("AsKd", "2c7dTh", "raise 3x, call"),
        ("AsKd", "2c7dTh", "100% pot bet, call"),
        ("AsKd", "2c7dTh", "raise 1 pot\r\n1"),
    ],
)
def test_a_situation_may_be_written_as_people_do(hand, board, history):
    policy = untrained("nolimit-holdem")
    plain = arena.ask("nolimit-holdem", policy, "AsKd", "2c7dTh", "raise 6, call")
    advice = arena.ask("nolimit-holdem", policy, hand, board, history)
    assert advice.probabilities == plain.probabilities


@pytest.mark.parametrize(
    "game, situation, reason",
    [
        ("nolimit-holdem", ("AsAs",), "named twice"),
        ("nolimit-holdem", ("AsKd", "As7d9h", "call, check"), "named twice"),
        ("nolimit-holdem", ("AsKd", "2c7d9h"), "before the flop"),
        ("nolimit-holdem", ("AsKd", "2c7d", "call, check"), "has 3 cards, not 2"),
        ("nolimit-holdem", ("AK",), "needs a suit"),
        ("nolimit-holdem", ("AsXd",), "Cannot read the hand"),
        ("nolimit-holdem", (), "two cards"),
        ("nolimit-holdem", ("AsKd", "", "raise 3"), "Move 1 .* 4 up to 200"),
        ("nolimit-holdem", ("AsKd", "", "raise 1,000"), "not to 1,000"),
        ("nolimit-holdem", ("AsKd", "", "raise"), "how much"),
        ("nolimit-holdem", ("AsKd", "", "fold"), "hand is over"),
        ("nolimit-holdem", ("AsKd", "", "all-in, call"), "hand is over"),
        ("nolimit-holdem", ("AsKd", "", "call, fold"), "Move 2 .* no bet"),
        ("nolimit-holdem", ("AsKd", "", "call, " * 9000), "limit of 10,000"),
        ("nolimit-holdem", ("AsKd", "", {"a": 1}), "text or a list"),
        ("nolimit-holdem", ("AsKd", "2c7d9h", "call / check"), "Move 2 .* has not ended"),
        ("nolimit-holdem", ("AsKd", "2c7d9h", "raise 6, check"), "cannot check"),
        ("nolimit-holdem", ("AKs", "2c7d9h", "call, check"), "needs a suit"),
        ("nolimit-holdem(stacks=1)", ("AsKd",), "nobody ever has a decision"),
        ("leduc", ("K", "Q", "check / bet, call"), "has not ended"),
        ("liars-dice", ("3", "", "1,3"), "half a bid"),
        ("limit-holdem", ("AsKd", "", "raise 7"), "goes to 4, not to 7"),
        ("leduc", ("A",), "one card of"),
        ("leduc", ("Kh", "Kh", "check, check"), "cannot both"),
        ("leduc", ("K", "Q"), "does not finish"),
        ("leduc", ("K", "", "bet, call"), "there is a board card"),
        ("leduc", ("K", "", "bet, raise, raise"), "Move 3"),
        ("kuhn", ("K", "Q"), "no board"),
        ("liars-dice", ("7",), "from 1 to 6"),
        ("liars-dice", ("3", "", "2-1, 1-4"), "Move 2"),
        ("liars-dice", ("3", "", "liar"), "Move 1"),
        ("blackjack", ("T T 5", "9"), "No decision"),
        ("blackjack", ("A 5", "9", "split"), "No decision"),
        ("blackjack", ("T 5", "9", "stand"), "end a hand"),
        ("blackjack(decks=1)", ("AAAA", "A"), "only 4"),
        ("blackjack", ("T 5",), "up card"),
        ("openspiel:kuhn_poker", (), "Chance has a part"),
        ("openspiel:tic_tac_toe", ("K",), "no hand"),
        ("openspiel:tic_tac_toe", ("", "", "x(1,1), o(1,1)"), "Move 2"),
    ],
)
def test_an_impossible_situation_is_refused_with_the_reason(game, situation, reason):
    with pytest.raises(arena.ArenaError, match=reason):
        arena.ask(game, "random", *situation)


def test_the_command_prints_bars_or_json(cli):
    situation = "--hand", "K", "--board", "K", "--history", "check, check, bet"
    printed = json.loads(cli("ask", "leduc", "rule", *situation, "--json").out)
    assert printed["probabilities"] == {"fold": 0, "call": 0, "raise": 1}
    assert printed["seat"] == 1
    assert "raise to 8  100.0%" in cli("ask", "leduc", "rule", *situation).out


def test_the_pretrained_agents_are_small_and_strong():
    sizes = [file.stat().st_size for file in FILES.values()]
    assert max(sizes) < 40_000_000 and sum(sizes) < 60_000_000
    for game, most in ("kuhn", 0.01), ("leduc", 0.035), ("liars-dice", 0.1):
        policy = arena.load("pretrained", game)
        assert (policy.kind, policy.origin["run"]["selfplay"]) == ("network", "mirror")
        assert arena.exploit(game, policy).exploitability <= most
    for game in "nolimit-holdem", "limit-holdem":
        best = arena.evaluate(game, ["pretrained", "rule"], 30_000).standings[0]
        assert best.name == "pretrained" and best.low > 0
    six = arena.evaluate("nolimit-holdem(players=6)", ["pretrained", "rule"], 30_000)
    assert six.standings[0].name == "pretrained" and six.standings[0].low > 0
    rows = arena.evaluate("blackjack", ["pretrained", "rule"], 300_000).standings
    assert rows[0].mean - rows[1].mean < 0.005


@pytest.mark.parametrize(
    ("game", "rival", "games", "least_lead"),
    [
        ("uno", "rule", 3000, 0),
        ("doudizhu", "rule", 1000, 0.48),  # 62% of the games
        ("hearts", "rule", 1400, 2),
        ("spades", "rule", 2000, 8),
        ("gin-rummy", "rule", 8000, 0),
        ("rlcard:doudizhu", "rule", 120, 0.4),
        ("openspiel:hearts", "random", 56, 3),
        ("openspiel:spades", "random", 20, 50),
        ("openspiel:gin_rummy", "random", 60, 20),
    ],
)
def test_the_pretrained_card_players_beat_the_bots(game, rival, games, least_lead):
    (pair,) = arena.evaluate(game, ["pretrained", rival], games, workers=0).pairs
    assert pair.name == "pretrained" and pair.low > least_lead


def test_the_pretrained_spades_agent_bids_nil_with_a_hand_for_it():
    low, high = "2C 3C 4C 6C 2D 3D 5D 7D 2H 3H 4H 6H 2S", "AC KC 4C AD KD 5D AH KH 4H AS KS QS JS"
    nil = [arena.ask("spades", "pretrained", hand).probabilities["nil"] for hand in (low, high)]
    assert nil == [1, 0]


def test_pretrained_fits_a_twin_and_says_where_it_is_missing():
    assert arena.load("pretrained", "openspiel:leduc_poker").game == "leduc(players=2)"
    with pytest.raises(arena.ArenaError, match=r"No pretrained agent .* leduc \(2 seats\)"):
        arena.load("pretrained", "leduc(players=3)")
    with pytest.raises(arena.ArenaError, match="game="):
        arena.load("pretrained")
