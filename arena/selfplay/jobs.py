"""The executor of one run: the user's, or else local jobs."""

from collections.abc import Iterator
from contextlib import contextmanager

from arena.core.errors import ArenaError, notify
from arena.core.system.executor import Executor, check_executor
from arena.envs.workers import SHORT_JOB
from arena.executors.choice import executor
from arena.executors.local_jobs import can_be_sent, most_jobs
from arena.games.game import extras_of
from arena.selfplay.budget import Budget
from arena.selfplay.plan import RunPlan


def jobs_of_run(jobs: int | None, given: Executor | None, budget: Budget | None = None) -> int:
    """By default one for each core, unless the budget is too short a time to repay their start."""
    check_executor(given)
    if given and jobs is not None:
        raise ArenaError("An executor has its own number of jobs. Leave out one of the two.")
    is_short = budget and budget.unit == "seconds" and budget.amount < SHORT_JOB
    return given.jobs if given else most_jobs(1 if is_short and jobs is None else jobs)


@contextmanager
def run_executor(
    plan: RunPlan, jobs: int | None, given: Executor | None, more: Budget | None = None
) -> Iterator[Executor | None]:
    """None keeps the run in this process. `more` is the further budget of a resumed run."""
    count, asked = jobs_of_run(jobs, given), bool(given) or jobs is not None
    spreads = plan.train.shards > 1 or plan.config.settings.get("selfplay.apart")
    if asked and count > 1 and not (spreads or extras_of(plan.game).gains_from_workers):
        notify(_why_one_core(plan))
    elif given and count > 1 and plan.learner.runner == "traversal":
        notify(f"The shards of {plan.config.agent} share one table, so they stay on this machine.")
    if given:
        yield given
    elif asked or (spreads and count > 1 and _is_long(plan, more) and _may_leave(plan)):
        with executor(jobs=count if count > 1 else 0) as local:
            yield local
    else:
        yield None


def _why_one_core(plan: RunPlan) -> str:
    if not plan.learner.can_shard:
        return f"{plan.config.agent} cannot be split into shards, so this run uses one core."
    apart = " or selfplay.apart" * (plan.config.selfplay == "psro")
    return f"This run has one shard, so it uses one core. For more, set train.shards{apart}."


def _is_long(plan: RunPlan, more: Budget | None) -> bool:
    settings, spec = plan.config.settings, plan.game.spec
    budgets = [more or plan.config.budget]
    if not more and (iterations := settings.get("selfplay.iterations")):
        budgets.append(Budget("games", iterations * settings["selfplay.games"] * spec.seats))
    return min(budget.rough_seconds(spec) for budget in budgets) >= SHORT_JOB


def _may_leave(plan: RunPlan) -> bool:
    """An opponent that is the user's own object may keep notes, which a copy would take away."""
    own = any(opponent.source == "registered" for opponent in plan.config.opponents)
    return not own and can_be_sent(plan.game, plan.opponents)
