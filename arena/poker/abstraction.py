"""Hold'em's abstraction: a bucket for the cards, and a key for the betting.

The key holds no amount, only ratios. So one table serves all stacks and all sizes of bets.
"""

from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, NamedTuple, Self, cast

import numpy as np
from pydantic import Field, model_validator

from arena.agents.abstraction import Abstraction, Steps
from arena.core.code.kernels import NO_ALLOCATION, kernel
from arena.core.errors import ArenaError
from arena.core.settings import Settings, Share
from arena.core.spec import GameSpec
from arena.games.builtin.holdem import observation as seen
from arena.games.builtin.holdem.betting import RIVER, ROUNDS
from arena.games.builtin.holdem.game import Holdem
from arena.games.builtin.holdem.menus import fractions_in
from arena.games.builtin.holdem.table import CALL, FIRST_RAISE, FOLD, LAPS
from arena.games.catalog import find_game
from arena.games.engines.compiled.chance import Chance, draw
from arena.games.engines.compiled.compiler import compile_loop
from arena.games.engines.compiled.rules import Rules, Table
from arena.poker.buckets import BUCKETS, CANNOT_LOSE, Buckets, bucket_of, buckets
from arena.poker.groups import Deals, deal_group, pay_group

# The parts of a key, from its lowest bits up: their bits, and the distance that a step of 1 counts.
FIELDS = {
    "round": (2, 1000),
    "facing": (1, 1000),  # whether there is a bet to call
    "position": (4, 30),  # before the flop the seat; and later the live seats behind it, up to 2
    "rivals": (2, 20),  # who have put chips in by choice, or are left after the flop; up to 3
    "price": (4, 12),  # the class of the pot odds
    "depth": (4, 6),  # the class of the stack, in pots; or 0 where the seat may not raise
    "raises": (2, 8),  # in this round, up to 3
    "opener": (4, 2),  # before the flop, the first seat that has raised; or else that has limped
    **{f"raises {at}": (2, 1 + at) for at in range(RIVER)},  # in the earlier rounds,
    **{f"lead {at}": (1, 1 + at) for at in range(RIVER)},  # and whether it made their last
    "menu": (3, 1000),  # 0, or in training one of the odd ones
}
_BITS, _DISTANCES = np.array(list(FIELDS.values())).T.copy()
_SHIFTS = _BITS.cumsum() - _BITS
_ROUND, _FACING, _POSITION, _RIVALS, _PRICE, _DEPTH, _RAISES, _OPENER, _EARLIER = _SHIFTS[:9]
_LEAD, _MENU = _SHIFTS[-1 - RIVER], _SHIFTS[-1]
_BETS = np.array([0.12, 0.22, 0.41, 0.62, 0.87, 1.27, 1.8, 2.7, 4.2, 7.3, 14.5, 31])  # in pots
_PRICES = (_BETS / (1 + 2 * _BETS)).astype(np.float32)
_AS_ALL_IN = 10  # from this class of price up, the chips that are left hardly matter
_STACKS = np.array([0.01, 0.3, 0.48, 0.77, 1.23, 1.97, 3.15, 5.1, 8.1, 12.9, 20.6, 33, 53, 84])
_DEPTHS = (1 / (1 + _STACKS)).astype(np.float32)  # as the observation has them
_ODD_MENUS = (0.08, 5.5), (0.17, 1.5), (0.31, 2.2), (0.75, 3.4)  # the least raise and the largest
_SIZES = np.sort([*np.ravel(_ODD_MENUS), 0.5, 1, 10.3])  # that stand for the classes of price
_TRAINED = _SIZES / (1 + _SIZES)
_STACK_STEPS, _OWN_STACKS = 4096, 3  # one deal in so many keeps the game's own
BigBlinds = Annotated[float, Field(ge=2, le=10_000)]


class HoldemOptions(Settings):
    stacks: tuple[BigBlinds, BigBlinds] | None = None
    """Two deals in three get stacks from between these big blinds, evenly on a log scale."""
    odd_sizes: Share = 0.0
    """The share of the deals in which one seat raises by other sizes than the game's."""

    @model_validator(mode="after")
    def _is_in_order(self) -> Self:
        if self.stacks and self.stacks[0] > self.stacks[1]:
            raise ValueError("the smaller stack comes first")
        return self


class Context(NamedTuple):
    deals: Deals
    stacks: np.ndarray
    """To draw from. Without any, the game's own hold."""
    menus: np.ndarray
    """[menus, raises]: the game's own is first."""
    odd_share: float
    menu_of: np.ndarray
    """[seats]"""


