"""Writing the hands that a game played as PHH."""

from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TextIO

import numpy as np
import tomli_w
from numpy.typing import ArrayLike

from arena.core.errors import ArenaError, notify
from arena.core.step import OVER
from arena.core.storage.files import PathLike, check_new, replacing, user_path
from arena.games.builtin.holdem import betting
from arena.games.builtin.holdem.cards import NAMES
from arena.games.builtin.holdem.game import Holdem
from arena.games.builtin.holdem.table import FOLDED, board_cards, hole_cards, play
from arena.games.game import Game
from arena.poker.histories.dealer import pokerkit_opener
from arena.poker.histories.phh import MAX_BYTES, USUAL_CAP

MAX_HANDS = 200_000


class HandWriter:
    def __init__(self, game: Holdem, seed: int, file: TextIO) -> None:
        self._game, self._seed, self._file = game, seed, file
        self._written = 0

    def add(
        self,
        deals: np.ndarray,
        players: Sequence[Sequence[str]],
        actions: Sequence[Sequence[int]],
        payoffs: np.ndarray,
    ) -> None:
        """By game: its number, the name in each seat, its actions, and what each seat won."""
        decks = decks_of(self._game, self._seed, deals)
        for played in zip(decks, players, actions, payoffs, strict=True):
            self._written += 1
            self._file.write(in_list(written(self._game, self._written, *played)))


def decks_of(game: Holdem, seed: int, deals: np.ndarray) -> list[list[int]]:
    tables = game.open(len(deals), seed)
    tables.deal(deals)
    return tables.records(np.arange(len(deals)))["deck"].tolist()


def written(
    game: Holdem,
    number: int,
    deck: list[int],
    players: Sequence[str],
    moves: Sequence[int],
    payoffs: ArrayLike,
    hidden: Container[int] = (),
) -> dict[str, Any]:
    """A hand's fields. The cards of the `hidden` seats are written as unknown."""
    stakes = game.stakes
    small, big = stakes["min_bets"]
    limit = {"variant": "FT", "small_bet": small, "big_bet": big, "_raise_cap": stakes["cap"]}
    return (limit if stakes["cap"] else {"variant": "NT", "min_bet": small}) | {
        "ante_trimming_status": not stakes["dead_antes"],
        "antes": stakes["antes"],
        "blinds_or_straddles": stakes["blinds"],
        "starting_stacks": stakes["stacks"],
        "actions": list(_actions(game, deck, moves, hidden)),
        "hand": number,
        "players": list(players),
        "finishing_stacks": (np.asarray(payoffs, int) + stakes["stacks"]).tolist(),
    }


def in_list(hand: dict[str, Any]) -> str:
    """As a part of a .phhs file."""
    return tomli_w.dumps({str(hand["hand"]): hand}, indent=0) + "\n"


def _actions(
    game: Holdem, deck: list[int], moves: Sequence[int], hidden: Container[int]
) -> Iterator[str]:
    table = betting.plain_table(game.start | {"deck": deck})
    for seat in range(table.seats):
        yield f"d dh p{seat + 1} {'????' if seat in hidden else _spelled(hole_cards(table, seat))}"
    betting.post(table)
    dealt = aggressor = 0
    for move in moves if table.player != OVER else ():
        seat, amount = table.player, play(table, move)
        yield f"p{seat + 1} " + {FOLDED: "f", 0: "cc"}.get(amount, f"cbr {amount}")
        aggressor = seat if amount > 0 else aggressor
        if table.player != OVER and dealt < betting.board_size(table):
            yield f"d db {_spelled(board_cards(table)[dealt:])}"
            dealt, aggressor = betting.board_size(table), 0
    if table.live & (table.live - 1):
        for seat in (*range(aggressor, table.seats), *range(aggressor)):
            if table.live >> seat & 1:
                yield f"p{seat + 1} sm {_spelled(hole_cards(table, seat))}"
        for start, end in (0, 3), (3, 4), (4, 5):
            if start >= dealt:
                yield f"d db {_spelled(board_cards(table)[start:end])}"


@contextmanager
def writing_hands(file: PathLike, game: Game, seed: int, count: int) -> Iterator[HandWriter]:
    """The file appears when all of its `count` hands are written."""
    path = user_path(file)
    if not isinstance(game, Holdem):
        raise ArenaError(
            f"Hand histories are for nolimit-holdem and limit-holdem, not {game.spec.name}."
        )
    if path.suffix.lower() != ".phhs" or path.is_dir():
        raise ArenaError(f"Hands go to a file that ends in .phhs, such as hands.phhs, not {path}.")
    if count > MAX_HANDS:
        raise ArenaError(
            f"This tournament plays {count:,} hands, and a file takes {MAX_HANDS:,} at most. "
            "Play fewer games."
        )
    check_new(path)
    if (game.stakes["cap"] or 0) > USUAL_CAP:
        notify(f"Other readers of PHH refuse a round with more than {USUAL_CAP} raises.")
    betting.post(table := betting.plain_table(game.start))
    if pokerkit_opener(table, game.stakes["blinds"]) != table.player:
        notify("With these blinds PokerKit has another seat act first, and cannot read the hands.")
    with replacing(path) as draft, draft.open("w", encoding="utf-8") as text:
        yield HandWriter(game, seed, text)
    if path.stat().st_size > MAX_BYTES:
        notify(f"{path} is over {MAX_BYTES >> 20} MB. Split it before you replay it.")


def _spelled(cards: Sequence[int]) -> str:
    return "".join(NAMES[card] for card in cards)
