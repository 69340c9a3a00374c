"""The executor of one run: the user's, or else local jobs."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from arena.core.errors import notify
from arena.core.system.executor import Executor, check_executor
from arena.envs.workers import SHORT_JOB
from arena.executors.choice import executor
from arena.executors.local_jobs import can_be_sent, most_jobs
from arena.games.game import extras_of
from arena.selfplay.budget import Budget
from arena.selfplay.plan import RunPlan
from arena.selfplay.shards.sizing import training_speed
from arena.tournament.entries import may_keep_notes


@contextmanager
def planned_with_executor(
    plan_for: Callable[[int], RunPlan], jobs: int | None, given: Executor | None
) -> Iterator[tuple[RunPlan, Executor | None]]:
    """`plan_for` takes the number of jobs. A run that gets none is planned for one."""
    plan = plan_for(_count(jobs, given))
    with run_executor(plan, jobs, given) as chosen:
        is_idle = not chosen and plan.train.shards > 1 and plan.config.budget.is_timed
        yield plan_for(1) if is_idle else plan, chosen


def run_executor(
    plan: RunPlan, jobs: int | None, given: Executor | None, more: Budget | None = None
) -> AbstractContextManager[Executor | None]:
    """None keeps the run in this process. `more` is the further budget of a resumed run."""
    count, asked = _count(jobs, given), bool(given) or jobs is not None
    spreads = plan.train.shards > 1 or plan.config.settings.get("selfplay.apart")
    if asked and count > 1 and not (spreads or extras_of(plan.game).gains_from_workers):
        notify(_why_one_core(plan))
    elif given and count > 1 and plan.learner.runner == "traversal":
        notify(f"The shards of {plan.config.agent} share one table, so they stay on this machine.")
    if not given and (asked or (spreads and count > 1 and _gains_unasked(plan, more))):
        return executor(jobs=count if count > 1 else 0)
    return nullcontext(given)


def _count(jobs: int | None, given: Executor | None) -> int:
    check_executor(given, jobs)
    return given.jobs if given else most_jobs(jobs)


def _why_one_core(plan: RunPlan) -> str:
    ways = ["train.shards, with a learner's name"] * plan.learner.can_shard
    ways += ["selfplay.apart"] * (plan.config.selfplay == "psro")
    if not ways:
        return f"{plan.config.agent} cannot be split into shards, so this run uses one core."
    return f"This run has one shard, so it uses one core. For more, set {'; or '.join(ways)}."


def _gains_unasked(plan: RunPlan, more: Budget | None) -> bool:
    """Whether it is long enough to repay the start of jobs, and they can have copies."""
    settings, spec = plan.config.settings, training_speed(plan.game.spec, plan.learner)
    budgets = [more or plan.config.budget]
    if not more and (iterations := settings.get("selfplay.iterations")):
        budgets.append(Budget("games", iterations * settings["selfplay.games"] * spec.seats))
    is_long = min(budget.rough_seconds(spec) for budget in budgets) >= SHORT_JOB
    return is_long and not may_keep_notes(plan.opponents) and can_be_sent(plan.game, plan.opponents)
