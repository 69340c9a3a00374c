"""A trial of a user's compiled rules, for numbers that do not fit the observation's type."""

from contextlib import suppress

import numpy as np

from arena.core.code.kernels import code_hash
from arena.core.errors import notify
from arena.core.fields import cast, first_where
from arena.core.sampling import uniform_actions
from arena.core.spec import GameSpec
from arena.core.streams import stream
from arena.games.engines.compiled.interpreter import interpret
from arena.games.engines.compiled.rules import Rules
from arena.games.engines.compiled.tables import CompiledTables

TRIAL_TABLES, _TRIAL_MOVES = 4, 24
_tried: set[str] = set()


def note_lost_values(spec: GameSpec, rules: Rules, tables: CompiledTables) -> None:
    """Numba stores 0.5 in an integer observation as 0, without a word.

    So a short spell of random play is also observed in plain Python, as floats.
    """
    if np.dtype(spec.obs_dtype).kind == "f":
        return
    if (key := code_hash((rules, spec.name, str(spec.obs_dtype)))) in _tried:
        return
    _tried.add(key)
    observe, rows, rng = interpret(rules.observe), np.arange(TRIAL_TABLES), stream(0, "trial")
    lost = None
    with suppress(Exception):  # real play reports a mistake, and floats take no bit operations
        step = tables.deal(rows)
        for move in range(1, _TRIAL_MOVES):
            at, meant = move % len(rows), np.zeros(spec.obs_shape)
            observe(tables.records(rows)[at], int(step.player[at]), meant)
            if (lost := cast(meant, spec.obs_dtype)[1]) is not None:
                break
            step = tables.step(uniform_actions(step.legal, rng), rows + move * len(rows))
    if lost is not None:
        number, place = first_where(meant, lost)
        notify(
            f"The observation of {spec.name} is given {number:g}{place}, which {spec.obs_dtype} "
            f"stores as {first_where(step.obs[at], lost)[0]}. Give the spec obs_dtype='float32'."
        )
