"""`deeprts:MAP(options)`."""

import re
from functools import partial

from arena.core.errors import ArenaError
from arena.core.literals import parse_name
from arena.games.adapters.deeprts.engine import module, own_map
from arena.games.adapters.deeprts.environment import DeepRTS, DeepRTSOptions
from arena.games.engines.single_player.game import Engine, SinglePlayerGame, split_parts
from arena.games.presets import deeprts as presets

_MAPS = ("10x10-2p-ffa-Eblil", "15x15-2p-ffa-Cresal", "21x21-2p-ffa-FindGold-Vastrana")
_UNLOADABLE = ("21x21-2p-ffa-Eflines", *(f"31x31-{seats}p-ffa-Thelor" for seats in (2, 4, 6)))
"""The engine's maps with water. One attempt would leave it unable to load any other."""


def load(text: str) -> SinglePlayerGame:
    name, given = parse_name(text)
    name, (own, parts) = name.removesuffix(".json"), split_parts(given)
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise ArenaError(f"{name!r:.80} cannot name a DeepRTS map. Try deeprts:10x10-2p-ffa-Eblil.")
    if name in _UNLOADABLE:
        raise ArenaError(
            f"DeepRTS cannot load its own map {name}: it looks up tile 334, which the map lacks. "
            f"Play one of {', '.join(_MAPS)}."
        )
    options = DeepRTSOptions.checked(own, "DeepRTS option")
    module()
    file = own_map(name)
    engine = Engine(
        name=f"deeprts:{name}",
        options=options.model_dump(),
        make=partial(DeepRTS, name, file if file.is_file() else None, options),
        profile=presets.profile(options.ticks, options.step_limit),
        observation="planes of the map, and the player's variables",
        replayable=False,  # damage is drawn from a generator that takes no seed
    )
    return SinglePlayerGame(engine, parts)


def listing() -> dict[str, str]:
    return {name: "a duel on {} by {} tiles".format(*re.findall(r"\d+", name)) for name in _MAPS}
