"""The rules of one hand, which seat 0 begins."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field, StrictBool

from arena.core.literals import format_name
from arena.core.spec import GameSpec
from arena.core.step import OVER
from arena.games.builtin.bitboards import count_cells, lowest_cell
from arena.games.builtin.gin_rummy.bot import rule
from arena.games.builtin.gin_rummy.history import deal, resample, retrace
from arena.games.builtin.gin_rummy.melds import (
    CARDS,
    DECK,
    MELDS,
    NONE,
    VALUES,
    arrange,
    deadwood,
    deadwood_after_discard,
    lay_offs,
    named,
    points,
)
from arena.games.builtin.gin_rummy.observation import WIDTH, about_moves, observe
from arena.games.builtin.gin_rummy.table import (
    ACTIONS,
    DEFENDING,
    DISCARD,
    DRAW,
    DRAW_STOCK,
    DRAW_UPCARD,
    HELD,
    KNOCK,
    KNOCKING,
    LAYING_OFF,
    MELD,
    MELDING,
    MOST_MELDS,
    MOST_UPCARDS,
    OFFER,
    PASS,
    PHASES,
    SEATS,
    TABLE,
    WALL,
    WALL_CARDS,
)
from arena.games.engines.compiled.chance import Chance
from arena.games.engines.compiled.game import CompiledGame
from arena.games.engines.compiled.rules import Table
from arena.games.game import GameHooks
from arena.games.presets import builtin as presets


def legal(table: Table, mask: np.ndarray) -> None:
    hand, phase = table.hand[table.player], table.phase
    if phase == OFFER:
        mask[DRAW_STOCK] = table.moves == SEATS
        mask[DRAW_UPCARD] = mask[PASS] = table.moves < SEATS
    elif phase == DRAW:
        mask[DRAW_UPCARD] = mask[DRAW_STOCK] = True
    elif phase == WALL:
        mask[PASS], mask[KNOCK] = True, _may_knock(table, hand | 1 << np.int64(table.upcard))
    elif phase in (MELDING, DEFENDING):
        limit = table.limit if phase == MELDING else points(hand)
        for meld in range(len(MELDS)):
            fits = MELDS[meld] & hand == MELDS[meld]
            mask[MELD + meld] = fits and deadwood(hand ^ MELDS[meld]) <= limit
        mask[PASS] = points(hand) <= limit
    else:
        mask[PASS], mask[KNOCK] = phase == LAYING_OFF, phase == DISCARD and _may_knock(table, hand)
        cards = hand
        if phase == LAYING_OFF:
            cards &= lay_offs(table.melds[table.knocker], table.laid_off, table.strict)
        elif phase == DISCARD and table.strict and table.taken != NONE:
            cards ^= 1 << np.int64(table.taken)
        while cards:
            is_short = phase == KNOCKING and deadwood(hand ^ cards & -cards) > table.limit
            mask[lowest_cell(cards)], cards = not is_short, cards & cards - 1


def _may_knock(table: Table, hand: int) -> bool:
    """OpenSpiel melds all eleven cards and then discards the highest, which can miss a knock."""
    if deadwood(hand) > table.limit + VALUES[-1]:
        return False
    if table.strict:
        return deadwood_after_discard(hand) <= table.limit
    left, highest = arrange(hand, np.zeros(MOST_MELDS, np.int64)), 0
    for card in range(CARDS):
        highest = max(highest, VALUES[card] * (left >> card & 1))
    return points(left) - highest <= table.limit


def act(table: Table, action: int, chance: Chance, rewards: np.ndarray) -> None:
    seat = table.player
    table.history[table.moves], table.movers[table.moves] = action, seat
    table.moves += 1
    if action == DRAW_UPCARD:
        table.upcards += table.phase == DRAW
        if table.upcards == MOST_UPCARDS:
            table.player = OVER
        else:
            _take_upcard(table)
    elif action == DRAW_STOCK:
        table.buried |= 1 << np.int64(table.upcard)
        table.declined[seat] |= 1 << np.int64(table.upcard)
        table.hand[seat] |= 1 << np.int64(table.deck[table.dealt])
        table.dealt += 1
        table.upcard, table.taken, table.phase = NONE, NONE, DISCARD
    elif action == KNOCK:
        if table.phase == WALL:
            _take_upcard(table)
        table.knocker, table.phase = seat, KNOCKING
    elif action == PASS:
        _pass(table, rewards)
    else:
        _lay(table, action)


def _take_upcard(table: Table) -> None:
    table.hand[table.player] |= 1 << np.int64(table.upcard)
    table.known[table.player] |= 1 << np.int64(table.upcard)
    table.taken, table.upcard, table.phase = table.upcard, NONE, DISCARD


def _lay(table: Table, action: int) -> None:
    """A discard, a meld or a lay-off."""
    seat, cards = table.player, MELDS[action - MELD] if action >= MELD else 1 << action
    table.hand[seat] &= ~cards
    table.known[seat] &= ~cards
    if action >= MELD:
        at = 0
        while table.melds[seat, at] != NONE:
            at += 1
        table.melds[seat, at] = action - MELD
    elif table.phase == LAYING_OFF:
        table.laid_off |= cards
    elif table.phase == KNOCKING:
        table.buried |= cards
        table.phase = MELDING
    else:
        table.thrown[seat] |= cards
        is_stalled = table.returned and action == table.taken  # both seats have given it back
        table.upcard, table.returned = action, action == table.taken
        table.phase = WALL if CARDS - table.dealt == WALL_CARDS else DRAW
        table.player = OVER if is_stalled else 1 - seat


def _pass(table: Table, rewards: np.ndarray) -> None:
    seat = table.player
    if table.phase == OFFER:
        table.declined[seat] |= 1 << np.int64(table.upcard)
        table.player = 1 - seat
    elif table.phase == MELDING:  # nothing is laid off on gin
        table.known[seat], table.player = table.hand[seat], 1 - seat
        table.phase = LAYING_OFF if table.hand[seat] else DEFENDING
    elif table.phase == LAYING_OFF:
        table.phase = DEFENDING
    else:
        if table.phase == DEFENDING:
            rewards[table.knocker], rewards[seat] = score(table), -score(table)
        table.player = OVER


def score(table: Table) -> int:
    """The knocker's, once both have laid their melds."""
    own = points(table.hand[table.knocker])
    lead = points(table.hand[1 - table.knocker]) - own
    if not own:
        return lead + table.gin_bonus
    return lead - table.undercut_bonus if lead < 0 or (table.strict and not lead) else lead


