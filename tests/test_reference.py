"""`help()` is enough to make each public call, and a user's script has types."""

import dataclasses
import doctest
import inspect
import os
import typing
from pathlib import Path

import numpy as np
import pytest
import reference_page
import torch
from bs4 import BeautifulSoup

import arena

PUBLIC = reference_page.public()
CLASSES = {name: thing for name, thing in PUBLIC.items() if inspect.isclass(thing)}
METHODS = {
    f"{kind.__name__}.{name}": (kind, member)
    for kind in CLASSES.values()
    for name, member in reference_page.members(kind).items()
    if inspect.isroutine(member) and callable(member)
}
CALLS = {name: thing for name, thing in PUBLIC.items() if reference_page.is_made_by_users(thing)}
EXAMPLES = {
    name: example
    for name, thing in (PUBLIC | {name: pair[1] for name, pair in METHODS.items()}).items()
    if callable(thing) and (example := reference_page.sections(thing).get("Example"))
}
SLOW = (
    "review",
    "search",
    "solve",
    "Solution.at",
    "NodeResult.to_csv",
    "replay",
    "imitate",
    "Learner",
    "train",
    "Oracle",
)


def test_the_page_is_that_of_the_docstrings():
    advice = "Run `python tests/support/reference_page.py`."
    assert reference_page.PAGE.read_text("utf-8") == reference_page.page(), advice


def test_each_call_describes_its_parameters_and_has_an_example():
    for name, (owner, call) in ({key: (f, f) for key, f in CALLS.items()} | METHODS).items():
        parts = reference_page.sections(call)
        asked = [each.name for each in reference_page.parameters(name, call)]
        assert parts[""] and list(reference_page.described(parts.get("Args", ""))) == asked, name
        has_example = "Example" in parts | reference_page.sections(owner)
        assert has_example or (owner is not call and not asked), name


def test_each_class_says_what_it_is():
    unsaid = [name for name, kind in CLASSES.items() if (kind.__doc__ or "(").split()[0].count("(")]
    assert unsaid == []


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.long] * (name.removeprefix("arena.") in SLOW))
        for name in EXAMPLES
    ],
)
def test_an_example_gives_what_it_shows(name):
    scope = {"arena": arena, "np": np, "torch": torch, "__name__": "__main__"}
    example = doctest.DocTestParser().get_doctest(EXAMPLES[name], scope, name, None, 0)
    report = []
    assert not doctest.DocTestRunner().run(example, out=report.append).failed, "".join(report)


def test_every_type_that_a_call_returns_can_be_imported():
    names = {name.removeprefix("arena."): kind for name, kind in CLASSES.items()}
    calls = [*CALLS.values(), *(member for _, member in METHODS.values())]
    returned = (inspect.signature(call).return_annotation for call in calls)
    waiting = [eval(each, names) if isinstance(each, str) else each for each in returned]
    seen = set()
    while waiting:
        waiting += typing.get_args(kind := waiting.pop())
        if inspect.isclass(kind) and kind.__module__.startswith("arena.") and kind not in seen:
            seen.add(kind)
            if kind in reference_page.surface.result_classes():
                waiting += [field.type for field in dataclasses.fields(kind)]
    assert arena.Standing in seen and seen <= set(CLASSES.values())


SCRIPT = """
import numpy as np
import torch

import arena
from arena.learners import PPO, Categorical, PolicyBatch


class Careful(PPO):
    def loss(self, policy: Categorical, batch: PolicyBatch, progress: float) -> torch.Tensor:
        return super().loss(policy, batch, progress) - policy.entropy()


class Mine(arena.Learner):
    whole_games = True

    class Config(arena.Settings):
        rate: float = 0.1

    def __init__(self, spec: arena.GameSpec, config: Config, seed: int, device: str) -> None:
        super().__init__(spec, config, seed, device)
        self.explorer = arena.TorchPolicy(torch.nn.Linear(11, 2), spec)

    def learn(self, rows: arena.Trajectories, progress: float | None = None) -> dict[str, float]:
        return {"return": float(rows.returns().mean())}


spec = arena.GameSpec(name="a", seats=2, actions=3, obs_shape=(2,), payoff_range=(0, 1))
named = arena.GameSpec(name="a", seats=2, actions=["x"], obs_shape=(2,), payoff_range=(0, 1))
run: arena.Run = arena.train("kuhn", games=10, settings={"agent.hidden": [8]})
run.policy.save(run.path / "copy.safetensors")
mean: float = arena.evaluate("kuhn", [run.policy, "rule", run.path]).standings[0].mean
env: arena.Env = arena.make("kuhn")
step: arena.Step = env.reset()
chances: np.ndarray = arena.load("random").probabilities(step.obs, step.legal)
learner = arena.learner("dqn", env.spec, hidden=[8])
learner.learn(env.run([learner.explorer, arena.load("random")])[0][0])
learner.snapshot().save("dqn.safetensors")
model = arena.world_model("maze")
values = arena.learner("value-iteration", model.spec).solve(model).values
game: arena.Table = arena.table("leduc")
game.play(game.legal[0])
call: float = game.ask("rule").probabilities["call"]
deck: tuple[str, ...] = arena.cards.names()
game.play(1.5)
arena.exploit("kuhn", "rule").nashconv
"""


@pytest.mark.long
def test_a_users_script_passes_mypy_but_for_its_two_mistakes(python):
    """Through PYTHONPATH, mypy reads arena as an installed package."""
    Path("script.py").write_text(SCRIPT)
    env = os.environ | {"PYTHONPATH": str(Path(arena.__file__).parents[1])}
    check = "import mypy.api; print(mypy.api.run(['--strict', 'script.py'])[0])"
    errors = [line for line in python("-c", check, env=env).splitlines() if ": error" in line]
    last = SCRIPT.count("\n")
    assert [line.split(":")[:2] for line in errors] == [
        ["script.py", str(last + at)] for at in (-1, 0)
    ], errors


def test_results_have_short_reprs_and_tables_in_which_text_stays_text(leduc_run):
    hostile = arena.load("random")
    hostile.name = "<script>alert(1)</script>"
    tournament = arena.evaluate("kuhn", [hostile, "rule"], games=200)
    results = [tournament, leduc_run, arena.exploit("kuhn", "rule"), arena.compare(leduc_run.path)]
    results += [
        arena.ask("kuhn", "rule", "K"),
        arena.run_batch([{"game": "kuhn"}], "b", dry_run=True),
    ]
    for result in results:
        assert repr(result).startswith(f"<{type(result).__name__}: ") and len(repr(result)) < 330
        assert len(BeautifulSoup(result._repr_html_(), "html.parser").select("tbody tr")) >= 1
    page = BeautifulSoup(tournament._repr_html_(), "html.parser")
    assert not page.script and page.find("td", string=hostile.name)
    assert f"rule {tournament.standings[0].mean:+.4g}" in repr(tournament)
    env = arena.make("doudizhu", 4)
    for thing in (env, env.spec, env.reset(), env.run([hostile] * 3)[0][0], leduc_run.policy):
        assert len(repr(thing)) < 200 and " at 0x" not in repr(thing)
