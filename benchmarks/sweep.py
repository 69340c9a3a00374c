"""Check and briefly train every game of OpenSpiel, RLCard and PettingZoo, and write the table."""

import argparse
import math
import multiprocessing
import resource
import signal
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from importlib.metadata import version
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from measuring import apart

import arena
from arena.games.catalog import find_game
from arena.games.game import Game
from arena.games.registry import library

PAGE = Path(__file__).parents[1] / "docs" / "games" / "sweep.md"
GAMES, STEPS = 10, 1500
TABLES, MOVES = 8, 50  # at which observations are compared
MAX_BYTES, MAX_SECONDS = 6 * 10**9, 900  # for one game
# For games that wrap another, have no defaults, or take seconds over each deal.
OPTIONS = {
    "openspiel:add_noise": "game=kuhn_poker,epsilon=0.5,seed=1",
    "openspiel:bridge": "use_double_dummy_result=False",
    "openspiel:bridge_uncontested_bidding": "num_redeals=1",
    "openspiel:cached_tree": "game=kuhn_poker",
    "openspiel:coop_to_1p": "game=tiny_hanabi",
    "openspiel:misere": "game=tic_tac_toe",
    "openspiel:normal_form_extensive_game": "game=kuhn_poker",
    "openspiel:repeated_game": "stage_game=matrix_pd,num_repetitions=5",
    "openspiel:repeated_poker": "universal_poker_game_string=universal_poker,max_num_hands=3,"
    "reset_stacks=True,rotate_dealer=True",
    "openspiel:restricted_nash_response": "game=kuhn_poker",
    "openspiel:start_at": "game=tic_tac_toe,history=4",
    "openspiel:turn_based_simultaneous_game": "game=goofspiel",
    "openspiel:zerosum": "game=matrix_pd",
    "pettingzoo:butterfly.cooperative_pong_v6": "max_cycles=10",
    "pettingzoo:sisl.pursuit_v6": "max_cycles=20",
}
# The values of RLCard's observations that arena corrects: the top card, and two last moves.
CORRECTED = {"rlcard:uno": slice(180, 240), "rlcard:doudizhu": slice(756, 864)}
CORRECTED["openspiel:python_hangman"] = slice(None)  # which OpenSpiel leaves empty
HEAD = """\
# Every outside game

`python benchmarks/sweep.py` writes this page. Each game is loaded with its defaults, or with the
options shown. It then passes `arena.check_game` over {games} games, trains for {steps:,} steps, and
is rebuilt from its saved agent; or it is refused, with the reason given here.

Its observations are also checked, at {moves} moves of random play. They must equal OpenSpiel's or
RLCard's own, apart from arena's [corrections](outside.md#corrections). In all three libraries they
must change during play, unless each seat moves only once.

{versions}. {counts}.

| Game | Seats | Observation | Actions | Result |
|---|---|---|---|---|
"""


def their_observation(name: str, native: Any, seat: int) -> np.ndarray:
    if name.startswith("rlcard:"):
        return np.ravel(native.state["obs"])
    if native.get_game().get_type().provides_information_state_tensor:
        return np.array(native.information_state_tensor(seat), np.float32)
    return np.array(native.observation_tensor(seat), np.float32)


def observation_fault(game: Game) -> str:
    """What is wrong with the observations of random play, if anything."""
    spec, name = game.spec, game.spec.name.partition("(")[0]
    seen = [set() for _ in range(spec.seats)]
    turns = Counter()  # by game and seat
    with arena.make(game, TABLES) as env:
        step = env.reset()
        for _ in range(MOVES):
            for table, seat in enumerate(step.player.tolist()):
                ours = step.obs[table].ravel()
                seen[seat].add(hash(ours.tobytes()))
                turns[step.game[table], seat] += 1
                if name.startswith("pettingzoo:"):
                    continue
                theirs = their_observation(name, env.native(np.array([table]))[0], seat)
                if name == "rlcard:doudizhu":
                    theirs = np.pad(theirs, (0, len(ours) - len(theirs)))
                if name in CORRECTED and (seat or name != "rlcard:doudizhu"):
                    ours, theirs = (np.delete(each, CORRECTED[name]) for each in (ours, theirs))
                if not np.array_equal(ours, theirs):
                    return "its observation is not the library's own"
            step = env.step(env.sample_actions())
    blind = max(map(len, seen)) == 1 and max(turns.values()) > 1
    return "its observation never changes" if blind else ""


