"""A verdict names a winner only where the figures support one."""

import json
import math
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
from toys import Always, Scrambled

import arena
from arena.cli.verdicts import print_exploitability
from arena.games.catalog import find_game
from arena.tournament.estimators import exact
from arena.tournament.exploitability import Bound, Exploitability
from arena.tournament.line_ups import round_robin

RPS = "openspiel:matrix_rps"


class Mixed(arena.Policy):
    def __init__(self, name, *weights):
        self.name, self.weights = name, np.array(weights) / sum(weights)

    def probabilities(self, obs, legal, player=None):
        return np.broadcast_to(self.weights, legal.shape)


@pytest.fixture
def no_figures(monkeypatch):
    monkeypatch.setattr("arena.tournament.report.figures.drawings", lambda _: {})
    monkeypatch.setattr("arena.tournament.report.figures.heat_map", lambda _: "")


@pytest.mark.parametrize("options", [{"exact": True}, {"games": 2000}])
def test_the_headline_names_the_best_mean_and_who_beats_it(options, no_figures):
    """Paper wins 1 from rock, and loses 0.2 to the mix, which loses 0.1 to rock."""
    field = [Mixed("paper", 0, 1, 0), Mixed("mix", 3, 2, 5), Mixed("rock", 1, 0, 0)]
    result = arena.evaluate(RPS, field, report="report", **options)
    best, headline = result.standings[0], result.verdict[0]
    assert (best.name, best.rank, best.beaten_by) == ("paper", 1, ["mix"])
    assert headline.startswith("paper has the best mean") and "mix beats paper by 0." in headline
    assert headline in Path("report/index.html").read_text()
    assert json.loads(Path("report/results.json").read_text())["verdict"] == result.verdict


def test_the_best_mean_does_not_come_first_on_an_undecided_match():
    field = [Mixed("paper", 0, 1, 0), Mixed("rock", 1, 0, 0), "random"]
    headline = arena.evaluate(RPS, field, exact=True).verdict[0]
    assert headline.endswith("but head to head it ties with random.")


@pytest.mark.parametrize("options", [{"exact": True}, {"games": 400}])
def test_equal_entrants_share_the_first_rank(options):
    nearly = Mixed("nearly", 1 + 1e-7, 1, 1)  # as float32 leaves it
    result = arena.evaluate(RPS, [Mixed("paper", 0, 1, 0), nearly], **options)
    assert [row.rank for row in result.standings] == [1, 1] and not result.pairs[0].significant
    assert "winner: the means of nearly and paper are" in result.verdict[0]


def test_a_duel_has_a_winner_only_if_its_interval_is_above_zero():
    outcomes = set()
    for deals in range(2, 9):
        result = arena.evaluate(RPS, [Always(1), Always(0)], 2 * deals)
        outcomes.add(decided := result.pairs[0].low > 0)
        assert ("comes first" in result.verdict[0]) == decided
    assert outcomes == {True, False}


def test_a_gauntlet_shows_the_figure_that_orders_it(no_figures):
    field = [Mixed("paper", 0, 1, 0), Mixed("rock", 1, 0, 0), Mixed("mix", 3, 2, 5)]
    rows = arena.evaluate(RPS, field, exact=True, gauntlet=True, report="report").standings
    assert [(row.name, row.rank) for row in rows] == [("mix", 1), ("paper", 2), ("rock", 3)]
    assert [row.against_first for row in rows] == pytest.approx([0.2, 0, -1])
    assert rows[1].mean > rows[0].mean
    assert "Payoff against paper" in Path("report/index.html").read_text()


def test_exploitability_stands_beside_the_matches(cli):
    entrants = ["rule", "pretrained", "random"]
    arguments = "tournament", "kuhn", *entrants, "--games", 200, "--gauntlet", "--exploitability"
    result = json.loads(cli(*arguments, "--json").out)
    figures = {row["name"]: row["exploitability"] for row in result["standings"]}
    assert figures["random"] == pytest.approx(11 / 24)  # as OpenSpiel has it
    assert figures["rule"] == arena.exploit("kuhn", "rule").exploitability
    assert result["verdict"][0].startswith("pretrained is the hardest to exploit.")
    out = cli(*arguments).out
    assert "payoff v rule" in out and all(line in out for line in result["verdict"])
    with pytest.raises(arena.ArenaError, match="arena exploit"):
        arena.evaluate("limit-holdem", ["rule"], exploitability=True)


def test_an_exploit_that_may_be_chance_is_not_claimed(capsys):
    bound = Bound("learned", 0.1, -0.2, 0.4, 100)
    print_exploitability(Exploitability(0.2, 0.1, False, (), (), "learned", 0.0, 0.4, [bound]))
    assert capsys.readouterr().out.startswith("No exploit was found")


@pytest.mark.parametrize(("players", "entrants"), [(3, 3), (3, 2), (4, 2), (4, 3), (5, 2)])
def test_exact_values_are_the_mean_over_all_seatings_also_with_copies(players, entrants):
    game, field = find_game(f"kuhn(players={players})"), list(map(Scrambled, range(entrants)))
    tree = game.tree()
    plans = np.array([tree.plan(each.probabilities(tree.obs, tree.legal)) for each in field])
    line_ups = round_robin(entrants, players, 0)
    seatings = np.array([seating for each in line_ups for seating in permutations(each)])
    first = tree.values(plans, seatings)[seatings == 0].mean()
    means = {row.name: row.mean for row in arena.evaluate(game, field, exact=True).standings}
    assert means["policy"] == pytest.approx(first)


def test_long_exact_work_is_announced_and_shown_or_else_refused(monkeypatch, capsys):
    arguments = "kuhn(players=3)", ["rule", "random", Always(1)]
    monkeypatch.setattr("arena.core.system.progress._QUIET_SECONDS", -1)
    monkeypatch.setattr(exact, "_SECONDS_A_SEATING", 20)
    with pytest.warns(UserWarning, match=f"{math.factorial(3)} seatings.*about 3 minutes"):
        arena.evaluate(*arguments, exact=True, progress=True)
    assert "6 of 6 seatings" in capsys.readouterr().err
    monkeypatch.setattr(exact, "_SECONDS_A_SEATING", 2000)
    with pytest.raises(arena.ArenaError, match=r"about 5 hours.*play games instead"):
        arena.evaluate(*arguments, exact=True, report="report")
    assert not Path("report").exists()
