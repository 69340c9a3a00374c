"""What an agent would do."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np

from arena.agents.asking import from_native, in_last_decision, needs_earlier_decisions
from arena.agents.loading import Entrant, as_trained, load_quickly
from arena.core.display import Displayed, Rows
from arena.core.errors import ArenaError, whole_number
from arena.core.policy import LayoutAdapter, Policy
from arena.core.spec import GameSpec
from arena.core.streams import MAX_SEED, stream
from arena.games.game import Game
from arena.games.twins import twin_of
from arena.play.choices import Choice, as_choices
from arena.play.moves import tidied
from arena.play.table import DecisionPoint, PlayTable, as_line, own_decisions
from arena.play.ui import ui_of
from arena.play.ui.base import GameUI, SituationText

MAX_LENGTH = 10_000
"""Of each part of a situation, in characters."""


@dataclass(frozen=True, repr=False)
class Advice(Displayed):
    """What `arena.ask` and a table's `ask` give."""

    game: str
    entrant: str
    seat: int
    probabilities: dict[str, float]
    """By the name of each legal action."""
    moves: list[Choice]
    situation: list[str]
    """As that seat sees it, in lines of text."""
    equity: float | None = None
    """In hold'em: the hand's share of the pot against a random hand for each rival who is left."""

    def _headline(self) -> str:
        likeliest = sorted(self.moves, key=lambda move: -move.probability)
        chances = ", ".join(f"{move.name} {move.probability:.0%}" for move in likeliest)
        return f"{self.entrant} in seat {self.seat}: {chances}"

    def _rows(self) -> Rows:
        return self.moves


def ask(
    game: str | Game,
    entrant: Entrant,
    hand: Any = "",
    board: Any = "",
    history: Any = "",
    *,
    seed: int = 0,
) -> Advice:
    """How an entrant plays the seat that is to act in a situation. Each part is text, or a list.

    Args:
        game: A name or a game object.
        entrant: A policy, a run folder, an agent file, or a name such as `"pretrained"`.
        hand: The cards of the seat to act.
        board: The open cards.
        history: The moves so far, with commas between them.
        seed: For an entrant that searches.

    Example:
        >>> advice = arena.ask("leduc", "pretrained", hand="K", history="bet")
        >>> advice.probabilities["fold"] < 0.1
        True
    """
    found = as_trained(game, [entrant])
    ui = ui_of(found)
    told = "\n".join(map(tidied, _text("history", history, "\n").split("\n")))
    parts = ui.separator.split(told) if isinstance(history, str) else told.split("\n")
    said = (tidied(text) for text in parts if text)
    hand = tidied(_text("hand", hand, ui.between_cards))
    board = tidied(_text("board", board, ui.between_cards))
    situation = SituationText(hand, board, tuple(filter(None, said)))
    with closing(PlayTable(found, ui)) as table:
        ui.stage(table, situation)
        return advise(load_quickly(entrant, found), table, ui, seed)


def advise(policy: Policy, table: PlayTable, ui: GameUI, seed: int) -> Advice:
    """On the decision that is to be made."""
    spec, decision = table.spec, table.decision
    moves = choices(policy, table, whole_number("seed", seed, 0, MAX_SEED))
    names = [
        f"Seat {seat}" + " (to act)" * (seat == decision.seat and spec.seats > 1)
        for seat in range(spec.seats)
    ]
    by_name = {move.name: move.probability for move in moves}
    lines = ui.describe(ui.scene({decision.seat: decision.view}), names)
    equity = ui.equity(decision.view)
    return Advice(spec.name, policy.name, decision.seat, by_name, moves, lines, equity)


def choices(policy: Policy, table: PlayTable, seed: int = 0) -> list[Choice]:
    """For the decision that is to be made. The `seed` is for a search."""
    decisions = table.decisions
    if policy.reads_native:
        by_action = from_native(policy, table.turn(afresh=True), stream(seed, "hint"))
        return as_choices(table.spec, decisions[-1], by_action)
    if policy.searches:
        from arena.play.searching import choices_in, searched_choices  # slow to import

        if twin_of(table.spec) and isinstance(policy, LayoutAdapter):  # on arena's own rules
            turn = policy.translated(table.turn(afresh=True))
            return choices_in(policy.policy, turn, decisions[-1:], seed)[0]
        table.keep_state()
        return searched_choices(policy, table.env.model(), decisions[-1:], seed)[0]
    return as_choices(table.spec, decisions[-1], probabilities(policy, table.spec, decisions))


def probabilities(policy: Policy, spec: GameSpec, decisions: Sequence[DecisionPoint]) -> np.ndarray:
    """By action, in the last of a game's decisions."""
    own = own_decisions(decisions) if needs_earlier_decisions(policy) else decisions[-1:]
    made = [each.made.action for each in own[:-1] if each.made]
    return in_last_decision(policy, spec, as_line(own), made)


def _text(part: str, given: Any, separator: str) -> str:
    """From text, a number, or a list of either."""
    items = given if isinstance(given, list | tuple) else [] if given is None else [given]
    if not all(isinstance(item, str | int | np.integer) for item in items):
        raise ArenaError(f"The {part} is text or a list of texts, not {given!r:.60}.")
    text = separator.join(map(str, items))
    if len(text) > MAX_LENGTH:
        raise ArenaError(f"The {part} is longer than the limit of {MAX_LENGTH:,} characters.")
    return text
