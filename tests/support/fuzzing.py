"""Seeded damage to sound inputs. Whatever comes of it must work, or be refused in words."""

import copy
import random
import re
import resource
import traceback
import warnings
from contextlib import contextmanager

import psutil
import pytest

from arena.core.errors import ArenaError, Notice

EFFORT = pytest.mark.parametrize("effort", [1, pytest.param(10, marks=pytest.mark.long)])
NUMBERS = (0, 1, -1, 2, 7, 0.5, 5000, 2**31, 10**12, 2**64, 10**400, 1e300, 1e-320)
VALUES = (
    *NUMBERS,
    *(float("nan"), float("inf"), None, True, False, "", "x", "object", "os:system", "\ud800"),
    *([], [[]], [0], [-1, -1], [10**6, 10**6], [9000, 9000], [None], ["x"], {}, {"x": 1}),
)
_PIECES = (
    *map(str, NUMBERS),
    *"()[]{}'\",;:=*/\\.-+_#%$&!?|~ \t\n\0",
    *("nan", "inf", "1e999", "none", "true", "1j", "b'x'", "...", "{1}", "f(x)", "1if", "'\\d'"),
    *("\u00b2", "\u0663", "\u00df", "\u0130", "\u2660", "\u202e", "\udc80", "\U0001f0a1"),
    *("-" * 900, "(" * 190, "[" * 190 + "]" * 190, "9" * 400 + "+1j", "9" * 5000, "1," * 400),
)
_WORD = re.compile(r"\d+|[^\W\d]+|.", re.S)
_SPARE_BYTES = 2**30


def garbled(rng, samples):
    """One of the samples, with a few of its words dropped, added or replaced."""
    words = _WORD.findall(rng.choice(samples))
    for _ in range(rng.choice((0, 1, 1, 1, 1, 2, 2, 4))):
        at = rng.randrange(len(words) + 1)
        pieces = rng.choice((_PIECES, _PIECES, _WORD.findall(rng.choice(samples)), [""]))
        if numbers := [at for at, word in enumerate(words) if word.isdecimal()]:
            at = rng.choice((at, rng.choice(numbers)))
        words[at : at + rng.choice((0, 1, 1))] = [rng.choice(pieces or [""])]
    return "".join(words)


def change_document(rng, document):
    """Drops or replaces one entry, at any depth. Says what it did."""
    places = list(_places(document, ""))
    name, parent, key = rng.choice(places)
    if rng.random() < 0.1:
        del parent[key]
        return f"{name} dropped"
    _, other, its = rng.choice(places)
    parent[key] = copy.deepcopy(other[its] if rng.random() < 0.15 else rng.choice(VALUES))
    return f"{name} = {parent[key]!r:.60}"


def _places(node, name):
    keys = node if isinstance(node, dict) else range(min(len(node), 3))
    for key in keys:
        yield f"{name}/{key}", node, key
        if isinstance(node[key], dict | list):
            yield from _places(node[key], f"{name}/{key}")


@contextmanager
def capped_memory(spare=_SPARE_BYTES):
    before = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + spare, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)


def fuzz(count, make, use):
    """`make(rng)` gives an input for `use`. Some must work, and some must be refused."""
    rng, faults, refused = random.Random(count), {}, 0
    with capped_memory(), warnings.catch_warnings():
        warnings.simplefilter("ignore", Notice)
        warnings.filterwarnings("ignore", module="<unknown>")  # Python's parser, about odd text
        for _ in range(count):
            given = make(rng)
            try:
                use(given)
            except Exception as error:
                if isinstance(error, ArenaError) and not re.search("alloc|MemoryE", str(error)):
                    refused += 1
                    continue
                last = traceback.extract_tb(error.__traceback__)[-1]
                place = f"{last.filename}:{last.lineno}"
                faults.setdefault(place, f"{given!a:.300} gives {error!a:.200} at {place}")
    assert not faults, "\n".join(faults.values())
    assert 0 < refused < count
