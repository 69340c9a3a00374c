"""Break into a long job at random moments, and see that it still ends as an unbroken one does.

`python mishaps.py JOB MISHAP ROUNDS`, where the folder `disk` is a small disk of its own. Commands
run in forks of this process, so that the moments fall in their work and not in their imports.
"""

import json
import multiprocessing
import os
import random
import shutil
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
from stored import outcome

from arena.cli.app import main
from arena.selfplay import trainer

OUT, FILLER = Path("disk/out"), Path("disk/filler")
SETTINGS = {"tables": 256, "threads": 1, "evaluations": 3, "evaluation_games": 100, "snapshots": 2}
SETTINGS = {f"train.{key}": value for key, value in SETTINGS.items()}
SETTINGS["train.checkpoint_seconds"] = 0.03
SET = " ".join(f"--set {key}={value}" for key, value in SETTINGS.items())
TRAIN = f"train kuhn --agent nfsp --games 10000 --out {OUT} {SET}"
RUN = SETTINGS | {"game": "kuhn", "games": 4000}
RATES = {"agent.learning_rate": {"low": 1e-4, "high": 0.1, "log": True}}
FILES = {
    "batch.json": [RUN | {"seeds": 2}],
    "search.json": RUN | {"trials": 2, "seeds": 1, "fresh_seeds": 1, "space": RATES},
}
JOBS = {
    "mirror": f"{TRAIN} --set train.shards=2",
    "opponents": f"{TRAIN} --agent dqn --opponent pretrained --opponent rule",
    "league": f"{TRAIN} --agent ppo --selfplay league",
    "psro": f"{TRAIN} --agent dqn --selfplay psro --set selfplay.games=1500",
    "tournament": f"tournament kuhn pretrained rule random --games 200000 --report {OUT}",
    "batch": f"run batch.json --out {OUT} --jobs 0",
    "search": f"search search.json --out {OUT} --jobs 0",
    "pool": f"run batch.json --out {OUT} --jobs 2",
}


def fill(_):
    with suppress(OSError), FILLER.open("wb", 0) as file:
        while True:
            file.write(bytes(1 << 20))


def permit(folders, files):
    for parent, _, names in os.walk("disk"):
        for path, mode in [(Path(parent), folders), *((Path(parent, n), files) for n in names)]:
            with suppress(FileNotFoundError):
                path.chmod(mode)


MISHAPS = {
    "kill": lambda process: process.kill(),
    "full": fill,
    "read-only": lambda _: permit(0o555, 0o444),
}


def command(words):
    sys.argv = ["arena", *words.split()]
    main()


def alone(words):
    os.setsid()
    with Path("said").open("w") as said:
        for stream in (1, 2):
            os.dup2(said.fileno(), stream)
    command(words)


def survivors(session):
    for process in psutil.process_iter():
        with suppress(OSError, psutil.Error):
            if os.getsid(process.pid) == session and process.status() != psutil.STATUS_ZOMBIE:
                yield process


def attempt(words, mishap=None, moment=None):
    """Its status, and what it said."""
    process = multiprocessing.get_context("fork").Process(target=alone, args=(words,))
    process.start()
    process.join(moment)
    if process.is_alive():
        mishap(process)
    process.join()
    for _ in range(600):
        if not (left := list(survivors(process.pid))):
            return process.exitcode, Path("said").read_text()
        time.sleep(0.1)
    raise AssertionError(f"It left {left} behind.")


def result():
    runs = [path.parent for path in sorted(OUT.rglob("metrics.csv"))]
    tables = {path: path.read_text() for path in OUT.rglob("*.csv") if path.parent.name == "psro"}
    told = [json.loads(path.read_text()) for path in sorted(OUT.rglob("result*.json"))]
    return {
        "files": sorted(OUT.rglob("*")),
        "runs": list(map(outcome, runs)),
        "tables": tables,
        "scores": [each.get("scores") or each["standings"] for each in told],
    }


def suffer(job, mishap, rounds):
    for name, document in FILES.items():
        Path(name).write_text(json.dumps(document))
    trainer.draw_curves = lambda *_: None  # or most moments would fall in matplotlib
    words, rng, struck = JOBS[job], random.Random(0), 0
    with suppress(SystemExit):
        command(words)
    unbroken = result()
    assert unbroken["runs"] or unbroken["scores"]
    shutil.rmtree(OUT)
    start = time.monotonic()
    assert attempt(words)[0] == 0
    seconds = time.monotonic() - start
    for _ in range(3 * rounds):
        shutil.rmtree(OUT)
        status, said = attempt(words, MISHAPS[mishap], rng.uniform(0, seconds))
        assert status in (0, -9 if mishap == "kill" else 2) and "Traceback" not in said, said
        assert status != 2 or "Cannot write" in said, said
        permit(0o755, 0o644)
        FILLER.unlink(missing_ok=True)
        if status:
            status, after = attempt(f"resume {OUT}" if (OUT / "config.json").exists() else words)
            assert status == 0, said + after
            struck += 1
        for name, found in result().items():
            odd = set(found) ^ set(unbroken[name]) if name == "files" else ""
            assert found == unbroken[name], f"Its {name} differ after: {said} {odd}"
        if struck == rounds:
            return
    raise AssertionError(f"Only {struck} mishaps came in time.")


if __name__ == "__main__":
    suffer(sys.argv[1], sys.argv[2], int(sys.argv[3]))
