"""The defaults in twelve games without presets, beside the best of eight other settings.

python benchmarks/untuned_games.py [GAME...] [--only defaults|searched] [--seconds 180]

Each run has one core, and two go side by side. All take about four hours, so the results are kept
in runs/untuned-games.jsonl, and a later call goes on from there. Remove that file to start afresh.
"""

import argparse
import json
import runpy
import statistics
import tempfile
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measuring import SHARED, apart, describe_machine, lead, spread, verdict

import arena

ROOT = Path(__file__).parents[1]
KEPT, SAMPLE = Path("runs/untuned-games.jsonl"), SHARED / "samples/oh_hell.py"
SEEDS, FRESH = (0, 1, 2), 1000
HANABI = "hanabi(colors=2,hand_size=2,max_information_tokens=3,max_life_tokens=1)"
DEVELOPMENT = {  # each with the games that judge an agent
    "oh-hell": ("oh-hell", 30_000),
    "hearts": ("openspiel:hearts", 4000),
    "dudo": ("dudo", 20_000),
    "pig": ("pig", 20_000),
    "backgammon": ("openspiel:backgammon", 1000),
    "hanabi": (f"openspiel:{HANABI}", 5000),
    "goofspiel": ("openspiel:goofspiel(num_cards=8,imp_info=true)", 20_000),
    "connect-four": ("pettingzoo:classic.connect_four_v3", 2000),
}
HELD_OUT = {  # no default was chosen with these in view
    "euchre": ("openspiel:euchre", 10_000),
    "texas-holdem": ("pettingzoo:classic.texas_holdem_v4", 6000),
    "oshi-zumo": ("openspiel:oshi_zumo", 20_000),
    "maedn": ("openspiel:maedn", 2000),
}
GAMES = DEVELOPMENT | HELD_OUT | {"sample": ("ohhell", 30_000)}
SEARCHING_GAMES = 40  # that judge an agent which searches


def dmc(width, rate, batch, trace, exploration, **more):
    named = {"learning_rate": rate, "batch": batch, "trace": trace, "exploration": exploration}
    return "dmc", {"hidden": [width] * 2, **named, **more}


def gradient(learner, width, rate, minibatches, **more):
    rates = {"learning_rate": rate, "critic_learning_rate": 2 * rate}
    parts = {"minibatches": minibatches, "critic_minibatches": minibatches}
    return learner, {"hidden": [width] * 2, **rates, **parts, **more}


# All get the unit of rewards, the tables and the rollout that a run chooses for their learner.
SEARCHED = {
    "dmc, far-sighted": dmc(128, 0.001, 512, 0.9, 0.05, layer_norm=False),
    "dmc, wide": dmc(256, 0.002, 256, 0.5, 0.1, layer_norm=True),
    "dmc, small and bold": dmc(64, 0.005, 256, 0.15, 0.4, layer_norm=True),
    "dqn": ("dqn", {"hidden": [128, 128], "learning_rate": 0.002, "exploration": 0.3}),
    "mmd, weak magnet": gradient("mmd", 128, 0.002, 4, pull=0.015, final_pull=0.002, trace=0.6),
    "mmd, strong magnet": gradient("mmd", 64, 0.004, 1, pull=0.15, final_pull=0.03, trace=0.9),
    "ppo": gradient("ppo", 128, 0.001, 4, entropy=0.03, final_entropy=0.003, trace=0.8),
    "nfsp": ("nfsp", {"hidden": [128, 128], "learning_rate": 0.006}),
}


def measure(name, label, seed, seconds):
    warnings.simplefilter("ignore")
    files = [ROOT / "examples" / f"{each}.py" for each in ("oh_hell", "new_game", "python_game")]
    for file in [SAMPLE] if name == "sample" else files:
        runpy.run_path(str(file))
    (game, games), (learner, given) = GAMES[name], SEARCHED.get(label, (None, {}))
    settings = {f"agent.{key}": value for key, value in given.items()}
    options = {"seed": seed, "settings": settings, "jobs": 1, "workers": 0, "progress": False}
    with tempfile.TemporaryDirectory() as out:
        run = arena.train(game, learner, time=seconds, out=out, **options)
    policy, last = run.policy, run.metrics[-1]
    games = SEARCHING_GAMES if policy.costly else games
    bots = [key.removeprefix("lead_over_") for key in last if key.startswith("lead_over_")]
    leads = {  # each with the low end of its interval
        rival: lead(game, policy, rival, games, seed=FRESH, jobs=1, workers=0)[:2]
        for rival in dict.fromkeys(["random", *bots])
    }
    gain = leads["random"][0]
    if "exploitability" in last:  # since a bluffer's strength does not show against random play
        gain = arena.exploit(game, "random").exploitability - last["exploitability"]
    found = {"learner": policy.origin["run"]["agent"], "gain": gain, "leads": leads}
    return found | {"games": last["games"]}


def kept(seconds):
    rows = map(json.loads, KEPT.read_text().splitlines() if KEPT.exists() else ())
    return {(r["game"], r["label"], r["seed"]): r for r in rows if r["seconds"] == seconds}


def run_missing(cases, seconds, jobs):
    def run(case):
        row = dict(zip(("game", "label", "seed"), case, strict=True)) | {"seconds": seconds}
        row |= apart(measure, *case, seconds)
        with KEPT.open("a") as file:
            print(json.dumps(row), file=file)

    KEPT.parent.mkdir(exist_ok=True)
    done = kept(seconds)
    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(run, [case for case in cases if case not in done]))


def report(name, results):
    own = [results[key] for seed in SEEDS if (key := (name, "defaults", seed)) in results]
    others = [results[key] for label in SEARCHED if (key := (name, label, 0)) in results]
    print(f"\n{name}: {len(own)} default runs, {len(others)} searched")
    for row in others:
        print(f"  {row['label']}: a gain of {row['gain']:.3f}")
    for rival in own[0]["leads"] if own else ():
        means, lows = zip(*(row["leads"][rival] for row in own), strict=True)
        print(f"  {own[0]['learner']} by default leads {rival} by {spread(means, '.3f')}")
        verdict(f"each seed beats {rival}", min(lows) > 0)
        if rival == "rule" and name in ("oh-hell", "sample"):
            verdict("by 1.0 a game", statistics.median(means) >= 1)
    if own and others:
        gains, best = [row["gain"] for row in own], max(others, key=lambda row: row["gain"])
        share = statistics.median(gains) / best["gain"]
        print(f"  its gain of {spread(gains, '.3f')} is {share:.0%} of that of {best['label']}")
        verdict("80% of the best searched gain", share >= 0.8)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="*", help=", ".join(GAMES))
    parser.add_argument("--only", choices=("defaults", "searched"))
    parser.add_argument("--seconds", type=float, default=180)
    parser.add_argument("--jobs", type=int, default=2)
    asked = parser.parse_args()
    names = asked.games or [name for name in GAMES if name != "sample" or SAMPLE.exists()]
    defaults = [(name, "defaults", seed) for name in names for seed in SEEDS]
    searched = [(name, label, 0) for name in names if name != "sample" for label in SEARCHED]
    describe_machine("open-spiel", "pettingzoo")
    cases = {"defaults": defaults, "searched": searched}.get(asked.only, defaults + searched)
    run_missing(cases, asked.seconds, asked.jobs)
    for name in names:
        report(name, kept(asked.seconds))
