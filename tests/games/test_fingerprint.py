import importlib
import os
import subprocess
import sys
from functools import partial, reduce

import gymnasium
import numpy as np
import pydantic
import pytest
import torch

import arena
from arena.core.code.fingerprint import fingerprint
from arena.games.catalog import find_game
from arena.games.fingerprint import game_fingerprint
from arena.games.presets import builtin as presets

SOURCE = '''
import functools, random
from pathlib import Path
import gymnasium, numpy as np
import stakes

SIDES = {"heads", "tails", "edge"}
ODDS = np.array([1.0, 2.0])
CALLS, SEEN, DICE = 0, [], random.Random()

@functools.cache
def bonus(): return 3

class Base(gymnasium.Env):
    def fee(self): return 0.25

class Wager(Base):
    """A docstring."""
    observation_space = action_space = gymnasium.spaces.Discrete(2)
    lives, steps = 7, 0

    @property
    def tax(self): return 0.5

    def reset(self, *, seed=None, options=None):  # a comment
        self.level = (Path(__file__).parent / "level.txt").read_text()
        return 0, {}

    def note(self):
        with open(Path(__file__).parent / "plays.log", "a") as log: log.write("x")

    def step(self, action, scale=11):
        global CALLS
        CALLS += 1
        Wager.steps += 1
        self.lives -= 1
        SEEN.append(DICE.random())
        self.note()
        paid = ODDS[action] * scale + bonus() + stakes.add() - self.fee() - self.tax
        return 1, paid + len(SIDES), True, False, {}
'''
FILES = {"wager.py": SOURCE, "stakes.py": "LEAST = 5\ndef add(): return LEAST", "level.txt": "#.#"}


@pytest.fixture
def wager(tmp_path, monkeypatch):
    """The game after an edit, from files in a new folder each time."""

    def load(old="", new=""):
        folder = tmp_path / str(len(list(tmp_path.iterdir())))
        folder.mkdir()
        assert any(old in text for text in FILES.values())
        for name, text in FILES.items():
            (folder / name).write_text(text.replace(old, new) if old else text)
        monkeypatch.syspath_prepend(folder)
        for module in ("wager", "stakes"):
            sys.modules.pop(module, None)
        entry = gymnasium.envs.registration.EnvSpec("Wager-v0", "wager:Wager")
        monkeypatch.setitem(gymnasium.registry, entry.id, entry)
        importlib.invalidate_caches()
        return find_game("gym:Wager-v0")

    yield load
    for module in ("wager", "stakes"):
        sys.modules.pop(module, None)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("paid + len", "paid - len"),
        ("[1.0, 2.0]", "[1.0, 2.5]"),
        ('"edge"', '"edge", "lost"'),
        ("return 3", "return 4"),
        ("0.25", "0.75"),
        ("0.5", "0.6"),
        ("scale=11", "scale=12"),
        ("= 7, 0", "= 8, 0"),
        ("LEAST = 5", "LEAST = 6"),
        ("#.#", "..#"),
    ],
)
def test_an_edit_to_anything_that_a_game_reaches_changes_its_fingerprint(wager, old, new):
    assert game_fingerprint(wager()) != game_fingerprint(wager(old, new))


@pytest.mark.parametrize("edit", [("# a comment", "\n"), ("A docstring", "Another"), ("", "")])
def test_comments_and_folders_are_no_part_of_a_fingerprint(wager, edit):
    assert game_fingerprint(wager()) == game_fingerprint(wager(*edit)) != ""


def test_playing_leaves_a_fingerprint_alone_and_another_process_agrees(wager):
    game = wager()
    before = game_fingerprint(game)
    arena.evaluate(game, ["random"], games=20)
    assert game_fingerprint(game) == before
    program = (
        "import gymnasium; gymnasium.register('Wager-v0', 'wager:Wager');"
        "from arena.games import catalog, fingerprint;"
        "print(fingerprint.game_fingerprint(catalog.find_game('gym:Wager-v0')))"
    )
    told = subprocess.check_output([sys.executable, "-c", program], cwd=sys.path[0], text=True)
    assert told.strip() == before


