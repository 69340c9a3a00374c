"""Training on other libraries' games: DQN beside RLCard's own, and tic-tac-toe by default."""

import argparse
import tempfile
from statistics import mean, median
from typing import Any

import numpy as np
from measuring import apart, describe_machine, spread, verdict
from peers import Result, rlcard_agent

import arena
from arena.core.streams import EVALUATION_DEALS

SCORED_GAMES = 10_000


def seat_payoffs(game: str, policy: arena.Policy, seat: int, seed: int) -> list[float]:
    seated = [arena.load("random")] * 2
    seated[seat] = policy
    with arena.make(game, seed=seed, workers=2) as env:
        _, payoffs = env.run(seated, range(EVALUATION_DEALS, EVALUATION_DEALS + SCORED_GAMES))
    return payoffs[:, seat].tolist()


def arena_dqn(game: str, seconds: float, seed: int) -> Result:
    """With the default settings and workers. Like RLCard's agent, it is scored in seat 0."""
    with tempfile.TemporaryDirectory() as out:
        run = arena.train(
            game, "dqn", opponent="random", time=seconds, seed=seed, out=out, progress=False
        )
    last = run.metrics[-1]
    return Result(last["games"] / last["seconds"], mean(seat_payoffs(game, run.policy, 0, seed)))


class Greedy(arena.Policy):
    """What the `eval_step` of RLCard's DQN plays, for a batch."""

    def __init__(self, agent: Any) -> None:
        self._values = agent.q_estimator.predict_nograd

    def probabilities(self, obs: np.ndarray, legal: np.ndarray, player: Any = None) -> np.ndarray:
        return np.eye(legal.shape[1])[np.where(legal, self._values(obs), -np.inf).argmax(axis=1)]


def rlcard_dqn(game: str, seconds: float, seed: int) -> list[Result]:
    """It is scored on the same deals as arena's."""

    def score(agent: Any) -> float:
        return mean(seat_payoffs(f"rlcard:{game}", Greedy(agent), 0, seed))

    return rlcard_agent(game, "dqn", [seconds], seed, score)


def tic_tac_toe(seed: int) -> tuple[float, float]:
    """The share of games lost to random play, over both seats; and the exploitability."""
    game = "openspiel:tic_tac_toe"
    with tempfile.TemporaryDirectory() as out:
        run = arena.train(game, time=120, seed=seed, out=out, progress=False)
    lost = [paid < 0 for seat in (0, 1) for paid in seat_payoffs(game, run.policy, seat, seed)]
    return mean(lost), run.metrics[-1]["exploitability"]


def beside_rlcard(game: str, seconds: float, seeds: range) -> None:
    results: dict[str, list[Result]] = {"arena": [], "RLCard": []}
    for seed in seeds:
        results["arena"].append(apart(arena_dqn, f"rlcard:{game}", seconds, seed))
        results["RLCard"] += apart(rlcard_dqn, game, seconds, seed)
    speeds, payoffs = {}, {}
    for name, measured in results.items():
        speeds[name], payoffs[name] = zip(*measured, strict=True)
        print(f"{game:14}{name:8}{spread(speeds[name]):28}{spread(payoffs[name], '+.3f')}")
    ratio = median(speeds["arena"]) / median(speeds["RLCard"])
    verdict(f"{ratio:.1f}x RLCard's games a second; the target is 10x", ratio >= 10)
    verdict("at least its payoff", median(payoffs["arena"]) >= median(payoffs["RLCard"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("games", nargs="*", default=["leduc-holdem", "uno", "tic_tac_toe"])
    options = parser.parse_args()
    describe_machine("torch", "open_spiel", "rlcard")
    for game in options.games:
        if game == "tic_tac_toe":
            against_random(range(options.seeds))
        else:
            beside_rlcard(game, options.seconds, range(options.seeds))


def against_random(seeds: range) -> None:
    results = [apart(tic_tac_toe, seed) for seed in seeds]
    lost, exploitability = zip(*results, strict=True)
    print(
        f"tic_tac_toe loses {spread(lost, '.3%')}; exploitability {spread(exploitability, '.3f')}"
    )
    verdict(f"at most {max(lost):.2%} of games lost; the target is 1%", max(lost) < 0.01)


if __name__ == "__main__":
    main()
