"""What `alphazero` reaches on its defaults, by judges that it never meets in training."""

import argparse
import random
import runpy
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyspiel
from judges import against_openspiel, from_both_sides
from measuring import SHARED, describe_machine, verdict, watched_training
from scipy.stats import binomtest

import arena
from arena.games.model import StateTables

ROOT = Path(__file__).resolve().parents[1]
EXAMPLE = ROOT / "examples" / "board_game.py"
POSITIONS = SHARED / "connect-four"
MISTAKES = {"R1": 0.003, "R2": 0.03, "R3": 0.075}  # at most, on the easy, medium and hard sets
MEMORY_TARGET = 2e9
OTHELLO_OPENINGS, OTHELLO_OPENING_MOVES = 100, 6
Claims = Iterator[tuple[str, bool]]


def winning(payoffs: np.ndarray, rival: str, target: float) -> tuple[str, bool]:
    """A draw is no win."""
    wins, draws = int((payoffs > 0).sum()), (payoffs == 0).mean()
    low, high = binomtest(wins, len(payoffs)).proportion_ci()
    share = wins / len(payoffs)
    figures = f"{share:.1%} ({low:.1%} to {high:.1%}) and draws {draws:.1%} of {len(payoffs)} games"
    return f"wins {figures} against {rival}; the target is {target:.0%}", share >= target


def beats_rollouts(game: str, run: str) -> Claims:
    """From the usual start. Where OpenSpiel has the game, its own search is a second judge."""
    agent, target = arena.load(run), 0.8
    payoffs = from_both_sides(game, agent, arena.load("mcts(simulations=1000)", game))
    yield winning(payoffs, "mcts(simulations=1000)", target)
    if game.startswith("openspiel:"):
        yield winning(
            against_openspiel(game, agent), "OpenSpiel's MCTS with 1,000 rollouts", target
        )


def makes_few_mistakes(game: str, run: str) -> Claims:
    """On Pascal Pons' solved positions. A mistake turns a win into less, or a draw into a loss."""
    import bitbully

    if not POSITIONS.is_dir():
        print(f"Skipped: the solved positions are not in {POSITIONS}.")
        return
    agent = arena.load(f"mcts(agent={run!r}, simulations=600)", game)
    model, solver = arena.make(game, 1).model(), bitbully.BitBully()
    for file in sorted(POSITIONS.glob("Test_*")):
        lines = [line.split() for line in file.read_text().splitlines()]
        histories = [[int(column) - 1 for column in moves] for moves, _ in lines]
        states = model.start(len(lines))
        for at in range(max(map(len, histories))):
            rows = [row for row, moves in enumerate(histories) if len(moves) > at]
            states[rows] = model.step(states[rows], [histories[row][at] for row in rows])[0]
        turn, mistakes = StateTables(model, states).turn(), 0
        actions = agent.actor(len(states), 2).act(turn, np.random.default_rng(0)).action
        for moves, (_, score), action in zip(histories, lines, actions.tolist(), strict=True):
            mistakes += np.sign(solver.score_move(bitbully.Board(moves), action)) != np.sign(
                int(score)
            )
        share, most = mistakes / len(lines), MISTAKES[file.name[-2:]]
        yield f"{file.name}: {share:.1%} mistakes; the target is {most:.1%}", share <= most


class Rhino:
    """A bot that asks gtp-rhino, at depth 4 and otherwise as it comes."""

    def __init__(self) -> None:
        program = shutil.which("gtp-rhino") or shutil.which("gtp-rhino", path="/usr/games")
        if not program:
            raise SystemExit("This needs gtp-rhino, from Debian's package grhino.")
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.process = subprocess.Popen([program, "--mid=4"], **pipes)

    def tell(self, command: str) -> str:
        print(command, file=self.process.stdin, flush=True)
        answer, _ = self.process.stdout.readline(), self.process.stdout.readline()
        if not answer.startswith("="):
            raise RuntimeError(f"{command}: {answer}")
        return answer[1:].strip().lower()

    def step(self, state: pyspiel.State) -> int:
        names = {state.action_to_string(action): action for action in state.legal_actions()}
        if len(names) == 1:
            return state.legal_actions()[0]
        self.tell("clear_board")
        for move in state.full_history():
            if (cell := state.action_to_string(move.player, move.action)) != "pass":
                self.tell(f"play {'bw'[move.player]} {cell}")
        return names[self.tell(f"genmove {'bw'[state.current_player()]}")]


def beats_rhino(game: str, run: str) -> Claims:
    """In OpenSpiel's engine. Each opening is of random moves, and is played from both sides."""
    rhino, rng, openings = Rhino(), random.Random(0), {}
    while len(openings) < OTHELLO_OPENINGS:
        state = pyspiel.load_game("othello").new_initial_state()
        for _ in range(OTHELLO_OPENING_MOVES):
            state.apply_action(rng.choice(state.legal_actions()))
        openings[str(state)] = state
    theirs, payoffs = "openspiel:othello", []
    agent, model = arena.load(run, theirs), arena.make(theirs, 1).model()
    for seat in range(2):
        states = model.copy(np.fromiter(openings.values(), object))
        while going := [state for state in states if not state.is_terminal()]:
            if going[0].current_player() == seat:  # a pass is a move, so all are in step
                turn = StateTables(model, np.fromiter(going, object)).turn()
                actions = agent.actor(len(going), 2).act(turn, np.random.default_rng(0)).action
            else:
                actions = list(map(rhino.step, going))
            for state, action in zip(going, actions, strict=True):
                state.apply_action(action)
        payoffs += [state.returns()[seat] for state in states]
    rhino.process.communicate("quit\n")
    yield winning(np.array(payoffs), "gtp-rhino at depth 4", 0.75)


CASES = {  # the game, the budget, the judge, and the usual number of seeds
    "own": ("four-in-a-row", "120s", beats_rollouts, 3),
    "breakthrough": ("openspiel:breakthrough(rows=6,columns=6)", "10m", beats_rollouts, 1),
    "hex": ("openspiel:hex(board_size=5)", "10m", beats_rollouts, 1),
    "connect-four": ("connect-four", "1h", makes_few_mistakes, 1),
    "othello": ("othello", "1h", beats_rhino, 1),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"from {', '.join(CASES)}")
    parser.add_argument("--seeds", type=int, help="in place of each case's own number")
    parser.add_argument("--time", help="in place of each case's own budget")
    parser.add_argument("--keep", help="a folder in which to keep the runs")
    parser.add_argument("--agent", help="judge this entrant, and train nothing")
    options = parser.parse_args()
    describe_machine("torch", "numba", "open_spiel")
    runpy.run_path(str(EXAMPLE))
    for case in options.cases or CASES:
        game, budget, judge, seeds = CASES[case]
        for seed in range(1 if options.agent else options.seeds or seeds):
            with tempfile.TemporaryDirectory() as scratch:
                run = options.agent or f"{options.keep or scratch}/{case}-{seed}"
                if not options.agent:
                    flags = ["--time", options.time or budget, "--seed", str(seed), "--out", run]
                    peak = max(watched_training(game, *flags, "--plugin", str(EXAMPLE)))
                    print(f"{game}, {options.time or budget}, seed {seed}")
                    claim = f"memory peaks at {peak / 1e9:.2f} GB; the target is 2"
                    verdict(claim, peak < MEMORY_TARGET)
                for claim, holds in judge(game, run):
                    verdict(claim, holds)


if __name__ == "__main__":
    main()
