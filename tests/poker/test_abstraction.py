import warnings
import zlib
from pathlib import Path

import numpy as np
import pytest

import arena
from arena.agents.abstraction import VISIT, find_abstraction
from arena.agents.policies.agent_file import AGENT
from arena.agents.registry import exploiter_for
from arena.games.builtin.holdem.cards import NAMES, bit_of
from arena.games.catalog import find_game
from arena.games.engines.compiled.chance import CHANCE
from arena.poker import dominated
from arena.poker.buckets import CANNOT_LOSE, bucket_of, buckets
from arena.poker.groups import Deals, deal_group, pay_group
from arena.poker.odds import holdings

QUIET = {"train.evaluations": 1, "train.evaluation_games": 100}


def bucket(hand, board):
    cards = [
        NAMES.index(text[at : at + 2]) for text in (hand, board) for at in range(0, len(text), 2)
    ]
    return bucket_of(buckets(), *cards[:2], sum(map(bit_of, cards[2:])))


def test_the_buckets_are_those_that_stored_agents_know():
    assert zlib.crc32(buckets().table) == 2_913_874_754


def test_buckets_follow_strength_and_ignore_the_names_of_suits():
    assert bucket("AsKs", "Qs7s2d") == bucket("AhKh", "2c7hQh") != bucket("AdKd", "Qs7s2d")
    for board in "Qs7h2d", "Qs7h2d9c", "Qs7h2d9c4h":
        ladder = [bucket(hand, board) for hand in ("5c3d", "AcJd", "7c6d", "KcQd", "QcQd")]
        assert ladder == sorted(set(ladder))


def test_the_top_river_buckets_are_the_hands_that_cannot_lose():
    (tables := find_game("nolimit-holdem").open(20_000, 0)).deal(np.arange(20_000))
    records = tables.records(np.arange(20_000))
    holes, boards = holdings(records, 2, np.full(20_000, 3))
    found = [
        bucket_of(buckets(), *deck[5:7], board)
        for deck, board in zip(records["deck"], boards, strict=True)
    ]
    safe = dominated.kinds_of(holes[:, 0].copy(), boards) <= dominated.SURE_SPLIT
    assert ((np.array(found) >= CANNOT_LOSE) == safe).all() and safe.sum() > 50


@pytest.fixture(scope="module")
def blueprint(shared_run):
    return shared_run(
        "blueprint", "nolimit-holdem(stacks=40)", agent="mccfr", games=300_000, settings=QUIET
    )


@pytest.mark.long
def test_a_short_training_beats_the_simple_bots(blueprint):
    for bot in "call", "raise", "random":
        best = arena.evaluate(
            "nolimit-holdem(stacks=40)", [blueprint.path, bot], games=20_000
        ).standings[0]
        assert best.name == str(blueprint.path) and best.low > 0.5


@pytest.mark.long
@pytest.mark.filterwarnings("ignore:.*was trained on")
def test_it_plays_other_stacks_and_sizes_and_never_folds_the_nuts(blueprint):
    found = arena.exploit(
        "nolimit-holdem",
        blueprint.path,
        method="lbr(sizes=many,hands=8)",
        test_games=400,
        dominated=True,
    )
    assert found.dominated[0].chances > 100 and not any(each.made for each in found.dominated)


@pytest.mark.long
@pytest.mark.parametrize("game", ["nolimit-holdem(players=6)", "limit-holdem"])
def test_training_and_play_find_the_same_keys(game):
    """Every key that the agent has is one that it learned, and they cover its own games."""
    policy = arena.train(game, "mccfr", games=10_000, settings=QUIET, progress=False).policy
    rows = arena.make(game, 512).run([policy] * policy.spec.seats)[0][0]
    keys, _ = find_abstraction("holdem", policy.spec).locate(rows.obs, rows.legal, rows.seat)
    assert np.isin(keys, policy.contents()["keys"]).mean() > 0.98


@pytest.mark.long
def test_other_stacks_and_sizes_in_training_give_more_keys():
    def keys(abstraction):
        settings = QUIET | {"agent.abstraction": abstraction}
        return set(
            arena.train("nolimit-holdem", "mccfr", games=4000, settings=settings, progress=False)
            .policy.contents()["keys"]
            .tolist()
        )

    usual = keys("holdem")
    for other in "holdem(stacks=[5,250])", "holdem(odd_sizes=0.5)":
        assert len(keys(other) - usual) > 0.2 * len(usual)