class HoldemAbstraction(Abstraction):
    name = "holdem"
    Options = HoldemOptions
    buckets = BUCKETS
    needs_seat = False
    precision = np.float32
    largest_group = 2**17

    def __init__(self, spec: GameSpec, options: HoldemOptions) -> None:
        if "limit-holdem" not in spec.layout or spec.obs_shape != (seen.length(spec.seats),):
            raise ArenaError(
                f"The abstraction holdem is for limit and no-limit hold'em, not {spec.name}."
            )
        if options.odd_sizes and len(spec.actions) <= FIRST_RAISE + 1:
            raise ArenaError(f"{spec.name} has one size, so it takes no odd_sizes.")
        super().__init__(spec, options)

    @property
    def views(self) -> int:
        return self.spec.seats * len(ROUNDS)

    def context(self, group: int) -> Context:
        spec, stacks, drawn = self.spec, self.options.stacks, np.zeros(0)
        if stacks:
            drawn = np.geomspace(stacks[0], stacks[1], _STACK_STEPS) * (spec.big_blind or 1)
        own = fractions_in(spec.actions)
        menus = np.array([own, *(np.geomspace(*odd, len(own)) for odd in _ODD_MENUS)])
        return Context(
            Deals.of(spec.seats, group),
            drawn.round().astype(np.int64),
            menus,
            self.options.odd_sizes,
            np.zeros(spec.seats, np.int64),
        )

    def compiled(self, rules: Rules) -> Steps:
        usual_deal, legal = rules.deal, rules.legal

        def deal(table: Table, chance: Chance, held: np.ndarray, context: Context) -> None:
            if len(context.stacks) and draw(chance, _OWN_STACKS):
                stack = context.stacks[draw(chance, len(context.stacks))]
                for seat in range(table.seats):
                    table.stack[seat] = table.bought[seat] = stack + table.ante[seat]
            context.menu_of[:] = 0
            if draw(chance, _STACK_STEPS) < context.odd_share * _STACK_STEPS:
                context.menu_of[draw(chance, table.seats)] = 1 + draw(chance, len(_ODD_MENUS))
            usual_deal(table, chance)
            deal_group(context.deals, table.deck, chance, held)

        def locate(
            table: Table, obs: np.ndarray, mask: np.ndarray, context: Context
        ) -> tuple[int, int]:
            seat = table.player
            if context.odd_share:
                for entry in range(table.fractions):
                    table.fraction[entry] = context.menus[context.menu_of[seat], entry]
            legal(table, mask)
            obs[seen.ROUND :] = 0
            seen.observe_betting(table, seat, obs)
            key = _key(obs, mask[-1], table.seats) | context.menu_of[seat] << _MENU
            return key, seat * len(ROUNDS) + table.round

        def pay(
            table: Table, seat: int, earned: float, visits: Any, values: np.ndarray, context: Any
        ) -> bool:
            return pay_group(context.deals, table, seat, visits, values)

        return Steps(deal, locate, pay)

    def locate(
        self, obs: np.ndarray, legal: np.ndarray, player: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        rows, found = np.ascontiguousarray(obs, np.float32), np.zeros((2, len(obs)), np.int64)
        _locating()(rows, legal[:, -1].copy(), self.spec.seats, buckets(), *found)
        return found[0], found[1]

    def covers(self, spec: GameSpec) -> bool:
        if not self.options.stacks:
            return False
        games = [cast(Holdem, find_game(each.name)) for each in (self.spec, spec)]
        own, other = (game.stakes for game in games)
        forced = [
            np.divide(each["blinds"] + each["antes"], each["blinds"][1]) for each in (own, other)
        ]
        alike = np.array_equal(*forced) and own["cap"] == other["cap"]
        least, most = self.options.stacks
        return alike and least <= games[1].effective_stack <= most

    def is_played(self, keys: np.ndarray) -> np.ndarray:
        return keys >> _MENU == 0

    def between(self, obs: np.ndarray, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A bet between two sizes of training counts as each in part, or its rival would bluff
        with the cheapest of a class. The shares are pseudo-harmonic (Ganzfried and Sandholm 2013).
        """
        if not self.options.odd_sizes:
            return super().between(obs, keys)
        price, odds = keys >> _PRICE & 15, obs[:, seen.POT_ODDS]
        own, size = _TRAINED.take(price, mode="clip"), odds / (1 - odds)
        other = (price + np.sign(size - own)).clip(0, _AS_ALL_IN).astype(np.int64)
        has_size = (keys >> _DEPTH & 15 > 0) & (odds > 0) & (other != price)  # an all-in has any
        shares = has_size * (size - own) / np.where(has_size, _TRAINED[other] - own, 1)
        others = (keys + (other - price << _PRICE)) & ~((other == _AS_ALL_IN) * 15 << _DEPTH)
        return others, shares * (shares > 1e-4)

    def nearest(self, unknown: np.ndarray, known: np.ndarray) -> np.ndarray:
        return _nearest(unknown, known)

    def undominated(self, keys: np.ndarray, buckets: np.ndarray, legal: np.ndarray) -> np.ndarray:
        """A hand that cannot lose gets back at least its call."""
        legal = legal.copy()
        legal[:, FOLD] &= ~((keys >> _ROUND & 3 == RIVER) & (buckets >= CANNOT_LOSE))
        return legal

    def moved_to_legal(self, weights: np.ndarray, legal: np.ndarray) -> np.ndarray:
        """A raise becomes the next larger one that is legal. Any other move becomes a call."""
        weights, last = weights.copy(), legal.shape[1] - 1
        for action in FOLD, *range(FIRST_RAISE, last + 1):
            instead = action + 1 if FOLD < action < last else CALL
            weights[:, instead] += weights[:, action] * ~legal[:, action]
        return weights * legal


@kernel(**NO_ALLOCATION)
def _key(obs: np.ndarray, may_raise: bool, seats: int) -> int:
    now = seat = 0
    for each in range(RIVER + 1):
        now += each * int(obs[seen.ROUND + each])
    for each in range(seats):
        seat += each * int(obs[seen.POSITION + each])
    key, rivals, behind, opener, limper = now << _ROUND, 0, 0, seats, seats
    for round_ in range(now + 1):
        raises, lead = 0, False
        for place in range(seats):
            part = seen.POSITION + seats + place * seen.SEAT_LENGTH
            turns = part + seen.TURNS + LAPS * round_
            for turn in range(turns, turns + LAPS):
                raises += obs[turn] > 0
                lead = obs[turn] > 0 if obs[turn] and not place else lead
            if place and round_ == now and obs[part + seen.LIVE]:
                rivals += now > 0 or obs[turns] != 0
                behind += seat + place < seats
                other = (seat + place) % seats
                if obs[turns] > 0 and not now:
                    opener = min(opener, other)
                if obs[turns] < 0 and not now and other > 1:  # which is no blind
                    limper = min(limper, other)
        if round_ == now:
            key, opener = key | min(raises, 3) << _RAISES, opener if raises else limper
        else:
            key |= min(raises, 2 if round_ else 3) << _EARLIER + 2 * round_ | lead << _LEAD + round_
    for round_ in range((now - 1) * (rivals > 1)):  # such pots are rare, so they recall one round
        key &= ~(3 << _EARLIER + 2 * round_ | 1 << _LEAD + round_)
    price = depth = 0
    for edge in _PRICES:
        price += obs[seen.POT_ODDS] > edge
    for edge in _DEPTHS:
        depth += (obs[seen.DEPTH] < edge) & (price < _AS_ALL_IN) & may_raise
    key |= (obs[seen.TO_CALL] > 0) << _FACING | (min(behind, 2) if now else seat) << _POSITION
    return key | min(rivals, 3) << _RIVALS | price << _PRICE | depth << _DEPTH | opener << _OPENER


def _locate_all(
    obs: np.ndarray,
    may_raise: np.ndarray,
    seats: int,
    table: Buckets,
    keys: np.ndarray,
    found: np.ndarray,
) -> None:
    for row in range(len(obs)):
        first, second, shared = seen.cards_in(obs[row])
        if not (0 <= first < 52 and 0 <= second < 52):
            raise ArenaError("An observation of hold'em has one rank for each hole card.")
        keys[row] = _key(obs[row], may_raise[row], seats)
        found[row] = bucket_of(table, first, second, shared)


@cache
def _locating() -> Callable[..., None]:
    return compile_loop(_locate_all, np.dtype(np.float32))


@kernel
def _nearest(unknown: np.ndarray, known: np.ndarray) -> np.ndarray:
    nearest = np.zeros(len(unknown), np.int64)
    for at, key in enumerate(unknown):
        distances = np.zeros(len(known), np.int64)
        for field in range(len(_BITS)):
            shift, mask, weight = _SHIFTS[field], (1 << _BITS[field]) - 1, _DISTANCES[field]
            for other in range(len(known)):
                distances[other] += weight * abs(
                    (key >> shift & mask) - (known[other] >> shift & mask)
                )
        nearest[at] = distances.argmin()
    return nearest
