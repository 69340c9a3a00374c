"""`doom:SCENARIO(options)`, or `doom:path/to/my.cfg(options)`."""

import re
from functools import partial
from typing import NamedTuple

from arena.core.errors import ArenaError, needing_extra, unknown
from arena.core.literals import parse_name
from arena.core.storage.files import user_path
from arena.games.adapters.doom.options import DoomOptions
from arena.games.engines.single_player.game import Engine, SinglePlayerGame, split_parts
from arena.games.presets import doom as presets


class Scenario(NamedTuple):
    file: str
    about: str
    screen: str = "resize(60,80)"
    map: str | None = None
    """Where its file names none, and the first is not map01."""


_SMALL = "resize(30,40)"
SCENARIOS = {
    "Basic": Scenario("basic", "shoot one monster", _SMALL),
    "SimplerBasic": Scenario("simpler_basic", "the same, with more contrast", _SMALL),
    "RocketBasic": Scenario("rocket_basic", "the same, with slow rockets", _SMALL),
    "HealthGathering": Scenario("health_gathering", "live on medikits", _SMALL),
    "HealthGatheringSupreme": Scenario("health_gathering_supreme", "the same, in a maze"),
    "DefendCenter": Scenario("defend_the_center", "turn and shoot, with little ammunition"),
    "DefendLine": Scenario("defend_the_line", "hold off monsters that return stronger"),
    "DeadlyCorridor": Scenario("deadly_corridor", "pass six gunmen to reach a vest"),
    "MyWayHome": Scenario("my_way_home", "find a vest in a maze"),
    "PredictPosition": Scenario("predict_position", "hit a moving monster with one rocket"),
    "TakeCover": Scenario("take_cover", "dodge fireballs"),
    "Deathmatch": Scenario("deathmatch", "fight monsters with every weapon"),
    "Freedoom1": Scenario("freedoom1", "a whole level: map=e1m1", map="e1m1"),
    "Freedoom2": Scenario("freedoom2", "a whole level: map=map01"),
    "Doom": Scenario("doom", "a whole level, from your own iwad='doom.wad'", map="e1m1"),
    "Doom2": Scenario("doom2", "a whole level, from your own iwad='doom2.wad'"),
}


def load(text: str) -> SinglePlayerGame:
    with needing_extra("doom", "Doom"):
        import cv2  # noqa: F401 (the usual parts resize)

        from arena.games.adapters.doom.environment import Doom
        from arena.games.adapters.doom.scenario import SHIPPED, resolved

    if file := re.fullmatch(r"([^=]*?\.cfg)\s*(\(.*)?", text, re.IGNORECASE | re.DOTALL):
        cfg = user_path(file[1]).resolve()  # so that a stored name holds in any folder
        name, layout, given = str(cfg), cfg.name, parse_name(cfg.suffix + (file[2] or ""))[1]
        scenario = Scenario(cfg.stem, "")
    else:
        typed, given = parse_name(text)
        name = layout = _canonical(typed)
        scenario = SCENARIOS[name]
        cfg = SHIPPED / f"{scenario.file}.cfg"
    own, parts = split_parts(given)
    try:
        options = resolved(cfg, DoomOptions.checked({"map": scenario.map} | own, "Doom option"))
    except OSError as error:
        raise ArenaError(f"Cannot read {error.filename}: {error.strerror}.") from error
    engine = Engine(
        name=f"doom:{name}",
        layout=f"doom:{layout}",
        # Where the file finds a WAD, the name leaves it out, and so holds on other machines.
        options=options.model_dump(exclude={key for key in ("wad", "iwad") if not own.get(key)}),
        make=partial(Doom, cfg, options),
        profile=presets.profile(name, options.frame_skip, options.timeout or 0),
        parts={"state": [scenario.screen]},
        observation="the screen, and any variables that the scenario shows",
        tuned=presets.TUNED.get(name, {}),
    )
    return SinglePlayerGame(engine, parts)


def listing() -> dict[str, str]:
    own = {"PATH.cfg": "a scenario of your own"}
    return {name: scenario.about for name, scenario in SCENARIOS.items()} | own


def _canonical(typed: str) -> str:
    """From any case, a file's stem, or ViZDoom's Gymnasium id."""
    plain = re.sub(r"^vizdoom|-v\d+$|[-_]", "", typed.lower())
    for name, scenario in SCENARIOS.items():
        if plain in (name.lower(), scenario.file.replace("_", "")):
            return name
    hint = "Or give the path of a .cfg file, with wad='path/to/my.wad' if it names none."
    raise unknown("Doom scenario", typed, SCENARIOS, hint)
