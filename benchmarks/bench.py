"""Measure arena beside its peers, and write the tables of the manual from the results.

python benchmarks/bench.py             all tables. If it is stopped, the next call goes on.
python benchmarks/bench.py TABLE...    only print these
"""

import argparse
import hashlib
import json
import os
import time
from pathlib import Path
from pkgutil import resolve_name

from measuring import Skipped, machine
from pages import RESULTS, ROOT, markdown, write_pages

from arena.core.storage.files import write_text

PROGRESS = ROOT / "runs" / "bench.json"
CORES = 2
TABLES = {  # each has a function in `suite`, which measures one of its `cases`
    "strength": "strength:strength",
    "steps": "steps:steps",
    "training": "training:training",
    "cfr": "cfr:cfr",
    "search": "search:simulations",
    "solver-values": "solver:values",
    "solver": "solver:solver",
    "exact": "exact:exact",
    "tournaments": "tournaments:tournaments",
    "estimators": "tournaments:estimators",
    "cores": "cores:cores",
    "adapters": "adapters:adapters",
    "cartpole": "cartpole:cartpole",
    "play": "play:waiting",
}
LONG_TABLES = {"abrupt": "exact:abrupt"}  # only on request


def measure(table, done):
    """Adds to `done` the cases that it lacks, and yields after each."""
    function = resolve_name(f"suite.{(TABLES | LONG_TABLES)[table]}")
    for case in function.cases:
        if case not in done or "skipped" in done[case]:
            print(f"{table}: {case}", flush=True)
            start = time.monotonic()
            try:
                result = {"rows": list(function(case))}
            except Skipped as reason:
                result = {"rows": [], "skipped": str(reason)}
            done[case] = result | {"seconds": round(time.monotonic() - start)}
            yield
    print(markdown(done), flush=True)


def source():
    """A hash of arena's code."""
    files = sorted(ROOT.glob("arena/**/*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:12]


def measure_all():
    results = {"machine": machine(), "source": source(), "tables": {}}
    if PROGRESS.exists():
        earlier = json.loads(PROGRESS.read_text("utf-8"))
        if any(earlier[key] != results[key] for key in ("machine", "source")):
            raise SystemExit(f"{PROGRESS} is of another machine or of other code. Remove it.")
        results = earlier
    PROGRESS.parent.mkdir(exist_ok=True)
    for table in TABLES:
        for _ in measure(table, results["tables"].setdefault(table, {})):
            write_text(PROGRESS, json.dumps(results, indent=1, ensure_ascii=False) + "\n")
    PROGRESS.replace(RESULTS)
    write_pages()


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("tables", nargs="*", help=f"from {', '.join(TABLES | LONG_TABLES)}")
    tables = parser.parse_args().tables
    if unknown := set(tables) - set(TABLES | LONG_TABLES):
        parser.error(f"there is no table {min(unknown)}")
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    for table in tables:
        list(measure(table, {}))
    if not tables:
        measure_all()


if __name__ == "__main__":
    main()
