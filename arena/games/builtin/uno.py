"""UNO with the classic deck of 108 cards, for 2 to 10 seats. A game is one hand.

A card is `colour * 13 + face`, or `WILD` or `WILD_FOUR`. The first 61 actions are RLCard's.
"""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from arena.core.spec import GameSpec
from arena.core.step import OVER
from arena.games.engines.compiled.cards import shuffle
from arena.games.engines.compiled.chance import Chance, draw
from arena.games.engines.compiled.game import CompiledGame
from arena.games.engines.compiled.rules import Table
from arena.games.game import GameHooks
from arena.games.presets import builtin as presets

COLOURS = ("red", "green", "blue", "yellow")
FACES = (*"0123456789", "skip", "reverse", "draw two", "wild", "wild draw four")
SKIP, REVERSE, DRAW_TWO, PLAIN_WILD, DRAW_FOUR = range(10, 15)
CARD_NAMES = (*(f"{colour} {face}" for colour in COLOURS for face in FACES[:13]), *FACES[13:])
WILD, WILD_FOUR, KINDS = 52, 53, 54
ACTIONS = (
    *(
        f"{c} {face}" if at < 13 else f"{face} {c}"
        for c in COLOURS
        for at, face in enumerate(FACES)
    ),
    *("draw", "pass", *(f"name {colour}" for colour in COLOURS)),
)
DRAW, PASS, NAME = 60, 61, 62
COPIES = np.array([*[1, *[2] * 12] * 4, 4, 4])
DECK = np.repeat(np.arange(KINDS), COPIES).astype(np.int8)
CARD_OF = np.array([c * 13 + at if at < 13 else at + 39 for c in range(4) for at in range(15)])
"""By action."""
DEALT, NONE = 7, -1
_SIZES = 10  # a hand's size is shown up to this
# Where each part of an observation starts.
_DISCARDS, _COLOUR = KINDS, 2 * KINDS
_FACE = _COLOUR + len(COLOURS)
_DREW, _SEATS = _FACE + len(FACES), _FACE + len(FACES) + 1
_A_SEAT = _SIZES + len(COLOURS)


def layout(seats: int) -> np.dtype:
    return np.dtype(
        [
            ("player", np.int8),
            ("direction", np.int8),
            ("top", np.int8),
            ("colour", np.int8),  # NONE until a wild that was turned up has one
            ("drawn", np.int8),  # a card that was just drawn and may be played, or NONE
            ("stock", np.int8),  # the cards that are left in the pile
            ("size", np.int8, seats),
            ("lacked", np.int8, seats),  # the colour at which each seat last drew, or NONE
            ("hand", np.uint8, (seats, KINDS)),
            ("discards", np.uint8, KINDS),  # with the top card
            ("pile", np.int8, len(DECK)),
        ]
    )