def test_a_game_is_followed_through_a_function_that_makes_it_by_id(wager):
    def made(*edit):
        wager(*edit)
        return game_fingerprint(arena.from_gymnasium(lambda: gymnasium.make("Wager-v0"), "wager"))

    assert made() == made() != made("0.25", "0.75")


@pytest.mark.parametrize(
    "name",
    [
        "leduc",
        "maze",
        "nolimit-holdem",
        "gym:FrozenLake-v1",
        "openspiel:python_tic_tac_toe",
        "rlcard:leduc-holdem",
        "pettingzoo:classic.rps_v2",
    ],
)
def test_a_game_that_its_name_describes_has_none(name):
    assert game_fingerprint(find_game(name)) == ""


def test_options_that_a_name_leaves_out_count(monkeypatch):
    def registered(desc):
        point = "gymnasium.envs.toy_text:FrozenLakeEnv"
        entry = gymnasium.envs.registration.EnvSpec("Pond-v0", point, kwargs={"desc": desc})
        monkeypatch.setitem(gymnasium.registry, entry.id, entry)
        return game_fingerprint(find_game("gym:Pond-v0"))

    def made(desc):
        make = partial(gymnasium.make, "FrozenLake-v1", desc=desc)
        return game_fingerprint(arena.from_gymnasium(make, "pond"))

    for of in (registered, made):
        assert of(["SF", "FG"]) == of(["SF", "FG"]) != of(["SH", "FG"])


def test_a_compiled_game_counts_its_start_and_is_the_same_once_compiled():
    def deal(table, chance):
        table.player = 0

    def act(table, action, chance, rewards):
        rewards[0], table.player = table.prize, arena.OVER

    def legal(table, mask):
        mask[:] = True

    def game(prize):
        spec = arena.GameSpec(name="prize", seats=1, actions=2, obs_shape=(1,), payoff_range=(0, 9))
        table = np.dtype([("player", np.int8), ("prize", np.int8)])
        rules = {"deal": deal, "act": act, "legal": legal, "observe": lambda *_: None}
        return arena.CompiledGame(spec, table, start={"prize": prize}, **rules)

    one = game(1)
    before = game_fingerprint(one)
    assert one.loops
    assert game_fingerprint(one) == before == game_fingerprint(game(1)) != game_fingerprint(game(2))


def test_an_object_counts_by_its_weights():
    class Bot:
        def __init__(self, bias):
            self.network = torch.nn.Linear(1, 1)
            torch.nn.init.ones_(self.network.weight)
            torch.nn.init.constant_(self.network.bias, bias)

    assert fingerprint(Bot(1)) == fingerprint(Bot(1)) != fingerprint(Bot(2))
    assert fingerprint(torch.nn.ReLU(), np.sum, arena.make) == ""


USES_ARENA = """
import arena
from arena.games.catalog import find_game

SPEC = arena.GameSpec(name="mine", seats=2, actions=2, obs_shape=1, payoff_range=(-1, 1))
KUHN, RULE = find_game("kuhn"), arena.load("rule", "kuhn")
LEARNER = arena.learner("dqn", KUHN.spec, seed=0, hidden=[4])
AGENT = LEARNER.snapshot()

class Cautious(type(LEARNER)):
    class Config(type(LEARNER).Config):
        caution: float = 0.5

class Mine(arena.PythonGame):
    def __init__(self, stake):
        super().__init__(SPEC, dict)
        self.stake = stake

GAME, CONFIG = Mine(3), Cautious.Config(batch=16)
def play(): return SPEC, KUHN, RULE, AGENT, GAME, CONFIG, Cautious
"""


def uses_arena(old="", new=""):
    assert old in USES_ARENA
    exec(USES_ARENA.replace(old, new), cells := {"__name__": "notebook"})
    return cells


