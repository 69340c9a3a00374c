"""Ranges, spots and PHH: garbled, oversized, and open to two readings."""

import copy
import json
import time
from pathlib import Path

import pytest
import yaml
from fuzzing import EFFORT, change_document, fuzz, garbled

import arena
from arena.poker.histories.replay import replay_file
from arena.poker.ranges import read_range
from arena.poker.solver.solve import SolveJob

RIVER = {"board": "Ks9h4c2d3s", "pot": 60, "stack": 170, "oop": "99-77,AQs:0.5", "ip": "JJ+,KQo"}
SPOT = RIVER | {
    "bets": {"river": {"oop": ["50%"], "ip": ["90 chips", "all-in"]}},
    "raises": ["3x"],
    "max_raises": 2,
    "lines": ["check, bet 37, raise to 120"],
    "rake": "5%",
    "rake_cap": 3,
    "locks": [{"node": "bet 30", "strategy": {"call": "QQ+,KQo:0.5", "fold": "rest"}}],
}
PHH = """variant = "NT"
antes = [0, 0]
blinds_or_straddles = [1, 2]
min_bet = 2
starting_stacks = [40, 40]
actions = ["d dh p1 ????", "d dh p2 AsJd", "p2 f"]
hand = 7
"""


def written(name, text):
    Path(name).write_bytes(text.encode(errors="surrogatepass"))
    return name


def build(spot):
    SolveJob(spot, None, None, None, 1)


@EFFORT
def test_a_range(effort):
    def use(text):
        weights = read_range(text, "it")
        assert 0 <= weights.min() <= weights.max() <= 1

    samples = "88+,A8s+,A5s-A2s:0.5,AJo+,ATo:75%", "AsKh, 98s-54s; any:0.1"
    fuzz(1000 * effort, lambda rng: garbled(rng, samples), use)


@pytest.mark.parametrize("suffix", ["yaml", "json"])
@EFFORT
def test_a_spot(suffix, effort):
    sound = yaml.safe_dump(SPOT, default_flow_style=None)

    def make(rng):
        if suffix == "yaml":
            return garbled(rng, [sound])
        change_document(rng, spot := copy.deepcopy(SPOT))
        return json.dumps(spot)

    build(SPOT)
    fuzz(80 * effort, make, lambda text: build(written(f"spot.{suffix}", text)))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"oop": "AA,AKs:0,75"}, "weight 0,75 in the range oop. Write 0.75"),
        ({"pot": "1.500"}, "at most two decimals"),
        ({"bets": ["1.500 chips"]}, "at most two decimals"),
        ({"lines": ["bet 1.500"]}, "at most two decimals"),
        ({"Pot": 5}, "the key 'pot' twice"),
        ({"bets": {"river": "50%", "River": "75%"}}, "the key 'river' twice"),
        ({"locks": [{"node": "check"}]}, "lacks the key 'strategy'"),
        ({"locks": [{"nod": "check", "strategy": {}}]}, "unknown key 'nod'"),
        ({"ip": "AA," * 40_000}, "limit of 100,000 characters"),
        ({"lines": ["x," * 600]}, "limit of 1000 characters"),
        ({"lines": ["check"] * 101}, "101 lines, and the limit is 100"),
        ({"locks": [{"strategy": {}}] * 1001}, "1,001 locks, and the limit is 1,000"),
    ],
)
def test_a_spot_that_is_unclear_or_oversized_is_refused(change, cause):
    with pytest.raises(arena.ArenaError, match=cause):
        build(RIVER | change)


def test_a_weight_of_0_may_stand_before_a_pair():
    for text in "44-22,33:0.0,22", "44-22,33:0, 22", "44,33:0,22:1":
        assert read_range(text, "it").sum() == 12


def test_a_move_that_gets_the_rest_under_two_names_gets_all_of_it():
    spot = RIVER | {"locks": [{"strategy": {"check": "rest", "x": "rest"}}]}
    assert arena.solve(spot, progress=False).node.strategy["check"] == pytest.approx(1)


NESTED = ("{" + "a." * 14 + "a = ") * 150 + "1" + "}" * 150


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("hand", "a." * 50_000 + "a", "line 8 has a key of over 16 parts"),
        ("hand = 7", "[" + "'a' . " * 50_000 + "a]", "key of over 16 parts"),
        ("= 2", "= 0x" + "f" * 500_000, "line 5 has a number of over 1,000 digits"),
        ("= 2", "= 1e" + "9" * 30, "too large an exponent"),
        ("= 2", "= " + "[" * 5000, "nested too deeply"),
        ("= 2", f"= {NESTED}", "min_bet cannot hold {'a': {"),
        ('"NT"', NESTED, "the variant is {'a': {"),
    ],
    ids=["key", "header", "digits", "exponent", "brackets", "nested amount", "nested variant"],
)
def test_oversized_toml_is_refused_at_once_and_costs_no_other_hand(old, new, cause):
    start = time.process_time()
    text = f"[1]\n{PHH.replace(old, new)}[2]\n{PHH}"
    refused, (played, _) = replay_file(written("hands.phhs", text))
    assert cause in refused.message and played.finishing_stacks == [41, 39]
    assert time.process_time() - start < 1
