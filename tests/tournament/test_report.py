import csv
import hashlib
import json
import os
import shutil
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from toys import Always, walk

import arena
from arena.agents.policies.mixture import Mixture
from arena.games.catalog import find_game
from arena.tournament import conditions, scheduler
from arena.tournament.entries import enter

HOSTILE = ["<script>alert(1)</script>", "=1+1", "$x^$ 名前"]


@pytest.fixture
def played(monkeypatch):
    """The names in each match that is played, and its deals. It skips the page, which is slow."""
    seen, play = [], scheduler.play_match

    def noted(way, members, teams, deals, *rest):
        seen.append((*sorted(member.name for member in members), len(deals)))
        return play(way, members, teams, deals, *rest)

    monkeypatch.setattr(scheduler, "play_match", noted)
    monkeypatch.setattr("arena.tournament.evaluation.write_report", lambda *_: None)
    return seen


def agent(path, seed):
    arena.learner("dqn", arena.make("leduc", tables=1).spec, seed=seed).snapshot().save(path)
    return path


def test_a_rerun_plays_only_what_is_missing(played):
    def rerun(*entrants, games=200, **options):
        played.clear()
        return arena.evaluate("leduc", entrants, games, report="report", **options)

    first = rerun(agent("a", 0), "rule")
    assert rerun("rule", "a").pairs == first.pairs and not played
    grown = rerun("a", "rule", "random")
    assert played == [("a", "random", 100), ("random", "rule", 100)]
    assert grown == arena.evaluate("leduc", ["a", "rule", "random"], 200)
    rerun(agent("a", 1), "rule", "random")
    assert played == [("a", "rule", 100), ("a", "random", 100)]
    assert rerun("a", "rule", games=500).deals == 250 and played == [("a", "rule", 150)]
    for options in {"seed": 1}, {"estimator": "plain"}:
        rerun("a", "rule", **options)
        assert len(played) == 1
    for _ in range(2):  # code may have changed
        rerun(Always(1), "rule")
        assert len(played) == 1


def test_only_arenas_own_bots_have_a_hash_and_it_follows_their_options():
    def hashes(game, *entrants):
        return [entry.info.hash for entry in enter(find_game(game), entrants)]

    guided = [f"mcts(agent={agent!r}, simulations=2)" for agent in ("rule", "random")]
    assert len(set(hashes("connect-four", "mcts", "mcts(simulations=2)", *guided)) - {None}) == 4
    assert hashes(walk(bots={"mine": lambda *_: None}), "mine") == [None]
    assert all(hashes("rlcard:uno", "rule", "random"))


def test_an_agent_whose_play_a_users_code_changes_has_no_hash():
    game = find_game("leduc")
    plain, patched, derived = (arena.load(agent("a", 0)) for _ in range(3))
    patched.probabilities = Always(1).probabilities
    derived.__class__ = type("Mine", (type(plain),), {"__module__": __name__})
    mixed = Mixture("mixed", game.spec, [plain, Always(1)], np.full((2, 2), 0.5))
    entries = enter(game, [plain, patched, derived, mixed])
    assert [bool(entry.info.hash) for entry in entries] == [True, False, False, False]


