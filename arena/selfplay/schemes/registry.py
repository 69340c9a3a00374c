"""Schemes by name."""

from collections.abc import Sequence

from arena.core.errors import ArenaError, unknown
from arena.selfplay.schemes.fixed import FixedOpponents
from arena.selfplay.schemes.league import League
from arena.selfplay.schemes.mirror import Mirror
from arena.selfplay.schemes.psro.scheme import PSRO
from arena.selfplay.schemes.scheme import Scheme

SCHEMES: dict[str, type[Scheme]] = {"mirror": Mirror, "league": League, "psro": PSRO}


def find_scheme(selfplay: str | None, opponents: Sequence[object]) -> type[Scheme]:
    if selfplay is not None and selfplay not in SCHEMES:
        raise unknown("self-play scheme", selfplay, SCHEMES)
    if opponents and selfplay:
        raise ArenaError("Train by self-play or against fixed opponents, not both.")
    return FixedOpponents if opponents else SCHEMES[selfplay or "mirror"]
