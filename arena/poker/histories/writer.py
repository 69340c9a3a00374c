"""Writing the hands that a game played as PHH."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

from arena.core.errors import ArenaError, notify
from arena.core.step import OVER
from arena.core.storage.files import MAX_LOG_BYTES, PathLike, check_new, replacing, user_path
from arena.games.builtin.holdem import betting
from arena.games.builtin.holdem.cards import NAMES
from arena.games.builtin.holdem.game import Holdem
from arena.games.builtin.holdem.table import FOLDED, board_cards, hole_cards, play
from arena.games.game import GameLog, PlayedGame
from arena.poker.histories.dealer import pokerkit_opener
from arena.poker.histories.phh import USUAL_CAP

MAX_HANDS = 200_000


class PHHWriter:
    """Hold'em's `HistoryWriter`: a .phh file has one hand, and a .phhs file a list of them."""

    def __init__(self, game: Holdem, seed: int) -> None:
        self._game, self._seed = game, seed

    def texts(self, games: Mapping[int, PlayedGame], listed: bool) -> Iterator[str]:
        decks = decks_of(self._game, self._seed, np.array([hand.deal for hand in games.values()]))
        for (number, hand), deck in zip(games.items(), decks, strict=True):
            fields = _fields(self._game, number, deck, hand)
            if listed:
                yield tomli_w.dumps({str(number): fields}, indent=0) + "\n"
            else:
                yield tomli_w.dumps(fields)

    def file_name(self, number: int | None) -> str:
        return "hands.phhs" if number is None else f"hand-{number}.phh"

    @contextmanager
    def open(self, file: PathLike, count: int) -> Iterator[GameLog]:
        path, written = user_path(file), 0
        _check_writable(self._game, path, count)

        def add(hands: Iterable[PlayedGame]) -> None:
            nonlocal written
            numbered = dict(enumerate(hands, written + 1))
            text.writelines(self.texts(numbered, listed=True))
            written += len(numbered)

        with replacing(path) as draft, draft.open("w", encoding="utf-8") as text:
            yield add
        if path.stat().st_size > MAX_LOG_BYTES:
            notify(f"{path} is over {MAX_LOG_BYTES // 10**6} MB. Split it before you replay it.")


def decks_of(game: Holdem, seed: int, deals: np.ndarray) -> list[list[int]]:
    tables = game.open(len(deals), seed)
    tables.deal(deals)
    return tables.records(np.arange(len(deals)))["deck"].tolist()


def _fields(game: Holdem, number: int, deck: list[int], hand: PlayedGame) -> dict[str, Any]:
    stakes = game.stakes
    small, big = stakes["min_bets"]
    limit = {"variant": "FT", "small_bet": small, "big_bet": big, "_raise_cap": stakes["cap"]}
    return (limit if stakes["cap"] else {"variant": "NT", "min_bet": small}) | {
        "ante_trimming_status": not stakes["dead_antes"],
        "antes": stakes["antes"],
        "blinds_or_straddles": stakes["blinds"],
        "starting_stacks": stakes["stacks"],
        "actions": list(_actions(game, deck, hand.actions, hand.hidden)),
        "hand": number,
        "players": list(hand.players),
        "finishing_stacks": (np.asarray(hand.payoffs, int) + stakes["stacks"]).tolist(),
    }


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


def _check_writable(game: Holdem, path: Path, count: int) -> None:
    """Refuse a wrong path or too many hands, and warn if other programs cannot read the file."""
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


def _spelled(cards: Sequence[int]) -> str:
    return "".join(NAMES[card] for card in cards)
