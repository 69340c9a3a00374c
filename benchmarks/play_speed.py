"""How long a person waits: for the first prompt, and for an agent's reply in the browser."""

import os
import random
import re
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median

import httpx
import numpy as np
import pexpect
from measuring import describe_machine, spread, verdict

GAMES = ("leduc", "nolimit-holdem", "nolimit-holdem(players=6)", "blackjack")
BROWSERS, MOVES, THINKING = 20, 40, 0.5  # the last in seconds, on average


def playing(game: str, *flags: str) -> pexpect.spawn:
    command = ["-m", "arena", "play", game, "pretrained", *flags]
    quiet = os.environ | {"BROWSER": "true"}  # the command, which opens nothing
    return pexpect.spawn(sys.executable, command, encoding="utf-8", timeout=300, env=quiet)


def first_prompt(game: str, seed: int) -> float:
    start = time.monotonic()
    with playing(game, "--seed", str(seed)) as terminal:
        terminal.expect("Your move: ")
        return time.monotonic() - start


def waits(client: httpx.Client, seed: int) -> list[float]:
    """Of one browser, in milliseconds, for each move and deal with the agents' replies."""
    rng, waited = random.Random(seed), []
    state = client.post("api/sit").json()
    for _ in range(MOVES):
        time.sleep(rng.expovariate(1 / THINKING))
        move = {"move": rng.choice(state["moves"])["label"]} if state["moves"] else {}
        start = time.monotonic()
        reply = client.post("api/move" if move else "api/go", json={"turn": state["turn"], **move})
        waited.append(1000 * (time.monotonic() - start))
        state = reply.raise_for_status().json()
    return waited


def slow_reply(game: str, seed: int) -> float:
    with playing(game, "--web", "--port", "0", "--seed", str(seed)) as server:
        server.expect(re.compile(r"http://\S+/"))
        clients = [httpx.Client(base_url=server.after, trust_env=False) for _ in range(BROWSERS)]
        with ThreadPoolExecutor(BROWSERS) as pool:
            return np.percentile(list(pool.map(waits, clients, range(BROWSERS))), 95)


def main() -> None:
    describe_machine("torch", "numba", "fastapi", "uvicorn")
    for game in GAMES:
        _, *seconds = (first_prompt(game, seed) for seed in range(6))  # the first may compile
        claim = f"{game}: the first prompt comes after {spread(seconds, '.2f')} s"
        verdict(f"{claim}; the target is 3", median(seconds) < 3)
        slow = [slow_reply(game, seed) for seed in range(3)]
        claim = f"{game}: 95% of replies take under {spread(slow, '.1f')} ms"
        verdict(f"{claim}; the target is 50", median(slow) < 50)


if __name__ == "__main__":
    main()