class Wage(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Discrete(2)
    pay = 1.0

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        return 1, self.pay, True, False, {}


def test_an_edited_game_is_played_again(played, monkeypatch):
    def earned():
        game = arena.from_gymnasium(Wage, "wage")
        return arena.evaluate(game, ["random"], 20, report="report").standings[0].mean

    assert (earned(), earned(), len(played)) == (1, 1, 1)
    monkeypatch.setattr(Wage, "pay", 7.0)
    assert earned() == 7


def test_an_edit_that_no_code_shows_is_played_again(monkeypatch):
    class Paid(Wage):
        def step(self, action):
            return 0, float(os.environ["WAGE"]), True, False, {}

    for wage in (1, 7):
        monkeypatch.setenv("WAGE", str(wage))
        result = arena.evaluate(arena.from_gymnasium(Paid, "paid"), ["random"], 20, report="report")
        assert result.standings[0].mean == wage


def test_a_library_behind_a_users_game_counts_by_its_version(played, monkeypatch):
    game = arena.from_gymnasium(lambda: gymnasium.make("CartPole-v1"), "pole")
    for version, matches in (("1", 1), ("1", 1), ("2", 2)):
        monkeypatch.setattr(conditions, "version", {"gymnasium": version}.get)
        arena.evaluate(game, ["random"], 4, report="report")
        assert len(played) == matches


def test_a_stored_match_is_reused_only_with_the_same_opening_moves(played):
    def rerun(games=40, **options):
        entrants = ["random", "mcts(simulations=2)"]
        return arena.evaluate("openspiel:tic_tac_toe", entrants, games, report="report", **options)

    assert rerun(opening_moves=1) == rerun(opening_moves=1) and len(played) == 1
    assert rerun(400, opening_moves=1).openings == 9 and played[-1][-1] == 180
    assert rerun().opening_moves == 0 and len(played) == 3


def test_a_damaged_match_is_played_again(played):
    first = arena.evaluate("leduc", ["rule", "random"], 200, report="report")
    (path,) = Path("report/matches").glob("*.safetensors")
    path.write_bytes(path.read_bytes()[:300])
    with pytest.warns(UserWarning, match="played again"):
        assert arena.evaluate("leduc", ["rule", "random"], 200, report="report") == first


class Fragile(Always):
    def __init__(self, rows):
        super().__init__(1)
        self.name, self._rows = "fragile", rows

    def probabilities(self, obs, legal, player=None):
        self._rows -= len(obs)
        if self._rows < 0:
            raise KeyError("worn out")
        return super().probabilities(obs, legal, player)


def test_an_entrant_that_fails_is_named_and_finished_matches_are_kept(played):
    with pytest.raises(arena.ArenaError, match="entrant fragile failed: KeyError"):
        arena.evaluate("leduc", ["rule", "random", Fragile(0)], 200, report="report")
    assert not played and not Path("report").exists()
    with pytest.raises(arena.ArenaError, match=r"fragile failed.*are kept in report"):
        arena.evaluate("leduc", ["rule", "random", Fragile(50)], 200, report="report")
    played.clear()
    arena.evaluate("leduc", ["rule", "random"], 200, report="report")
    assert not played


def test_a_tournament_discards_the_drafts_of_a_killed_one_and_no_others():
    others = Path("out/.agent.safetensors.1.partial")
    for name in (".index.html", "figures/.ratings.svg", "matches/.0a.safetensors"):
        Path(f"out/{name}.1.partial").mkdir(parents=True)
    others.mkdir()
    Path("out/matches/.arena-report").touch()
    arena.evaluate("kuhn", ["rule", "random"], 10, report="out")
    assert list(Path("out").rglob("*.partial")) == [others]


def test_a_folder_with_someone_elses_files_is_refused(cli):
    Path("index.html").write_text("mine")
    Path("matches").mkdir()
    outcome = cli("tournament", "kuhn", "rule", "random", "--report", ".")
    assert outcome.status == 2 and "in the way" in outcome.err
    assert Path("index.html").read_text() == "mine"


@pytest.fixture
def report(leduc_run):
    entrants = [Always(1), Always(1, 2), Always(1, 0)]
    for entrant, name in zip(entrants, HOSTILE, strict=True):
        entrant.name = name
    twins = [agent(f"{folder}/best/agent.safetensors", seed) for seed, folder in enumerate("xy")]
    entrants += [leduc_run.path, "x/best", "y/best"]
    return twins, arena.evaluate("leduc", entrants, 400, snapshots=True, report="report")


def test_the_files_hold_the_result_and_names_stay_text(report):
    twins, result = report
    stored = json.loads(Path("report/results.json").read_text())
    assert (stored["version"], stored["seed"], stored["versions"]["arena"]) == (
        1,
        0,
        arena.__version__,
    )
    hashes = [hashlib.sha256(Path(twin).read_bytes()).hexdigest() for twin in twins]
    assert [entrant["file_sha256"] for entrant in stored["entrants"][-2:]] == hashes
    with Path("report/standings.csv").open(encoding="utf-8") as file:
        means = {row["name"]: float(row["mean"]) for row in csv.DictReader(file)}
    assert list(means.values()) == [row.mean for row in result.standings]
    assert {"'=1+1", "x/best", "y/best"} < set(means)
    assert ",=1+1" not in Path("report/pairs.csv").read_text(encoding="utf-8")
    assert len(list(Path("report/figures").glob("*.svg"))) == 4


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_the_page_opens_with_no_error_and_no_request(report):
    from playwright.sync_api import sync_playwright

    address, events = Path("report/index.html").resolve().as_uri(), []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for kind in ("console", "pageerror", "dialog"):
            page.on(kind, lambda event: events.append(event))
        page.on("request", lambda request: events.append(request.url))
        page.goto(address)
        assert events == [address]
        assert page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True] * 3
        assert all(name in page.inner_text("body") for name in HOSTILE)
