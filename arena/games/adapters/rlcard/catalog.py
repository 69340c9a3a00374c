"""`rlcard:NAME(options)`."""

from functools import partial
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, StrictInt, model_validator

from arena.core.errors import ArenaError, unknown
from arena.core.literals import format_name, parse_name
from arena.core.settings import Settings
from arena.core.spec import GameSpec
from arena.games.adapters.rlcard.bots import RuleBot
from arena.games.adapters.rlcard.mahjong import MahjongTable
from arena.games.adapters.rlcard.table import DouDizhuTable, RLCardTable, UnoTable
from arena.games.engines.python.game import PythonGame
from arena.games.game import GameHooks
from arena.games.presets import rlcard as presets
from arena.games.twins import Twin

_CORRECTED = {"uno": UnoTable, "mahjong": MahjongTable, "doudizhu": DouDizhuTable}
"""Their rules version is 2. Version 1 has RLCard's faults."""
_THEIR_PLAYERS = "game_num_players"
_BETS = ("call", "raise", "fold", "check")
_SIZED_BETS = ("fold", "check or call", "raise half pot", "raise pot", "all in")


class TwoSeatOptions(Settings):
    players: Literal[2] = 2
    """RLCard takes other numbers here, but ignores them or fails in play."""


class HoldemOptions(Settings):
    players: Annotated[int, Field(ge=2, le=10)] = 2


class NoLimitOptions(HoldemOptions):
    chips_for_each: Annotated[int, Field(ge=3, le=10**6)] = 100
    dealer_id: Annotated[StrictInt, Field(ge=0)] | None = None

    @model_validator(mode="after")
    def _dealer_is_seated(self) -> Self:
        if (self.dealer_id or 0) >= self.players:
            raise ValueError(f"dealer_id must be a seat, from 0 to {self.players - 1}")
        return self


class BlackjackOptions(Settings):
    players: Annotated[int, Field(ge=1, le=5)] = 1
    game_num_decks: Annotated[int, Field(ge=0, le=8)] = 1


class GameInfo(NamedTuple):
    spec: dict[str, Any]
    """The fields of its spec that no option changes."""
    options: type[Settings] = Settings
    rule: str = ""
    """Its rule bot, as `module:class` within RLCard's models."""
    stake: int = 0
    """In poker with a limit: the most that a seat can lose."""
    ui: str = "arena.play.ui.rlcard:RLCardUI"


_GAMES = {
    "blackjack": GameInfo(
        {"actions": ("hit", "stand"), "obs_shape": 2, "zero_sum": False}, BlackjackOptions
    ),
    "leduc-holdem": GameInfo(
        {"actions": _BETS, "obs_shape": 36, "payoff_unit": "big blinds"},
        TwoSeatOptions,
        "leducholdem_rule_models:LeducHoldemRuleAgentV1",  # V2 loses to random play
        stake=7,
    ),
    "limit-holdem": GameInfo(
        {"actions": _BETS, "obs_shape": 72, "payoff_unit": "big blinds"},
        HoldemOptions,
        "limitholdem_rule_models:LimitholdemRuleAgentV1",
        stake=25,
    ),
    "no-limit-holdem": GameInfo(
        {"actions": _SIZED_BETS, "obs_shape": 54, "obs_dtype": "float32", "payoff_unit": "chips"},
        NoLimitOptions,
    ),
    "uno": GameInfo(
        {"actions": 61, "obs_shape": (4, 4, 15)}, TwoSeatOptions, "uno_rule_models:UNORuleAgentV1"
    ),
    "mahjong": GameInfo({"seats": 4, "actions": 38, "obs_shape": (6, 34, 4), "zero_sum": False}),
    "gin-rummy": GameInfo(
        {"seats": 2, "actions": 110, "obs_shape": (5, 52), "zero_sum": False},
        rule="gin_rummy_rule_models:GinRummyNoviceRuleAgent",
        ui="arena.play.ui.rlcard:RLCardGinRummyUI",
    ),
    "bridge": GameInfo(
        {
            "seats": 4,
            "teams": (0, 1, 0, 1),
            "actions": 91,
            "obs_shape": 573,
            "payoff_range": (-13, 15),
            "zero_sum": False,
        }
    ),
    "doudizhu": GameInfo(
        {
            "seats": 3,
            "teams": (0, 1, 1),
            "actions": 27_472,
            "obs_shape": 901,
            "payoff_range": (0, 1),
            "payoff_unit": "wins",
            "zero_sum": False,
            "competitive": True,
            "adapt_policy": Twin(
                "doudizhu", "arena.games.builtin.doudizhu.rlcard_layout:RLCardLayoutAdapter"
            ),
        },
        rule="doudizhu_rule_models:DouDizhuRuleAgentV1",
        ui="arena.play.ui.doudizhu:RLCardDouDizhuUI",
    ),
}


def load(text: str) -> PythonGame:
    name, given = parse_name(text)
    if name not in _GAMES:
        raise unknown("RLCard game", name, _GAMES)
    info = _GAMES[name]
    if _THEIR_PLAYERS in given and "players" in info.options.model_fields:
        if "players" in given:
            raise ArenaError(f"Give players or {_THEIR_PLAYERS}, not both: they are one option.")
        given["players"] = given.pop(_THEIR_PLAYERS)
    options = dict(info.options.checked(given, f"rlcard:{name} option"))
    fields: dict[str, Any] = {"seats": options.get("players"), "payoff_range": (-1, 1)} | info.spec
    if stake := options.get("chips_for_each", info.stake):
        fields["payoff_range"] = -stake, stake * (options["players"] - 1)
    spec = GameSpec(
        name=f"rlcard:{format_name(name, options)}",
        obs_shows_seat=False,
        seats_alike=True,  # RLCard does not tell an agent its seat
        open_moves=True,
        observation="RLCard's own, which forgets history",
        rules_version=2 if name in _CORRECTED else 1,
        **fields,
    )
    spec = presets.with_presets(spec, name)
    config = {_THEIR_PLAYERS if key == "players" else key: value for key, value in options.items()}
    table = partial(_CORRECTED.get(name, RLCardTable), name, config, spec)
    bots = {"rule": RuleBot(spec, info.rule)} if info.rule else {}
    return PythonGame(spec, table, bots=bots, hooks=GameHooks(ui=info.ui))


def listing() -> dict[str, str]:
    return {name: "with a rule bot" if info.rule else "" for name, info in _GAMES.items()}