def view(table: Table, seat: int) -> dict[str, Any]:
    def arranged(each: int) -> dict[str, Any]:
        """A meld that its seat did not lay is deadwood in the end."""
        hand, melds = int(table.hand[each]), np.full(MOST_MELDS, NONE)
        is_final = is_laid and (table.player == OVER or each == table.knocker)
        left = hand if is_final else arrange(hand, melds)
        return {"melds": spelled(melds), "unmatched": named(left), "deadwood": int(points(left))}

    def spelled(melds: np.ndarray) -> list[list[str]]:
        return [named(MELDS[meld]) for meld in melds if meld != NONE]

    is_laid, discards = table.phase >= LAYING_OFF, table.phase == DISCARD and table.player == seat
    drawn = table.deck[table.dealt - 1] if table.taken == NONE else table.taken
    history = zip(table.movers[: table.moves].tolist(), table.history[: table.moves], strict=True)
    seen = {
        "seat": seat,
        "phase": PHASES[table.phase],
        "hand": named(table.hand[seat]),
        **arranged(seat),
        "drawn": DECK[drawn] if discards else None,
        "after_discard": int(deadwood_after_discard(int(table.hand[seat]))) if discards else None,
        "upcard": None if table.upcard == NONE else DECK[table.upcard],
        "discards": named(table.buried),
        "stock": CARDS - int(table.dealt),
        "cards_left": [count_cells(int(hand)) for hand in table.hand],
        "known": list(map(named, table.known)),
        "knocker": None if table.knocker == NONE else int(table.knocker),
        "laid": list(map(spelled, table.melds)),
        "laid_off": named(table.laid_off),
        "history": [[mover, ACTIONS[action]] for mover, action in history],
        "shown": [
            arranged(each) if table.player == OVER or (table.knocker == each and is_laid) else None
            for each in range(SEATS)
        ],
    }
    if table.player == OVER:
        won = int(score(table)) if is_laid else 0
        seen["scores"] = [max(0, won if each == table.knocker else -won) for each in range(SEATS)]
    return seen


def gin_rummy(
    knock: Annotated[
        int, Field(ge=0, le=10, description="The most deadwood for a knock. 0 allows only gin.")
    ] = 10,
    gin_bonus: Annotated[int, Field(ge=0, le=1000, description="For a knock with none.")] = 25,
    undercut_bonus: Annotated[
        int, Field(ge=0, le=1000, description="For a defender with less than the knocker.")
    ] = 25,
    strict: Annotated[
        StrictBool, Field(description="Keep to the rule books where OpenSpiel does not.")
    ] = False,
) -> CompiledGame:
    """Gin rummy: draw and discard, make sets and runs, and knock with little left over."""
    options = {"gin_bonus": gin_bonus, "strict": strict, "undercut_bonus": undercut_bonus}
    most = HELD * int(VALUES[-1]) + max(gin_bonus, undercut_bonus)
    spec = GameSpec(
        name=format_name("gin-rummy", options | {"knock": knock}),
        seats=SEATS,
        actions=ACTIONS,
        obs_shape=(WIDTH,),
        observation="the hand with its melds and deadwood, the discards, and the cards picked up",
        obs_shows_seat=False,
        seats_alike=True,
        payoff_range=(-most, most),
        open_moves=True,
        **about_moves(),
        **presets.gin_rummy(),
    )
    return CompiledGame(
        spec,
        TABLE,
        deal=deal,
        act=act,
        observe=observe,
        legal=legal,
        resample=resample,
        retrace=retrace,
        start=options | {"limit": knock} | dict.fromkeys(("melds", "taken", "knocker"), NONE),
        bots={"rule": rule},
        view=view,
        has_tree=False,
        hooks=GameHooks(ui="arena.play.ui.gin_rummy:GinRummyUI"),
    )
