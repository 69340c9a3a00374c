"""The poker solver: its EVs beside published ones, its time and memory, and a review's time."""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from measuring import SEEDS, SHARED, Skipped, apart, cases, peak_memory, spread, target

PRESET = SHARED / "samples" / "flop-spot.yaml"
PEER = "POSTFLOP_SOLVER"
"""The variable that holds a command, by which that program solves the preset on one thread."""
SIZES = ["50%", "100%", "all-in"]
WIDE = {"pot": 12, "stack": 194, "oop": "any", "ip": "any", "bets": SIZES}
ROWS = {  # what changes in the preset; then the first seat's published equity, and the EVs
    "preset river": ({"board": "QsJh2h7c3d"}, 0.56872, [100.54]),
    "preset turn": ({"board": "QsJh2h7c"}, 0.56342, [101.65]),
    "preset flop": ({}, 0.55347, [105.11]),
    "with a rake": ({"rake": "5%", "rake_cap": 30}, 0.55347, [95.57, 66.98]),
    "wide river": (WIDE | {"board": "Kd9s4c2h7d", "raises": SIZES}, 0.5, [5.608]),
    "wide turn": (WIDE | {"board": "Kd9s4c2h", "raises": SIZES[1:]}, 0.5, [5.55]),
}
HAND = """
variant = "NT"
antes = [0, 0]
blinds_or_straddles = [50, 100]
min_bet = 100
starting_stacks = [10000, 10000]
actions = [
    "d dh p1 ????", "d dh p2 AsJd", "p2 cbr 250", "p1 cc",
    "d db Jh8c3d", "p1 cc", "p2 cbr 165", "p1 cc",
    "d db 5s", "p1 cc", "p2 cbr 550", "p1 cc",
    "d db Kc", "p1 cbr 1000", "p2 f",
]
"""


def solved(name, threads):
    import arena
    from arena.core.storage.documents import read_document

    spot = read_document(PRESET) | ROWS[name][0]
    for bits in 16, 32:  # which compiles
        arena.solve(spot | {"board": "QsJh2h7c", "bits": bits}, accuracy="100%", progress=False)
    began = time.monotonic()
    solution = arena.solve(spot, threads=threads, progress=False)
    seconds = time.monotonic() - began
    return solution.ev, solution.equity[0], solution.exploitability, solution.iterations, seconds


def whole_command(command):
    """CPU seconds and peak MB, with the program's start. The peak is at least the caller's own."""
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {shlex.join(command)}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def reviewed():
    import arena

    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder) / "hand.phh").write_text(HAND)
        began = time.monotonic()
        assert len(arena.review(file, progress=False).costliest()) == 4
        return time.monotonic() - began, peak_memory()


def check_preset():
    if not PRESET.exists():
        raise Skipped("This needs PioSOLVER's preset 3betpotFAST as a spot, where `PRESET` says.")


@cases(ROWS)
def values(name):
    check_preset()
    (_, equity, published), (ev, ours, gap, iterations, seconds) = (
        ROWS[name],
        apart(solved, name, 2),
    )
    close = all(abs(one - other) <= gap for one, other in zip(ev, published, strict=False))
    yield {
        "Spot": name.capitalize(),
        "EV": " and ".join(f"{each:.2f}" for each in ev[: len(published)]),
        "Published": " and ".join(f"{each:.2f}" for each in published),
        "Agrees": "Yes" if close and abs(ours - equity) < 1e-5 else "No",
        "Iterations": str(iterations),
        "Seconds": f"{seconds:.3g}",
    }


def row(measure, result, words, holds):
    return {"Measure": measure, "Result": result, "Target": target(words, holds)}


def beside_peer():
    check_preset()
    if PEER not in os.environ:
        raise Skipped(f"The variable {PEER} names no command.")
    ours = [sys.executable, "-m", "arena", "solve", str(PRESET), "--threads", "1"]
    commands = ours, shlex.split(os.environ[PEER])
    (seconds, memory), theirs = (apart(whole_command, command) for command in commands)
    result = f"{seconds:.0f}; postflop-solver: {theirs[0]:.0f}"
    yield row(
        "CPU seconds for the preset flop", result, "Half the peer's", seconds <= theirs[0] / 2
    )
    result = f"{memory:,.0f} MB; postflop-solver: {theirs[1]:,.0f} MB"
    yield row("Its peak memory", result, "700 MB", memory <= 700)


def two_cores():
    check_preset()
    runs = [[apart(solved, "preset flop", threads) for threads in (1, 2)] for _ in SEEDS]
    assert all(one[:-1] == two[:-1] for one, two in runs), "the results differ"
    gains = [one[-1] / two[-1] for one, two in runs]
    result, holds = spread(gains, ".2f"), median(gains) >= 1.8
    yield row("Speed on two cores over that on one, for the preset flop", result, "1.8", holds)


def review():
    seconds, memory = zip(*(apart(reviewed) for _ in SEEDS), strict=True)
    result = f"{spread(seconds)} s, and {max(memory) / 1000:.1f} GB"
    yield row("A review of a hand that reaches the river", result, "60 s", median(seconds) <= 60)


PARTS = {"postflop-solver": beside_peer, "two cores": two_cores, "review": review}


@cases(PARTS)
def solver(part):
    return PARTS[part]()
