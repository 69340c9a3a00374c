"""Blackjack for one seat, from a freshly shuffled shoe. The dealer peeks for a natural."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field, StrictBool

from arena.core.spec import GameSpec
from arena.core.step import OVER
from arena.games.engines.compiled.chance import Chance, draw
from arena.games.engines.compiled.game import CompiledGame
from arena.games.engines.compiled.rules import Table
from arena.games.game import GameHooks
from arena.games.presets import builtin as presets

ACTIONS = ("stand", "hit", "double", "split")
STAND, HIT, DOUBLE, SPLIT = range(4)
ACE, TEN = 1, 10
NAMES = " A23456789T"
MAX_HANDS = 4
NATURAL_PAYS = 1.5
_LOWEST, _DEALER_STANDS, _BEST = 4, 17, 21
# Where each part of the observation starts.
TOTAL, SOFT, TWO_CARDS, PAIR, UP_CARD, SETTLED, WAITING, PLAYED, LENGTH = (
    *(0, 18, 19, 20, 21),
    *(31, 32, 35, 42),
)

LAYOUT = np.dtype(
    [
        *((name, np.int16) for name in ("player", "decks", "hits_soft_17", "double_after_split")),
        ("left", np.int16),
        ("shoe", np.int16, TEN + 1),  # the cards left of each value
        ("up", np.int16),
        ("dealer", np.int16),  # the final total. It is played at the deal, so a replay keeps it.
        ("dealer_natural", np.int16),
        ("dealer_card", np.int8, _DEALER_STANDS),  # those after the up card
        ("hands", np.int16),
        ("hand", np.int16),  # the one in play
        ("size", np.int16, MAX_HANDS),
        ("bet", np.int16, MAX_HANDS),
        ("card", np.int8, (MAX_HANDS, _BEST)),
    ]
)


def next_card(table: Table, chance: Chance) -> int:
    place, value = draw(chance, table.left), ACE
    while place >= table.shoe[value]:
        place, value = place - table.shoe[value], value + 1
    table.shoe[value] -= 1
    table.left -= 1
    return value


def counted(hard: int, has_ace: bool) -> tuple[int, bool]:
    """The total, and whether it is soft: whether an ace counts 11."""
    soft = has_ace and hard + TEN <= _BEST
    return hard + TEN * soft, soft


def total_of(table: Table, hand: int) -> tuple[int, bool]:
    hard, has_ace = 0, False
    for place in range(table.size[hand]):
        hard, has_ace = hard + table.card[hand, place], has_ace or table.card[hand, place] == ACE
    return counted(hard, has_ace)


def has_natural(table: Table) -> bool:
    return table.hands == 1 and table.size[0] == 2 and total_of(table, 0)[0] == _BEST


def deal(table: Table, chance: Chance) -> None:
    table.hands = table.bet[0] = 1
    _hit(table, chance)
    _hit(table, chance)
    table.up = next_card(table, chance)
    _play_dealer(table, chance)


def resample(table: Table, seat: int, chance: Chance) -> None:
    """The dealer has peeked, so the seat knows whether there is a natural, and no more."""
    natural = table.dealer_natural
    while True:
        for place in range(len(table.dealer_card)):
            if table.dealer_card[place]:
                table.shoe[table.dealer_card[place]] += 1
                table.left += 1
                table.dealer_card[place] = 0
        _play_dealer(table, chance)
        if table.dealer_natural == natural:
            return


def _play_dealer(table: Table, chance: Chance) -> None:
    hard, has_ace, cards = int(table.up), table.up == ACE, 1
    total, soft = counted(hard, has_ace)
    while total < _DEALER_STANDS + (soft and table.hits_soft_17 > 0):
        table.dealer_card[cards - 1] = card = next_card(table, chance)
        hard, has_ace, cards = hard + card, has_ace or card == ACE, cards + 1
        total, soft = counted(hard, has_ace)
    table.dealer, table.dealer_natural = total, total == _BEST and cards == 2


def legal(table: Table, mask: np.ndarray) -> None:
    mask[STAND] = True
    if not (table.dealer_natural or has_natural(table)):
        cards, two = table.card[table.hand], table.size[table.hand] == 2
        mask[HIT] = True
        mask[DOUBLE] = two and (table.hands == 1 or table.double_after_split > 0)
        mask[SPLIT] = two and cards[0] == cards[1] and table.hands < MAX_HANDS


def act(table: Table, action: int, chance: Chance, rewards: np.ndarray) -> None:
    if action == SPLIT:
        table.card[table.hands, 0] = table.card[table.hand, 0]
        table.size[table.hand] = table.size[table.hands] = table.bet[table.hands] = 1
        table.hands += 1
    if action != STAND:
        _hit(table, chance)
    table.bet[table.hand] += action == DOUBLE
    done = action in (STAND, DOUBLE)
    while done or _stands_by_itself(table):
        table.hand, done = table.hand + 1, False
        if table.hand == table.hands:
            rewards[0], table.player = payoff(table), OVER
            return
        _hit(table, chance)


def payoff(table: Table) -> float:
    if has_natural(table):
        return 0.0 if table.dealer_natural else NATURAL_PAYS
    paid = 0.0
    for hand in range(table.hands):
        total = total_of(table, hand)[0]
        beaten = 0 if table.dealer > _BEST else table.dealer
        paid += table.bet[hand] * (-1 if total > _BEST else np.sign(total - beaten))
    return paid


def _hit(table: Table, chance: Chance) -> None:
    table.card[table.hand, table.size[table.hand]] = next_card(table, chance)
    table.size[table.hand] += 1


def _stands_by_itself(table: Table) -> bool:
    split_aces = table.hands > 1 and table.card[0, 0] == ACE
    return split_aces or total_of(table, table.hand)[0] >= _BEST


def observe(table: Table, seat: int, obs: np.ndarray) -> None:
    if table.player == OVER:
        return
    cards, (total, soft) = table.card[table.hand], total_of(table, table.hand)
    obs[TOTAL + total - _LOWEST] = obs[UP_CARD + table.up - ACE] = 1
    obs[SOFT] = soft
    obs[TWO_CARDS] = table.size[table.hand] == 2
    obs[PAIR] = table.size[table.hand] == 2 and cards[0] == cards[1]
    obs[SETTLED] = table.dealer_natural
    for waiting in range(table.hands - table.hand - 1):
        obs[WAITING + waiting] = 1
    for hand in range(table.hand):  # the bets on 16 or less, on each of 17 to 21, and on a bust
        obs[PLAYED + min(max(total_of(table, hand)[0] - 16, 0), 6)] += table.bet[hand]


def rule(blank: Table, obs: np.ndarray, legal: np.ndarray, weights: np.ndarray) -> None:
    """Basic strategy, by the total."""
    total, soft = _LOWEST + int(obs[TOTAL:SOFT].argmax()), obs[SOFT] > 0
    up = ACE + int(obs[UP_CARD:SETTLED].argmax())
    up += TEN * (up == ACE)
    if legal[SPLIT] and _splits(blank, ACE if soft else total // 2, up):
        weights[SPLIT] = 1
    elif blank.decks == 1 and obs[PAIR] and (total, up) == (14, TEN):
        weights[STAND] = 1  # too few sevens are left
    elif legal[DOUBLE] and _doubles(blank, total, soft, up):
        weights[DOUBLE] = 1
    else:
        weights[HIT if legal[HIT] and _hits(blank, total, soft, up) else STAND] = 1


def _splits(blank: Table, card: int, up: int) -> bool:
    doubles, few, one = blank.double_after_split > 0, blank.decks <= 2, blank.decks == 1
    if card in (2, 3):
        return (
            (2 if doubles else 4 - (one and card == 2)) <= up <= 7 + (one and doubles and card == 3)
        )
    if card == 4:
        return doubles and 5 - one <= up <= 6
    if card in (6, 7):
        return 3 - (doubles or few or card == 7) <= up <= card + (few and doubles)
    if card == 9:
        return (up <= 9 and up != 7) or (up == 11 and one and doubles and blank.hits_soft_17 > 0)
    return card in (ACE, 8)


def _doubles(blank: Table, total: int, soft: bool, up: int) -> bool:
    hits_17, few, one = blank.hits_soft_17 > 0, blank.decks <= 2, blank.decks == 1
    if not soft:
        if total in (10, 11):
            return up < total or (total == 11 and (hits_17 or few))
        return (total == 9 and 3 - few <= up <= 6) or (total == 8 and one and 5 <= up <= 6)
    if total in (13, 14):
        return 5 - (one or (few and hits_17 and total == 14)) <= up <= 6
    if total in (17, 18):
        return 3 - (one if total == 17 else hits_17 and not one) <= up <= 6
    return (total in (15, 16) and 4 <= up <= 6) or (total == 19 and up == 6 and (hits_17 or one))


def _hits(blank: Table, total: int, soft: bool, up: int) -> bool:
    if soft:
        stands_to_ace = up == 11 and blank.decks == 1 and not blank.hits_soft_17
        return total < 18 or (total == 18 and up >= 9 and not stands_to_ace)
    return total < 12 or (total == 12 and up < 4) or (total < 17 and up > 6)


def view(table: Table, seat: int) -> dict[str, Any]:
    hands = range(table.hands)
    total, soft = total_of(table, min(table.hand, hands[-1]))
    seen = {
        "hands": [[NAMES[card] for card in table.card[hand, : table.size[hand]]] for hand in hands],
        "bets": table.bet[hands].tolist(),
        "playing": int(table.hand),
        "total": int(total),
        "soft": bool(soft),
        "dealer": NAMES[table.up],
        "dealer_has_natural": bool(table.dealer_natural),
    }
    if table.player == OVER:
        draws = not has_natural(table) and any(total_of(table, hand)[0] <= _BEST for hand in hands)
        seen["shown"] = [NAMES[card] for card in table.dealer_card[: None if draws else 1] if card]
    return seen


def blackjack(
    decks: Annotated[int, Field(ge=1, le=8, description="In the shoe, from 1 to 8.")] = 6,
    hit_soft_17: Annotated[StrictBool, Field(description="The dealer hits a soft 17.")] = False,
    double_after_split: Annotated[StrictBool, Field(description="A split hand may double.")] = True,
) -> CompiledGame:
    """Blackjack against the dealer, with doubles, splits and naturals that pay 3 to 2."""
    spec = GameSpec(
        name="blackjack",
        seats=1,
        actions=ACTIONS,
        obs_shape=(LENGTH,),
        payoff_range=(-2 * MAX_HANDS, 2 * MAX_HANDS),
        payoff_unit="bets",
        open_moves=True,
        zero_sum=False,
        **presets.blackjack(),
    )
    start = {
        "decks": decks,
        "hits_soft_17": hit_soft_17,
        "double_after_split": double_after_split,
        "left": 52 * decks,
        "shoe": decks * np.array([0, *[4] * 9, 16]),
    }
    return CompiledGame(
        spec,
        LAYOUT,
        deal=deal,
        act=act,
        observe=observe,
        legal=legal,
        resample=resample,
        start=start,
        bots={"rule": rule},
        view=view,
        has_tree=False,
        hooks=GameHooks(ui="arena.play.ui.blackjack:BlackjackUI"),
    )