def deal(table: Table, chance: Chance) -> None:
    """The last seat deals, and the card that is turned up acts as if that seat had played it."""
    for at in range(len(DECK)):
        table.pile[at] = DECK[at]
    table.stock = len(DECK)
    shuffle(chance, table.pile, table.stock)
    for seat in range(len(table.size)):
        take(table, seat, DEALT, chance)
    while table.pile[table.stock - 1] == WILD_FOUR:
        other = draw(chance, table.stock)
        table.pile[table.stock - 1], table.pile[other] = table.pile[other], WILD_FOUR
    table.stock -= 1
    card = table.pile[table.stock]
    table.player = len(table.size) - 1
    lay(table, card, NONE if card == WILD else card // 13, chance)
    if face_of(card) == REVERSE:
        table.player = len(table.size) - 1


def resample(table: Table, seat: int, chance: Chance) -> None:
    """All unseen cards go back to the pile, and the other seats take as many as they held."""
    table.pile[:], table.stock = 0, 0
    for card in range(KINDS):
        for _ in range(COPIES[card] - np.int64(table.hand[seat, card] + table.discards[card])):
            table.pile[table.stock] = card
            table.stock += 1
    shuffle(chance, table.pile, table.stock)
    for other in range(len(table.size)):
        if other != seat:
            held = table.size[other]
            table.hand[other, :], table.size[other] = 0, 0
            take(table, other, held, chance)


def face_of(card: int) -> int:
    return card % 13 if card < WILD else card - WILD + PLAIN_WILD


def after(table: Table, seat: int) -> int:
    seat += table.direction
    return 0 if seat == len(table.size) else len(table.size) - 1 if seat < 0 else seat


def take(table: Table, seat: int, cards: int, chance: Chance) -> int:
    """Gives the last card drawn; or NONE, if all but the top card are in hands."""
    card = NONE
    for _ in range(cards):
        if not table.stock:
            reshuffle(table, chance)
        if not table.stock:
            return NONE
        table.stock -= 1
        card = table.pile[table.stock]
        table.hand[seat, card] += 1
        table.size[seat] += 1
    return card


def reshuffle(table: Table, chance: Chance) -> None:
    for card in range(KINDS):
        while table.discards[card] > (card == table.top):
            table.discards[card] -= 1
            table.pile[table.stock] = card
            table.stock += 1
    shuffle(chance, table.pile, table.stock)


def lay(table: Table, card: int, colour: int, chance: Chance) -> None:
    face = face_of(card)
    table.top, table.colour = card, colour
    table.discards[card] += 1
    if face == REVERSE:
        table.direction = -table.direction
    table.player = after(table, table.player)
    if face in (DRAW_TWO, DRAW_FOUR):
        take(table, table.player, 2 if face == DRAW_TWO else 4, chance)
    if face in (SKIP, DRAW_TWO, DRAW_FOUR) or (face == REVERSE and len(table.size) == 2):
        table.player = after(table, table.player)


def legal(table: Table, mask: np.ndarray) -> None:
    if table.colour == NONE:
        for colour in range(len(COLOURS)):
            mask[NAME + colour] = True
        return
    seat, face, follows = table.player, face_of(table.top), False
    for each in range(13):
        held = table.hand[seat, table.colour * 13 + each] > 0
        mask[table.colour * 15 + each], follows = held, follows | held
    for colour in range(len(COLOURS)):
        if face < PLAIN_WILD:
            mask[colour * 15 + face] = table.hand[seat, colour * 13 + face] > 0
        mask[colour * 15 + PLAIN_WILD] = table.hand[seat, WILD] > 0
        mask[colour * 15 + DRAW_FOUR] = (table.hand[seat, WILD_FOUR] > 0) & (not follows)
    if table.drawn != NONE:
        for action in range(DRAW):
            mask[action] &= CARD_OF[action] == table.drawn
    mask[DRAW if table.drawn == NONE else PASS] = True


def act(table: Table, action: int, chance: Chance, rewards: np.ndarray) -> None:
    seat, table.drawn = table.player, NONE
    if action >= NAME:
        table.colour = action - NAME
    elif action == PASS:
        table.player = after(table, seat)
    elif action == DRAW:
        table.lacked[seat] = table.colour
        card = take(table, seat, 1, chance)
        if card != NONE and fits(table, card):
            table.drawn = card
        else:
            table.player = after(table, seat)
    else:
        table.hand[seat, CARD_OF[action]] -= 1
        table.size[seat] -= 1
        lay(table, CARD_OF[action], action // 15, chance)
        if not table.size[seat]:
            for other in range(len(rewards)):
                rewards[other] = 1 if other == seat else -1 / (len(rewards) - 1)
            table.player = OVER


def fits(table: Table, card: int) -> bool:
    if card == WILD_FOUR:
        return not table.hand[table.player, table.colour * 13 : table.colour * 13 + 13].any()
    return card == WILD or card // 13 == table.colour or face_of(card) == face_of(table.top)


def observe(table: Table, seat: int, obs: np.ndarray) -> None:
    for card in range(KINDS):
        obs[card] = table.hand[seat, card]
    for card in range(KINDS):
        obs[_DISCARDS + card] = table.discards[card]
    if table.colour != NONE:
        obs[_COLOUR + table.colour] = 1
    obs[_FACE + face_of(table.top)] = 1
    obs[_DREW] = table.drawn != NONE and seat == table.player
    for step in range(len(table.size)):
        start = _SEATS + step * _A_SEAT
        obs[start + max(min(table.size[seat], _SIZES) - 1, 0)] = 1
        if table.lacked[seat] != NONE:
            obs[start + _SIZES + table.lacked[seat]] = 1
        seat = after(table, seat)


def rule(blank: Table, obs: np.ndarray, legal: np.ndarray, weights: np.ndarray) -> None:
    """Always play, a wild last; make the next seat draw or wait; keep to the longest colour."""
    best, most = DRAW, -np.inf
    for action in range(len(legal)):
        if legal[action]:
            colour, face = divmod(action, 15) if action < DRAW else (max(action - NAME, 0), 0)
            score = obs[13 * colour : 13 * colour + 13].sum() + 0.0
            score += 0.5 * (face >= SKIP) - 50 * (face >= PLAIN_WILD) - 99 * (DRAW <= action < NAME)
            if score > most:
                best, most = action, score
    weights[best] = 1


def view(table: Table, seat: int) -> dict[str, Any]:
    def named(counts: np.ndarray) -> list[str]:
        return [CARD_NAMES[card] for card in np.repeat(np.arange(KINDS), counts)]

    def colour(number: int) -> str | None:
        return None if number == NONE else COLOURS[number]

    seen = {
        "seat": seat,
        "hand": named(table.hand[seat]),
        "top": CARD_NAMES[table.top],
        "colour": colour(table.colour),
        "direction": int(table.direction),
        "cards_left": table.size.tolist(),
        "pile": int(table.stock),
        "discards": named(table.discards),
        "drew_at": list(map(colour, table.lacked)),
        "drawn": CARD_NAMES[table.drawn] if table.drawn != NONE and seat == table.player else None,
    }
    if table.player == OVER:
        seen["shown"] = list(map(named, table.hand))
    return seen


def uno(
    players: Annotated[int, Field(ge=2, le=10, description="Seats, from 2 to 10.")] = 2,
    max_moves: Annotated[
        int, Field(ge=1, le=10**6, description="A longer game is cut off, and pays nothing.")
    ] = 2000,
) -> CompiledGame:
    """UNO: match the colour or the face, and be the first with no cards."""
    spec = GameSpec(
        name=f"uno(max_moves={max_moves},players={players})",
        seats=players,
        actions=ACTIONS,
        obs_shape=(_SEATS + players * _A_SEAT,),
        observation="the hand, the discards, and each seat's number of cards",
        obs_shows_seat=False,
        seats_alike=True,
        payoff_range=(-1 / (players - 1), 1),
        payoff_unit="wins",
        open_moves=True,
        **presets.uno(),
    )
    return CompiledGame(
        spec,
        layout(players),
        deal=deal,
        act=act,
        observe=observe,
        legal=legal,
        resample=resample,
        start={"direction": 1, "drawn": NONE, "lacked": NONE},
        bots={"rule": rule},
        view=view,
        move_limit=max_moves,
        has_tree=False,
        hooks=GameHooks(ui="arena.play.ui.uno:UnoUI"),
    )
