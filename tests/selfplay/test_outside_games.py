"""Other libraries' games on the common path. `benchmarks/sweep.py` does this for all of them."""

import json

import numpy as np
import pytest
from stored import outcome

import arena
from arena.games.catalog import find_game
from arena.games.registry import library
from arena.selfplay.runners.matchmaker import Matchmaker
from arena.selfplay.trainer import Trainer

SLOW = ("rlcard:doudizhu", "rlcard:mahjong", "rlcard:gin-rummy")
QUICK = [
    *(f"rlcard:{name}" for name in library("rlcard").listing()),
    *(
        f"openspiel:{name}"
        for name in ("catch", "tiny_hanabi", "matrix_pd", "euchre", "connect_four", "negotiation")
    ),
    *(f"pettingzoo:classic.{name}" for name in ("tictactoe_v3", "rps_v2", "leduc_holdem_v4")),
]


@pytest.mark.parametrize(
    "game", [pytest.param(game, marks=pytest.mark.long) if game in SLOW else game for game in QUICK]
)
def test_it_keeps_the_contract_trains_and_loads(game):
    arena.check_game(game, games=4)
    small = {"train.evaluations": 1, "train.evaluation_games": 2}
    run = arena.train(game, steps=1500, settings=small, progress=False)
    assert np.isfinite(run.metrics[-1]["value_loss"])
    policy = arena.load(run.path)
    assert find_game(policy.game).spec == find_game(game).spec
    assert arena.evaluate(game, [policy, "random"], games=2).deals


@pytest.mark.parametrize(
    ("game", "opponent"),
    [
        ("rlcard:uno", "rule"),
        ("openspiel:nim", "mcts(simulations=5)"),
        ("openspiel:goofspiel(num_cards=6)", ()),
        pytest.param("pettingzoo:classic.rps_v2", (), marks=pytest.mark.long),
    ],
)
def test_resuming_is_exact(game, opponent, monkeypatch):
    settings = {"train.evaluations": 2, "train.checkpoint_seconds": 0, "train.rollout": 3}
    settings["train.tables"] = 16
    options = {"steps": 2000, "opponent": opponent, "settings": settings, "progress": False}
    unbroken, advance = arena.train(game, **options), Trainer.run_iteration

    def crash_half_way(self):
        if self.progress > 0.6:
            raise SystemExit
        advance(self)

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Trainer, "run_iteration", crash_half_way)
        arena.train(game, out="broken", **options)
    arena.resume("broken", progress=False)
    assert outcome("broken") == outcome(unbroken.path)


def test_dqn_learns_rlcards_leduc(rlcard_run):
    standings = arena.evaluate("rlcard:leduc-holdem", [rlcard_run.path, "random"], 6000).standings
    assert standings[0].name != "random" and standings[0].low > 1


def test_self_play_learns_to_cooperate():
    """Random play earns 3.7 in Tiny Hanabi, and any convention 8 or more."""
    run = arena.train("openspiel:tiny_hanabi", games=20_000, progress=False)
    assert run.metrics[-1]["payoff"] > 7.5


@pytest.mark.parametrize(
    ("game", "seatings"),
    [("rlcard:doudizhu", {(1, 0, 0), (0, 1, 1)}), ("openspiel:tiny_hanabi", {(1, 0), (0, 1)})],
)
def test_against_opponents_the_learner_holds_a_whole_side_or_has_partners(game, seatings):
    matchmaker = Matchmaker.rotating(find_game(game).spec.opposing_teams, np.ones(1), 0.0)
    holders = matchmaker.draw(np.arange(8), [0, 0], 1, np.random.default_rng(0))
    assert set(map(tuple, (holders == 0).astype(int).tolist())) == seatings


def test_an_entrant_holds_a_whole_side():
    """Exactly one side of Dou Dizhu wins."""
    rule, random = arena.evaluate("rlcard:doudizhu", ["rule", "random"], games=40).standings
    assert rule.name == "rule" and rule.mean > 0.6 and rule.games == 40
    assert rule.mean + random.mean == pytest.approx(1)


def test_train_resume_exploit_and_tournament_take_an_outside_game(cli):
    game = "openspiel:kuhn_poker"
    assert cli("train", game, "--games", 2000, "--out", "run", "--workers", 1).status == 0
    assert cli("resume", "run", "--games", 500, "--workers", 0).status == 0
    assert json.loads(cli("exploit", game, "run", "--json").out)["exact"]
    played = cli("tournament", game, "run", "random", "--games", 100, "--json")
    assert json.loads(played.out)["deals"] == 50
    bound = cli("exploit", "rlcard:uno", "random", "--games", 20, "--test-games", 20, "--json")
    assert json.loads(bound.out)["exact"] is False


def test_the_list_of_games_shows_which_openspiel_tensor_is_observed(cli):
    lines = dict(line.split(maxsplit=1) for line in cli("games").out.splitlines() if "  " in line)
    assert lines["openspiel:hearts"] == "information-state tensor"
    assert lines["openspiel:hanabi"] == "observation tensor"
    assert lines["openspiel:cribbage"].startswith("refused")
    assert "rlcard:uno" in cli("games", "rlcard").out
    described = cli("games", "openspiel:hex").out
    assert "board_size=11" in described and "observation tensor" in described
