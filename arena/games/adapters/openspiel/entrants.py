"""Two of OpenSpiel's bots as entrants by name: `ismcts`, and gin rummy's `simple`."""

import random
from collections.abc import Callable
from functools import cache
from typing import Annotated, Any

import pyspiel
from pydantic import Field

from arena.core.literals import parse_name
from arena.core.policy import Policy
from arena.core.settings import Settings
from arena.core.spec import GameSpec
from arena.games.adapters.openspiel.model import RESAMPLING
from arena.games.adapters.openspiel.rules import OpenSpielRules
from arena.games.engines.python.bots import ExternalBot, Player

_PASSING_ENDS = 1 + 52 + 12  # in a history of hearts: the direction, the deal and the passes
_PASS, _FIRST_MELD = 54, 56  # actions of gin rummy
_USUAL_UCT_C = 10 / 36  # of the range of payoffs, as is usual in hearts
_SLOWDOWN_A_SIMULATION = 10


class SimpleGinRummyBot(ExternalBot):
    """It knocks as soon as it can, and never lays off.

    OpenSpiel's bot plans all that follows a knock at once, and fails if it joins a game later.
    Against gin it lays no melds. So those moves are chosen here, one at a time, from the same
    best melds.
    """

    repeatable = True

    def __init__(self, spec: GameSpec, rules: OpenSpielRules) -> None:
        super().__init__("simple", spec)
        self._options, self.recipe = tuple(rules.game.get_parameters().items()), "simple"

    def seated(self, seat: int) -> Player:
        bot, melds, held = _gin_rummy_parts(self._options, seat)

        def move(state: Any) -> int:
            if not any(state.knocked()):
                bot.restart()
                return bot.step(state)
            hand, legal = state.hands()[seat], state.legal_actions()
            if len(hand) > held:
                return min(legal, key=lambda card: melds.min_deadwood([*{*hand} - {card}]))
            best = (_FIRST_MELD + melds.meld_to_int(meld) for meld in melds.best_meld_group(hand))
            return next((action for action in best if action in legal), _PASS)

        return move


@cache  # they are slow to make
def _gin_rummy_parts(options: tuple[tuple[str, Any], ...], seat: int) -> tuple[Any, Any, int]:
    given = dict(options)
    sizes = [given[key] for key in ("num_ranks", "num_suits", "hand_size")]
    bot = pyspiel.make_simple_gin_rummy_bot(given, seat)
    return bot, pyspiel.gin_rummy.GinRummyUtils(*sizes), given["hand_size"]


class ISMCTSOptions(Settings):
    simulations: Annotated[int, Field(ge=2, le=10**6)] = 1000
    """For each move."""
    uct_c: Annotated[float, Field(gt=0, le=1e9)] | None = None
    """How much it explores, in the unit of payoffs."""


class ISMCTSBot(ExternalBot):
    """With one random rollout for each simulation. It makes the move that it has tried most."""

    costly, draws_in_play = True, False

    def __init__(self, name: str, spec: GameSpec, options: ISMCTSOptions, is_hearts: bool) -> None:
        super().__init__(name, spec)
        low, high = spec.payoff_range
        self._settings = options.uct_c or _USUAL_UCT_C * (high - low), options.simulations
        self._is_hearts, self.recipe = is_hearts, f"ismcts {self._settings}"
        self.slowdown = _SLOWDOWN_A_SIMULATION * options.simulations

    def seated(self, seat: int) -> Player:
        rollouts = pyspiel.RandomRolloutEvaluator(1, random.getrandbits(31))
        most_tried = pyspiel.ISMCTSFinalPolicyType.MAX_VISIT_COUNT
        bot = pyspiel.ISMCTSBot(random.getrandbits(31), rollouts, *self._settings, -1, most_tried)

        def move(state: Any) -> int:
            """While cards are passed, a search would crash. So it passes its highest."""
            if self._is_hearts and (history := state.history())[0] and len(history) < _PASSING_ENDS:
                return max(state.legal_actions())
            return 0 if state.is_terminal() else bot.step(state)

        return move


def can_search(rules: OpenSpielRules) -> bool:
    """Whether IS-MCTS draws its worlds without a look at hidden cards."""
    name = rules.game.get_type().short_name
    return name == "hearts" or rules.game.num_players() <= RESAMPLING.get(name, 0)


def ismcts(name: str, game: Any, load: Callable[[str], Policy]) -> Policy:
    """From a name such as `ismcts(simulations=100)`."""
    options = ISMCTSOptions.checked(parse_name(name)[1], "ismcts option")
    return ISMCTSBot(name, game.spec, options, game.rules.game.get_type().short_name == "hearts")