@np.errstate(over="ignore")
def test_a_deal_of_a_group_gets_the_buckets_and_the_payoffs_of_a_table_of_its_own():
    game = find_game("nolimit-holdem(players=3,stacks=[9,40,90])")
    deals, held, ties = Deals.of(3, 1), np.zeros((12, 1), np.uint8), 0
    chance, visits = np.zeros(1, CHANCE).view(np.recarray)[0], np.zeros(1, VISIT).view(np.recarray)
    for moves in [[4, 1, 1], [4, 0, 1], [1, 0, 4, 0]] * 70:
        shared = game.model().start(1)
        own, values = shared.copy(), np.zeros(1, np.float32)
        deal_group(deals, deck := np.arange(52), chance, held)
        own["deck"] = deck
        board = sum(map(bit_of, own["deck"][0, :4].tolist()))
        assert held[4 + 2, 0] == bucket_of(buckets(), *own["deck"][0, 7:9], board)
        for move in moves:
            shared, own = (game.after(each, np.array([move])) for each in (shared, own))
        for seat, paid in enumerate((own["stack"] + own["won"] - own["bought"])[0, :3]):
            assert pay_group(deals, shared.view(np.recarray)[0], seat, visits, values)
            assert values[0] == paid
        ties += len(set(own["strength"][0, :3])) < 3 and len(moves) == 3
    assert ties > 2


@pytest.mark.long
def test_groups_of_deals_converge_by_exact_exploitability():
    game = "nolimit-holdem(push_fold=true,stacks=20)"
    options = {"games": 20_000_000, "settings": QUIET, "progress": False}
    runs = (arena.train(game, "mccfr", seed=seed, **options) for seed in range(3))
    assert np.median([arena.exploit(game, run.path).exploitability for run in runs]) < 0.002


def test_a_bet_between_two_sizes_of_training_gets_an_answer_between_theirs():
    """The pot is 1,000, and 620 is the edge between the classes of 500 and 750."""
    game = "nolimit-holdem(blinds=[50,100],stacks=12000)"
    hands = "4c3d", "Jc8d", "Ac5d", "QcTd", "5c5d", "Kc3d"

    def folds(bet):
        history = f"raise 500, call, bet {bet}"
        advice = (arena.ask(game, agent, hand, "Ks9h2h", history) for hand in hands)
        return np.array([each.probabilities["fold"] for each in advice])

    agent = arena.load("pretrained", game)
    small, large = folds(500), folds(750)
    share = (619 - 500) * 1750 / (250 * 1619)  # by the paper's formula
    assert np.abs(large - small).max() > 0.05
    assert folds(619) == pytest.approx(small + share * (large - small), abs=1e-3)
    assert folds(621) == pytest.approx(folds(619), abs=0.01)


@pytest.mark.parametrize(
    ("options", "noted"),
    [
        ("stacks=[10,700]", False),
        ("stacks=50000,blinds=[100,200]", False),
        ("stacks=600", True),
        ("antes=1", True),
    ],
)
def test_the_pretrained_agent_gets_a_note_only_beyond_its_training(options, noted):
    with warnings.catch_warnings(record=True) as notes:
        warnings.simplefilter("always")
        arena.load("pretrained", f"nolimit-holdem({options})")
    assert any("was trained on" in str(each.message) for each in notes) == noted


@pytest.mark.parametrize(
    ("game", "learner"),
    [
        ("nolimit-holdem", "mccfr"),
        ("nolimit-holdem(stacks=[500,9000])", "mccfr"),
        ("nolimit-holdem(players=3)", "mmd"),
        ("limit-holdem", "mccfr"),
        ("nolimit-holdem(push_fold=true)", "cfr"),
        ("nolimit-holdem(fractions=[0.25,0.5,1,2])", "mmd"),
        ("nolimit-holdem(stacks=1000000)", "mmd"),
        ("limit-holdem(raise_cap=100)", "mmd"),
    ],
)
def test_the_default_learner_suits_the_size_of_the_tree_and_exploiters_stay(game, learner):
    spec = find_game(game).spec
    assert (spec.learner, exploiter_for(spec)) == (learner, "mmd")


@pytest.mark.parametrize(
    "damage",
    [
        lambda table: {"weights": table["weights"][:-9]},
        lambda table: {"weights": np.append(table["weights"][:-1], table["weights"][-1] ^ 1)},
        lambda table: {"keys": table["keys"][1:]},
        lambda table: {"keys": np.arange(3_000_000)},
        lambda table: {"options": {"stacks": [9, 3]}},
    ],
)
def test_a_damaged_blueprint_is_refused(damage):
    document = AGENT.read(arena.load("pretrained", "limit-holdem").file)
    AGENT.write(Path("bad"), document | {"policy": document["policy"] | damage(document["policy"])})
    with pytest.raises(arena.ArenaError, match="damaged"):
        arena.load("bad")
