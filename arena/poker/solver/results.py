"""What a solution says about one node, in plain values."""

import math
from dataclasses import dataclass

import numpy as np

from arena.core.display import Displayed, Rows
from arena.core.storage.files import PathLike, check_new, user_path, write_text
from arena.core.storage.sheets import sheet
from arena.games.builtin.holdem.cards import NAMES
from arena.poker.ranges import CLASS_NAMES, COMBO_NAMES, COMBOS, without
from arena.poker.solver.position import Position
from arena.poker.solver.sizes import SEATS
from arena.poker.solver.tree import CHANCE

_KEYS = *COMBOS.T[::-1], [not name.endswith("o") for name in CLASS_NAMES], *COMBOS.T[::-1] // 4
_HIGHEST_FIRST = np.lexsort(_KEYS)[::-1]  # AA, AKs, AKo, AQs and so on


@dataclass(frozen=True)
class HandResult:
    """An EV or an equity is None where the hand can meet none of the rival's."""

    kind: str
    """Which of the 169 starting hands it is, such as `AKs`."""
    reach: float
    """Its weight in the range, times its chance of making the moves so far."""
    share: float
    """The chance that the seat holds it here. That also counts the rival's cards."""
    equity: float | None
    ev: float | None
    """In chips: what it takes from the pot, less what it has yet to put in. A fold has 0."""
    strategy: dict[str, float]
    """By move, if its seat is to act."""
    action_ev: dict[str, float | None]


@dataclass(frozen=True, repr=False)
class NodeResult(Displayed):
    """Each list has the seat out of position, and then the other."""

    line: list[str]
    """The moves and cards that lead here."""
    chance: float
    """That the solution makes these moves, if these cards come."""
    board: list[str]
    pot: float
    stacks: list[float]
    seat: str | None
    """`oop` or `ip`. None where a card is due, or the hand is over."""
    strategy: dict[str, float]
    """By move: how often the whole range makes it."""
    cards: list[str]
    """Those that can come, if one is due."""
    ev: list[float | None]
    equity: list[float | None]
    oop: dict[str, HandResult]
    """By combination, such as `AsKh`: all of the range that the board leaves."""
    ip: dict[str, HandResult]

    def to_csv(self, file: PathLike) -> None:
        """Write a row for each hand of both seats.

        Args:
            file: A new one.

        Example:
            >>> spot = {"board": "Ks9h4c2d3s", "pot": 60, "stack": 90, "oop": "AA,88", "ip": "KQs"}
            >>> arena.solve(spot, progress=False).node.to_csv("river.csv")
        """
        check_new(path := user_path(file))
        write_text(path, self.as_csv())

    def as_csv(self) -> str:
        """A row for each hand of both seats."""
        rows = [
            {"seat": seat, "hand": name, **vars(hand), **hand.strategy}
            | {f"ev {move}": ev for move, ev in hand.action_ev.items()}
            for seat in SEATS
            for name, hand in getattr(self, seat).items()
        ]
        columns = ["seat", "hand", "kind", "reach", "share", "equity", "ev", *self.strategy]
        return sheet(columns + [f"ev {move}" for move in self.strategy], rows)

    def _headline(self) -> str:
        chances = ", ".join(f"{move} {chance:.0%}" for move, chance in self.strategy.items())
        return f"{', '.join(self.line) or 'the start'}; {self.seat or 'nobody'} to act: {chances}"

    def _rows(self) -> Rows:
        hands = getattr(self, self.seat or SEATS[0])
        return [{"hand": name} | vars(hand) | hand.strategy for name, hand in hands.items()]


def node_result(position: Position) -> NodeResult:
    node, shares = position.node, position.shares
    moves = [child.label for child in node.children] if node.decides else []
    evs, equities = ([each(seat) for seat in range(2)] for each in (position.ev, position.equity))
    frequencies = (position.strategy @ shares[node.kind]).tolist() if moves else []
    return NodeResult(
        list(position.line),
        position.chance,
        [NAMES[card] for card in position.cards],
        position.pot,
        position.stacks,
        SEATS[node.kind] if moves else None,
        dict(zip(moves, frequencies, strict=True)),
        [NAMES[card] for card in range(52) if node.kind == CHANCE and card not in position.cards],
        _means(evs, shares),
        _means(equities, shares),
        *(_hands(position, seat, equities[seat], evs[seat]) for seat in range(2)),
    )


def _hands(
    position: Position, seat: int, equities: np.ndarray, evs: np.ndarray
) -> dict[str, HandResult]:
    node, held = position.node, without(position.game.weights[seat], position.cards) > 0
    moves = [child.label for child in node.children] if node.kind == seat else []
    by_move = (position.strategy, position.action_evs()) if moves else np.zeros((2, 0, len(held)))
    by_hand = np.array([position.reach[seat], position.shares[seat], equities, evs])
    hands = {}
    for combo in _HIGHEST_FIRST[held[_HIGHEST_FIRST]]:
        reach, share, equity, ev = _plain(by_hand[:, combo])
        chances, values = (
            dict(zip(moves, _plain(each[:, combo]), strict=True)) for each in by_move
        )
        result = HandResult(CLASS_NAMES[combo], reach, share, equity, ev, chances, values)
        hands[COMBO_NAMES[combo]] = result
    return hands


def _means(values: list[np.ndarray], shares: np.ndarray) -> list[float | None]:
    pairs = zip(values, shares, strict=True)
    return [float(np.nan_to_num(own) @ share) if share.any() else None for own, share in pairs]


def _plain(numbers: np.ndarray) -> list:
    return [None if math.isnan(number) else number for number in numbers.tolist()]