def test_an_upgrade_of_arena_is_no_edit(monkeypatch, request):
    cells = uses_arena()
    before = fingerprint(cells["play"])
    learner, config = type(cells["LEARNER"]), type(cells["LEARNER"].config)
    for kind in (learner, arena.PythonGame, arena.GameSpec, type(cells["AGENT"])):
        request.addfinalizer(partial(setattr, kind, "__name__", kind.__name__))
        kind.__name__ = "Renamed"
    wider = pydantic.create_model("Wider", __base__=config, __module__="arena.new", added=(int, 1))
    monkeypatch.setattr(learner, "Config", wider)
    retuned = presets.kuhn(2) | {"tables": 7, "learner": "mmd"}
    monkeypatch.setattr(presets, "kuhn", lambda players: retuned)
    cells = uses_arena()
    for name in ("SPEC", "KUHN", "RULE", "AGENT", "GAME"):
        vars(cells[name])["added"] = True
    for game in (cells["KUHN"], cells["GAME"]):
        vars(game)["_opponents"] = vars(game).pop("_bots")
    assert "added" in cells["Cautious"].Config.model_fields
    assert fingerprint(cells["play"]) == before


@pytest.mark.parametrize(
    "edit",
    [
        ("seats=2", "seats=3"),
        ('"rule"', '"random"'),
        ("seed=0", "seed=1"),
        ("Cautious(type(LEARNER))", "Cautious(type(arena.learner('sarsa', SPEC)))"),
        ("0.5", "0.25"),
        ("Mine(3)", "Mine(4)"),
        ("batch=16", "batch=32"),
    ],
)
def test_an_edit_counts_in_what_is_made_of_arenas_classes(edit):
    assert fingerprint(uses_arena()["play"]) != fingerprint(uses_arena(*edit)["play"])


def test_a_value_counts_however_deep_it_lies():
    class Node:
        def __init__(self, child):
            self.child = child

    def chain(leaf):
        return reduce(lambda child, _: Node(child), range(3000), leaf)

    assert fingerprint(chain(1)) == fingerprint(chain(1)) != fingerprint(chain(2))


@pytest.mark.parametrize(
    "source",
    [
        "P = types.MappingProxyType({'win': @})\ndef pay(): return P['win']",
        "P = {'win': @, 'games': 0}\ndef pay(): P['games'] += 1; return P['win']",
        "class P(arena.Settings): win: int = @\ndef pay(): return P().win",
        "class P(enum.Flag): A, B, C = 8, 16, @\ndef pay(): return P.A | P.B",
        "P = types.ModuleType('rules'); P.win = @\ndef pay(rules=P): return rules.win",
        "P = None\ndef pay():\n global P\n if P is None: P = [@]",
        "def pay(): print(@, file=open('moves.log', 'a'), flush=True)",
        "class T:\n pot = @\n def pay(self): self.pot += sum(self.pot for _ in 'a')\n"
        "def pay(): T().pay()",
        "class T:\n def __init__(self): self.memo = {}\n def pay(self):\n"
        "  if 1 not in self.memo: self.memo[1] = @\npay = T().pay",
        "pay = functools.singledispatch(print); pay.register(int, lambda _: @)\n"
        "pay = functools.partial(pay, 1)",
    ],
)
@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_other_ways_to_hold_a_constant_or_to_keep_state(source):
    found = []
    for prize in "12":
        exec("import arena, enum, functools, types\n" + source.replace("@", prize), cells := {})
        found.append(fingerprint(cells["pay"]))
        cells["pay"]()
        assert fingerprint(cells["pay"]) == found[-1]
    assert found[0] != found[1]


def test_a_module_counts_before_a_function_has_imported_it(tmp_path, monkeypatch):
    def pay():
        from late_stakes import PRIZE

        return PRIZE

    found = []
    monkeypatch.syspath_prepend(tmp_path)
    for prize in (1, 100):
        (tmp_path / "late_stakes.py").write_text(f"PRIZE = {prize}")
        found.append(fingerprint(pay))
        del sys.modules["late_stakes"]
    assert found[0] != found[1]


def test_the_order_of_sets_does_not_count(python):
    program = """
import enum
from arena.core.code.fingerprint import fingerprint
Suit = enum.Enum("Suit", "clubs hearts spades")
DECK, POINTS = {(suit, rank) for suit in Suit for rank in "JQK"}, {r: ord(r) for r in set("JQK")}
print(fingerprint(lambda: (DECK, POINTS)))
"""
    assert len({python("-c", program, env=os.environ | {"PYTHONHASHSEED": n}) for n in "12"}) == 1