def examine(name: str) -> list[str]:
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_BYTES, MAX_BYTES))
    signal.alarm(MAX_SECONDS)
    try:
        game = find_game(name)
    except arena.ArenaError as error:
        return ["", "", "", f"refused: {str(error).removeprefix(f'Cannot play {name}: ')}"]
    spec = game.spec
    tensor = spec.observation.removesuffix(" tensor") if "tensor" in spec.observation else ""
    facts = [str(spec.seats), f"{math.prod(spec.obs_shape):,} {tensor}", f"{len(spec.actions):,}"]
    try:
        arena.check_game(game, GAMES)
        if fault := observation_fault(game):
            return [*facts, f"FAILED: {fault}"]
        if "mcts" in game.bots() and spec.seats > 1:  # lets it make an opening move
            arena.to_gymnasium(game, "mcts(simulations=2)", seat=1).reset(seed=0)
        with tempfile.TemporaryDirectory() as out, mock.patch("arena.selfplay.trainer.draw_curves"):
            small = {"train.evaluations": 1, "train.evaluation_games": 2, "train.snapshots": 0}
            arena.train(game, steps=STEPS, settings=small, out=out, workers=0, progress=False)
            if find_game(arena.load(out).game).spec != spec:
                return [*facts, "FAILED: its name gives another game"]
    except arena.ArenaError as error:
        return [*facts, f"FAILED: {error}"]
    return [*facts, "plays" if spec.replayable else "plays; resumes with fresh games"]


def row(name: str) -> str:
    start = time.monotonic()
    try:
        cells = apart(examine, name, start="forkserver")
    except BrokenProcessPool:
        cells = ["", "", "", "FAILED: it crashed, or ran out of time"]
    except Exception as error:
        cells = ["", "", "", f"FAILED: {error!r:.200}"]
    print(f"{time.monotonic() - start:3.0f} s", name, *cells, sep="  ", flush=True)
    return f"| `{name}` | {' | '.join(cell.strip().replace('|', '/') for cell in cells)} |"


def game_in(line: str) -> str:
    return line.split("`")[1].partition("(")[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="*", help="only these, keeping the page's other rows")
    chosen = parser.parse_args().games
    names = chosen or [
        f"{prefix}:{name}"
        for prefix in ("openspiel", "rlcard", "pettingzoo")
        for name in library(prefix).listing()
        if not name.startswith("atari.")  # they need ROMs
    ]
    names = [f"{name}({OPTIONS[name]})" if name in OPTIONS else name for name in names]
    kept = PAGE.read_text().splitlines() if chosen else []
    lines = {game_in(line): line for line in kept if line.startswith("| `")}
    multiprocessing.set_forkserver_preload(
        ["arena.selfplay.train", "arena.games.adapters.openspiel.catalog"]
    )
    with ThreadPoolExecutor(2) as pool:
        for line in pool.map(row, names):
            lines[game_in(line)] = line
    plays, refused, failed = (
        sum(f"| {word}" in line for line in lines.values())
        for word in ("plays", "refused", "FAILED")
    )
    counts = f"Of {len(lines)} games, {plays} play, {refused} are refused and {failed} fail"
    print(counts)
    versions = ", ".join(
        f"{name} {version(name)}" for name in ("open_spiel", "rlcard", "pettingzoo")
    )
    head = HEAD.format(
        games=GAMES, steps=STEPS, moves=TABLES * MOVES, versions=f"With {versions}", counts=counts
    )
    PAGE.write_text(head + "".join(f"{line}\n" for line in lines.values()))
    sys.exit(failed > 0)


if __name__ == "__main__":
    main()
