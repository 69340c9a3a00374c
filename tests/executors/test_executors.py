import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from batches import MORTAL, plugin, run_here, starts
from stored import outcome

import arena
from arena.core.errors import notify
from arena.core.system.executor import Task
from arena.plugins import load_plugin

# Ray is only ever started in a network that has nothing but loopback.
LOOPBACK_ONLY = [
    "unshare",
    "--map-root-user",
    "--net",
    "sh",
    "-c",
    'ip link set lo up && exec "$@"',
    "-",
]
PSRO = {"selfplay.games": 600, "selfplay.iterations": 2, "selfplay.cell_games": 2000}
PSRO |= {"train.evaluations": 2, "train.snapshots": 0, "train.threads": 1}
SHARDS = {"train.shards": 3, "train.evaluations": 1}
SPREAD = f"""
import dataclasses, arena

def spread(out, executor):
    entrants = ["rule", "random", "pretrained"]
    result = arena.evaluate("kuhn", entrants, games=2000, precision=1e-3, executor=executor)
    settings = {PSRO} | {{"selfplay.apart": True}}
    arena.train("kuhn", selfplay="psro", out=out, settings=settings, executor=executor)
    return [dataclasses.asdict(row) for row in result.standings]
"""
ON_RAY = f"""{SPREAD}
import json, os, pathlib, psutil
from arena.plugins import load_plugin

load_plugin(pathlib.Path("plugin.py"))
with arena.executor("ray", jobs=2) as executor:
    runs = arena.run_batch("a.json", "ray", executor=executor).runs
    standings = spread("ray-psro", executor)
    arena.train("kuhn", "nfsp", games=1000, out="ray-shards", settings={SHARDS}, executor=executor)
    started = psutil.Process().children(recursive=True)
    bound = {{each.laddr.ip for each in psutil.net_connections() if each.status == "LISTEN"}}
left = [each.cmdline() for each in psutil.wait_procs(started, 20)[1] if each.status() != "zombie"]
# Each attempt to reach another address counts as a packet without a route.
names, counts = (line.split() for line in open("/proc/net/snmp") if line.startswith("Ip:"))
attempts = int(counts[names.index("OutNoRoutes")])
print(json.dumps([[run.message for run in runs], standings, sorted(bound), left, attempts]))
"""


def spread(out, executor=None):
    exec(SPREAD, names := {})
    return names["spread"](out, executor)


def test_the_pool_reports_errors_notices_and_workers_that_keep_dying():
    tasks = [Task(int, ("x",)), Task(signal.raise_signal, (9,)), Task(notify, ("Hello",))]
    tasks += [Task(len, ((n for n in ()),)), Task(os.getpid, ())]
    with arena.executor(jobs=2) as executor, pytest.warns() as notices:
        results = dict(executor.results(tasks))
    assert "ValueError" in str(results[0]) and "cannot be sent" in str(results[3])
    assert "lost 3 times" in str(results[1]) and "signal 9" in str(results[1])
    assert "Hello" in [str(each.message) for each in notices] and results[4] != os.getpid()
    with pytest.raises(ProcessLookupError):
        os.kill(results[4], 0)


def test_matches_and_psro_give_the_same_on_the_pool():
    with arena.executor(jobs=2) as executor:
        assert spread("pool", executor) == spread("here")
    assert outcome("pool") == outcome("here")


def test_psro_learns_and_resumes_with_its_responses_apart():
    def train(out, iterations):
        settings = {"selfplay.apart": True, "selfplay.iterations": iterations}
        options = {"selfplay": "psro", "out": out, "settings": settings, "progress": False}
        return arena.train("kuhn", "best-response", **options)

    whole = train("whole", 8)
    assert whole.metrics[-1]["exploitability"] < 1e-6
    assert train("part", 2).metrics[-1]["exploitability"] > 0.01
    resumed = arena.resume("part", games=100, progress=False)
    assert resumed.metrics[-1]["exploitability"] == whole.metrics[-1]["exploitability"]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("train kuhn --jobs -1", "jobs must be"),
        ("train kuhn --address auto", "--executor ray"),
        ("tournament kuhn rule random --jobs -1", "jobs must be"),
        ("run a.csv --executor rya", "Did you mean 'ray'"),
        ("run a.csv --executor rya --dry-run", "Did you mean 'ray'"),
        ("run a.csv --address auto", "--executor ray"),
        ("run a.csv --executor ray --address ray://127.0.0.1:1", "Ray Client"),
    ],
)
def test_what_an_executor_cannot_do_is_refused(cli, command, cause):
    done = cli(*command.split())
    assert done.status == 2 and cause in done.err


def test_ray_waits_until_the_file_is_checked(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)  # so that it cannot start
    Path("a.yaml").write_text("game: ledcu")
    Path("b.yaml").write_text("{game: ledcu, space: {games: [1, 2]}}")
    for command in ("run", "a.yaml"), ("search", "b.yaml"):
        assert "Did you mean 'leduc'" in cli(*command, "--executor", "ray").err
    Path("a.yaml").write_text("game: kuhn")
    assert cli("run", "a.yaml", "--executor", "ray", "--dry-run").status == 0


def test_ray_keeps_to_loopback_survives_a_killed_worker_and_gives_the_local_results():
    if not shutil.which("unshare") or subprocess.run([*LOOPBACK_ONLY, "true"]).returncode:
        pytest.skip("no network namespace can be made here, and Ray is not started outside one")
    runs = [MORTAL | {"name": "a", "seeds": 2}]
    Path("a.json").write_text(json.dumps(runs))
    plugin("die")
    command = [*LOOPBACK_ONLY, sys.executable, "-c", ON_RAY]
    done = subprocess.run(command, capture_output=True, text=True, timeout=240)
    assert done.returncode == 0, done.stderr
    messages, standings, bound, left, attempts = json.loads(done.stdout.splitlines()[-1])
    assert (messages, left, attempts) == (["", ""], [], 0)
    assert bound and set(bound) <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
    assert "tried again" in done.stderr and starts() == 2  # so its checkpoint had come back
    load_plugin(Path("plugin.py"))
    for run in run_here(runs):
        assert outcome(run.path) == outcome(Path("ray", run.name))
    assert standings == spread("psro") and outcome("ray-psro") == outcome("psro")
    assert outcome("ray-shards") == outcome(
        arena.train("kuhn", "nfsp", games=1000, settings=SHARDS).path
    )
