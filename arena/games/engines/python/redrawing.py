"""Dealing a Python table as its seed would, but for a card or two.

The table draws from its seed in its own way, so the generators of Python and NumPy are changed
while it deals. Each outcome is one that they could have given, so the deal is a real one.
"""

import random
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any
from unittest import mock

import numpy as np

from arena.games.engines.python.table import PythonTable

_GENERATORS = np.random.Generator, np.random.RandomState
_DRAWS = "shuffle", "permutation", "choice", "randint", "integers"


def deal_perturbed(table: PythonTable, seed: int, share: float, rng: np.random.Generator) -> None:
    """This `share` of single draws gets another outcome, and a shuffle has two places swapped."""
    thread, below = threading.get_ident(), random.Random._randbelow  # type: ignore[attr-defined]

    def is_dealing() -> bool:
        return threading.get_ident() == thread and bool(dealing)

    def nearly_below(generator: random.Random, outcomes: int) -> int:
        pick = below(generator, outcomes)
        return int(rng.integers(outcomes)) if is_dealing() and rng.random() < share else pick

    def nearly(name: str, draw: Callable[..., Any]) -> Callable[..., Any]:
        def changed(*arguments: Any, **options: Any) -> Any:
            drawn = draw(*arguments, **options)
            if not is_dealing():
                return drawn
            given = [each for each in arguments if not isinstance(each, _GENERATORS)]
            return _changed(name, drawn, given, options, share, rng)

        return changed

    def subclass(kind: type) -> Any:
        methods = {
            name: nearly(name, getattr(kind, name)) for name in _DRAWS if hasattr(kind, name)
        }
        return type(kind.__name__, (kind,), methods)

    dealing, generator, usual = [True], subclass(np.random.Generator), np.random.default_rng
    changes = {name: nearly(name, getattr(np.random, name)) for name in _DRAWS[:-1]}
    changes["default_rng"] = lambda seed=None: generator(usual(seed).bit_generator)
    changes["RandomState"] = subclass(np.random.RandomState)
    by_id = {id(getattr(np.random, name)): change for name, change in changes.items()}
    with ExitStack() as stack:
        stack.callback(dealing.clear)
        stack.enter_context(mock.patch.object(random.Random, "_randbelow", nearly_below))
        for module in {np.random, sys.modules.get(type(table).__module__, np.random)}:
            for name, value in list(vars(module).items()):
                if id(value) in by_id:
                    stack.enter_context(mock.patch.object(module, name, by_id[id(value)]))
        table.deal(seed)


def _changed(
    name: str, drawn: Any, given: list[Any], options: Any, share: float, rng: np.random.Generator
) -> Any:
    if name in ("shuffle", "permutation"):
        cards = given[0] if name == "shuffle" else drawn
        if len(cards) > 1 and getattr(cards, "ndim", 1) == 1:
            one, two = rng.integers(len(cards), size=2)
            cards[one], cards[two] = cards[two], cards[one]
        return drawn
    other = getattr(rng, "choice" if name == "choice" else "integers")(*given, **options)
    if not np.ndim(drawn):
        return other if rng.random() < share else drawn
    if np.size(drawn):
        place = tuple(rng.integers(drawn.shape))
        if name == "choice" and not options.get("replace", given[2] if len(given) > 2 else True):
            drawn[drawn == other[place]] = drawn[place]
        drawn[place] = other[place]
    return drawn
