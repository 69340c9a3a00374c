"""All that people type, garbled."""

import json
from contextlib import closing
from pathlib import Path

import pytest
from fuzzing import EFFORT, change_document, fuzz, garbled

import arena
from arena.agents.registry import LEARNERS, configure
from arena.core.durations import parse_duration
from arena.core.literals import parse_assignments
from arena.experiments.batch_files.batch_file import read_batch
from arena.experiments.convert import convert
from arena.experiments.planner import BatchPlanner
from arena.experiments.search.config import read_search
from arena.games.adapters.openspiel import names
from arena.games.catalog import find_game
from arena.play.table import PlayTable
from arena.play.ui import ui_of
from arena.selfplay.config import TrainSettings

GAMES = (
    "kuhn(players=3)",
    "leduc(players=2)",
    "nolimit-holdem(players=3,stacks=[20,50,100],blinds=[1,2])",
    "limit-holdem(blinds=[1,2])",
    "liars-dice(dice=1,sides=6)",
    "uno(players=3)",
    "blackjack",
    "rlcard:no-limit-holdem(players=3,chips_for_each=50)",
    "gym:MountainCar-v0(goal_velocity=0,max_episode_steps=5,state=[normalise,stack(4)])",
    "gym:Pendulum-v1(g=9.0,max_episode_steps=5,actions=discretise(3),reward=scaled(by=2))",
    "maze(reward=learned('run'))",
    "maze(size=',reward=learned')",
)


@EFFORT
def test_a_games_name(effort):
    def use(text):
        name = find_game(text).spec.name
        assert find_game(name).spec.name == name

    find_game(GAMES[-3])
    fuzz(200 * effort, lambda rng: garbled(rng, GAMES), use)


ENTRANTS = (
    "mcts(agent='random', simulations=100)",
    "mcts(agent=mcts(agent=rule, simulations=0), simulations=3)",
    "~/runs/x/agent.safetensors",
    "rule",
)


@EFFORT
def test_an_entrants_name(effort):
    game = find_game("leduc")
    arena.load("mcts", game)
    fuzz(300 * effort, lambda rng: garbled(rng, ENTRANTS), lambda text: arena.load(text, game))


@pytest.mark.parametrize("name", ["", "x" * 5000 + "/y", "~\0"], ids=["empty", "long", "null"])
def test_an_entrant_that_is_no_path_is_refused(name):
    Path("agent.safetensors").touch()  # an empty name does not mean this folder
    with pytest.raises(arena.ArenaError, match=r"Unknown entrant|null character"):
        arena.load(name, "kuhn")


@EFFORT
def test_a_name_of_openspiels(effort):
    def use(text):
        spelled = names.spell(names.parse(text))
        assert names.spell(names.parse(spelled)) == spelled

    samples = "misere(game=hex(board_size=5))", "go(komi=7.5)", "universal_poker(stack='20 20')"
    fuzz(300 * effort, lambda rng: garbled(rng, samples), use)


@EFFORT
def test_a_setting(effort):
    spec = find_game("kuhn").spec
    samples = [
        f"{name} {key}={json.dumps(field.default)}"
        for name in ("dqn", "nfsp", "ppo", "ars", "cfr", "train")
        for config in [TrainSettings if name == "train" else LEARNERS.get(name).Config]
        for key, field in config.model_fields.items()
    ]
    samples += ["dqn layers=[conv(16,8,4),pool(2)]", "dqn explore=epsilon"] * 10

    def use(text):
        name, _, typed = text.partition(" ")
        given = parse_assignments([typed])
        checked = (
            TrainSettings.checked(given, "key") if name == "train" else configure(name, spec, given)
        )
        stored = json.loads(json.dumps(checked.model_dump(mode="json"), allow_nan=False))
        assert type(checked).checked(stored, "key") == checked

    fuzz(2000 * effort, lambda rng: garbled(rng, samples), use)


@EFFORT
def test_a_duration(effort):
    def use(text):
        assert 0 < parse_duration(text) <= 10**9

    fuzz(500 * effort, lambda rng: garbled(rng, ("90", "1h30m", "2.5 minutes")), use)


SITUATIONS = {
    "kuhn": ("K", "", "pass, bet"),
    "leduc": ("Kh", "Q", "raise to 2, call / check"),
    "limit-holdem": ("AKs", "", "raise, r 6"),
    "nolimit-holdem": ("As10d", "2c7d9h", "raise 3x, raise by 8, call / 1/2 pot, raise 75% pot"),
    "blackjack": ("8 2 3", "9", "split, hit"),
    "liars-dice": ("3", "", "1-2, two fours"),
    "doudizhu": ("3455667789TJQKA2B", "", "33344, pass"),
    "uno": ("red 7, b+2, wild draw 4", "g3, wild green", "3 cards"),
    "hearts": ("3C 9C AC 3D 10D 4H JH AH 2S 5S 9S Q♠ KS", "", "2C, 5c"),
    "spades": ("3C 9C AC 3D 10D 4H JH AH 2S 5S 9S Q♠ KS", "", "3, nil, bid 4, 2, 5c"),
    "gin-rummy": ("7s 8s 9s 7h 7d 2c 3c 4c Kh Ad Qd", "Jc", "pass, pass, draw, Kh, take, 5c"),
    "maze": ("", "", "up, #1"),
    "openspiel:tic_tac_toe": ("", "", "x(1,1), 0"),
}


