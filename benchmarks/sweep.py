"""Check and briefly train every game of OpenSpiel, RLCard and PettingZoo, and write the table."""

import argparse
import math
import multiprocessing
import resource
import signal
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from importlib.metadata import version
from pathlib import Path
from unittest import mock

from measuring import apart

import arena
from arena.games.catalog import find_game, library

PAGE = Path(__file__).parents[1] / "docs" / "games" / "sweep.md"
GAMES, STEPS = 10, 1500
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
HEAD = """\
# Every outside game

`python benchmarks/sweep.py` writes this page. Each game is loaded with its defaults, or with the
options shown. It then passes `arena.check_game` over {games} games, trains for {steps:,} steps, and
is rebuilt from its saved agent; or it is refused, with the reason given here.

{versions}. {counts}.

| Game | Seats | Observation | Actions | Result |
|---|---|---|---|---|
"""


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
        if "mcts" in game.bots() and spec.seats > 1:  # lets it make an opening move
            arena.to_gymnasium(game, "mcts(simulations=2)", seat=1).reset(seed=0)
        with tempfile.TemporaryDirectory() as out, mock.patch("arena.selfplay.loop.draw_curves"):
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
    multiprocessing.set_forkserver_preload(["arena.selfplay.runs", "arena.games.openspiel.catalog"])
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
    head = HEAD.format(games=GAMES, steps=STEPS, versions=f"With {versions}", counts=counts)
    PAGE.write_text(head + "".join(f"{line}\n" for line in lines.values()))
    sys.exit(failed > 0)


if __name__ == "__main__":
    main()
