"""Measure arena beside its peers, and write the tables of the manual from the results.

python benchmarks/bench.py                    all tables. If it is stopped, the next call goes on.
python benchmarks/bench.py TABLE...           only print these
python benchmarks/bench.py TABLE... --save    also replace them in the results of this machine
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
            write_results(PROGRESS, results)
    del results["source"]  # a table may be replaced later
    write_results(RESULTS, results)
    PROGRESS.unlink()
    write_pages()


def replace_table(table):
    results = json.loads(RESULTS.read_text("utf-8"))
    if results["machine"] != machine():
        raise SystemExit(f"{RESULTS} is of another machine. Measure all tables with `make bench`.")
    list(measure(table, fresh := {}))
    if cells(fresh) < cells(results["tables"][table]):
        raise SystemExit(f"A part of {table} was not measured this time, so nothing is saved.")
    results["tables"][table] = fresh
    write_results(RESULTS, results)
    write_pages()


def cells(cases):
    return sum(len(row) for case in cases.values() for row in case["rows"])


def write_results(path, results):
    write_text(path, json.dumps(results, indent=1, ensure_ascii=False) + "\n")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("tables", nargs="*", help=f"from {', '.join(TABLES | LONG_TABLES)}")
    parser.add_argument("--save", action="store_true")
    options = parser.parse_args()
    tables = options.tables
    if unknown := set(tables) - set(TABLES if options.save else TABLES | LONG_TABLES):
        parser.error(f"there is no table {min(unknown)}" + " to save" * options.save)
    if options.save and not tables:
        parser.error("--save needs a table")
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    for table in tables:
        if options.save:
            replace_table(table)
        else:
            list(measure(table, {}))
    if not tables:
        measure_all()


if __name__ == "__main__":
    main()