@pytest.mark.parametrize("game", SITUATIONS)
@EFFORT
def test_a_typed_move(game, effort):
    found = find_game(game)
    ui = ui_of(found)
    with closing(PlayTable(found, ui)) as table:
        table.deal(0)

        def make(rng):
            if table.over:
                table.deal(rng.randrange(1000))
            labels = [move.label for move in table.decision.moves]
            return garbled(rng, [*labels[:9], *", ".join(SITUATIONS[game]).split(", ")])

        def use(text):
            move = ui.read_typed(text, table.decision)
            try:
                table.play(move)
            except arena.ArenaError as error:
                raise AssertionError(f"{move} was read, and is illegal") from error

        fuzz(200 * effort, make, use)


@pytest.mark.parametrize("game", list(SITUATIONS)[:-2])
@EFFORT
def test_a_situation(game, effort):
    found = find_game(game)

    def make(rng):
        parts, at = list(SITUATIONS[game]), rng.randrange(3)
        parts[at] = garbled(rng, [parts[at]])
        return parts

    def use(parts):
        chances = arena.ask(found, "random", *parts).probabilities
        assert sum(chances.values()) == pytest.approx(1)

    fuzz(60 * effort, make, use)


HAND = """variant = "NT"
antes = [0, 0, 0]
blinds_or_straddles = [1, 2, 0]
min_bet = 2
starting_stacks = [200, 50.5, 100]
finishing_stacks = [149.5, 101, 100]
actions = """
ACTIONS = (
    *("d dh p1 AsKd", "d dh p2 7c7d", "d dh p3 ????", "p3 f", "p1 cbr 6", "p2 cc", "d db 2c7h9h"),
    *("p1 cbr 44.5", "p2 cc # all in", "p1 sm AsKd", "p2 sm -", "d db Ts", "d db 3d"),
)


@EFFORT
def test_a_hand_history(effort):
    def make(rng):
        actions, at = list(ACTIONS), rng.randrange(len(ACTIONS))
        if rng.random() < 0.4:
            return garbled(rng, [HAND]), actions
        actions[at : at + rng.randrange(3)] = [garbled(rng, rng.choice([ACTIONS, [actions[at]]]))]
        return HAND, actions

    def use(hand):
        write("hand.phh", hand[0] + json.dumps(hand[1], ensure_ascii=False))
        result = arena.replay("hand.phh").hands[0]
        stacks = [stack for stack in result.finishing_stacks if stack is not None]
        if hand[0] == HAND:
            assert min(stacks, default=0) >= 0
            assert len(stacks) < 3 if result.undecided else sum(stacks) == 350.5

    fuzz(400 * effort, make, use)


RUN = {"name": "a", "game": "kuhn", "agent": "ars", "opponent": ["rule"], "time": "1.5m"}
RUN |= {"seeds": "1-3", "test_games": 100, "solved": 0.5, "train": {"tables": 8}}
SPACE = {"train.tables": {"low": 1, "high": 9, "log": True, "points": 2}, "games": [5, 6]}
URNAI = {
    "env": {"class": "GymEnv", "params": {"id": "Taxi-v3"}},
    "model": {"class": "DQN", "params": {"build_model": "[{'type': 'input', 'nodes': 8}]"}},
    "trainer": {"params": {"max_training_episodes": 9, "max_steps_training": 9}},
}
BATCHES = {
    "csv": 'game;agent;games;seeds;train.tables;solved\nKuhn;ars;1.000;"1-3";8;50,5%\n',
    "yaml": "- &a {game: kuhn, agent: ars, time: 0:01:30}\n- <<: *a\n  seed: !!int 0x2\n",
    "json": json.dumps([RUN]),
}


@pytest.mark.parametrize(
    "text",
    [
        "{game: kuhn, seeds: 1-" + "9" * 5000 + "}",
        "{game: kuhn, seed: !!int 0x" + "9" * 5000 + "}",
        "{game: kuhn, agent.hidden: " + "9" * 400 + "+1j}",
    ],
    ids=["span", "hexadecimal", "complex"],
)
def test_a_number_too_long_for_python(text):
    write("runs.yaml", text)
    with pytest.raises(arena.ArenaError, match=r"limit of 1000|1,000 digits|hidden cannot be"):
        BatchPlanner().batch(read_batch("runs.yaml"))


def write(name, text):
    Path(name).write_bytes(text.encode(errors="surrogatepass"))


@pytest.mark.parametrize("suffix", BATCHES)
@EFFORT
def test_a_batch_file(suffix, effort):
    planner = BatchPlanner()

    def use(text):
        write(f"runs.{suffix}", text)
        assert planner.batch(read_batch(f"runs.{suffix}"))

    fuzz(200 * effort, lambda rng: garbled(rng, [BATCHES[suffix]]), use)


@pytest.mark.parametrize("sound", [RUN, URNAI, RUN | {"space": SPACE, "method": "grid"}])
@EFFORT
def test_the_values_in_a_batch_or_search(sound, effort):
    planner = BatchPlanner()

    def make(rng):
        document = json.loads(json.dumps(sound))
        change = change_document(rng, document)
        write("runs.json", json.dumps(document))
        return change

    def use(_):
        if "space" in sound:
            assert read_search("runs.json", planner).trials
        elif sound is RUN:
            assert planner.batch(read_batch("runs.json"))
        else:
            Path("runs.csv").unlink(missing_ok=True)
            assert read_batch(convert("runs.json", "runs.csv"))

    fuzz(100 * effort, make, use)
