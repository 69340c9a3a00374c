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
from measuring import SEEDS, cases, spread, target

GAMES = ("leduc", "nolimit-holdem", "nolimit-holdem(players=6)", "blackjack")
BOARDS = ("connect-four", "othello")
COLUMNS = "Game", "Waiting for", "Time", "Target"
BROWSERS, MOVES, THINKING = 20, 15, 0.5  # the last in seconds, on average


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


def longest_search(game: str, seed: int) -> float:
    """In seconds, over the moves of `pretrained` in one game against random play."""
    from arena.play.session import PlaySession
    from arena.play.setup import PlaySetup

    session, rng, waited = PlaySession(PlaySetup(game, seat=1), seed), random.Random(seed), []
    while not session.table.over:
        if session.asks_person:
            session.move(rng.choice(session.table.decision.moves).label)
        else:
            start = time.monotonic()
            next(session.others_moves())
            waited.append(time.monotonic() - start)
    return max(waited)


@cases(GAMES + BOARDS)
def waiting(game):
    def row(words, times, form, unit, most):
        cells = f"{spread(times, form)} {unit}", target(f"{most} {unit}", median(times) < most)
        return dict(zip(COLUMNS, (f"`{game}`", words, *cells), strict=True))

    how = longest_search if game in BOARDS else first_prompt
    _, *seconds = (how(game, seed) for seed in (0, *SEEDS))  # the first may compile
    if game in BOARDS:
        yield row("The longest search of a game", seconds, ".2f", "s", 1)
        return
    yield row("The first prompt", seconds, ".1f", "s", 3)
    yield row("95% of replies", [slow_reply(game, seed) for seed in SEEDS], ".1f", "ms", 50)
