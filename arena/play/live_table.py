"""`arena.table`: one game by named moves, for a program of one's own."""

import copy
import secrets
from typing import Any, Self

import numpy as np

from arena.agents.loading import Entrant, load_quickly
from arena.agents.policies.mixture import Mixture
from arena.core.errors import ArenaError, IllegalAction, whole_number
from arena.core.policy import Policy, unwrap_policy
from arena.core.retelling import retell
from arena.core.spec import GameSpec
from arena.core.step import OVER
from arena.core.streams import EVALUATION_DEALS, MAX_SEED, stream
from arena.core.system.threads import torch_threads
from arena.games.catalog import find_game
from arena.games.game import Game
from arena.play.advice import Advice, advise, choices
from arena.play.choices import move_names
from arena.play.moves import Move, in_words
from arena.play.table import PlayTable, as_line, own_decisions
from arena.play.ui import ui_of
from arena.play.ui.base import check_legible

_LONGEST_MOVE = 10_000


def table(game: str | Game, seed: int | None = 0) -> "Table":
    """Deal one game, to be played move by move.

    Args:
        game: A name such as `"leduc"`, or a game object. Its actions must be discrete.
        seed: It fixes the cards, and the moves that `choose` draws. With None, both are new each
            time.

    Example:
        >>> game = arena.table("leduc", seed=0)
        >>> game.legal
        ['call', 'raise']
        >>> while not game.over:
        ...     game.play(game.choose("rule"))
        >>> sum(game.payoffs)
        0.0
    """
    found = find_game(game)
    check_legible(found.spec)
    seed = secrets.randbelow(MAX_SEED) if seed is None else seed
    return Table(found, whole_number("seed", seed, 0, MAX_SEED))


class Table:
    """One game in play, as `arena.table` deals it. You make the moves of all seats.

    Attributes:
        spec: The game's `GameSpec`.
        seed: That of its deal.
    """

    spec: GameSpec

    def __init__(self, game: Game, seed: int) -> None:
        self.spec, self.seed, self._ui = game.spec, seed, ui_of(game)
        self._game, self._table = game, PlayTable(game, self._ui, seed)
        self._table.deal(EVALUATION_DEALS)
        self._loaded: dict[Entrant, Policy] = {}

    @property
    def over(self) -> bool:
        """Whether the game has ended."""
        return self._table.over

    @property
    def player(self) -> int:
        """The seat to act, counted from 0; or `arena.OVER`."""
        return OVER if self.over else self._table.decision.seat

    @property
    def legal(self) -> list[str]:
        """The names of the moves that are open to that seat."""
        return [] if self.over else move_names(self.spec, self._table.decision.moves)

    @property
    def payoffs(self) -> list[float]:
        """What each seat has earned so far."""
        return self._table.payoffs.tolist()

    def play(self, move: str | int) -> None:
        """Make a move for the seat to act. An illegal one raises, and changes nothing.

        Args:
            move: A name from `legal`, or an action's number. A move as a person types it in `arena
                play` works too, such as `"raise to 7"`.

        Example:
            >>> game = arena.table("connect-four")
            >>> game.play("4")
            >>> game.player
            1
        """
        if self.over:
            raise IllegalAction("The game is over, so no move is legal. Deal a new table.")
        self._table.play(self._found(move))

    def view(self, seat: int) -> dict[str, Any]:
        """What a seat may know, in the game's own terms.

        Args:
            seat: Counted from 0.

        Example:
            >>> arena.table("nolimit-holdem").view(0)["stacks"]
            [198, 199]
        """
        return copy.deepcopy(self._table.view(whole_number("seat", seat, 0, self.spec.seats - 1)))

    def describe(self, seat: int) -> str:
        """The same as text for a person.

        Args:
            seat: Counted from 0.

        Example:
            >>> text = arena.table("leduc").describe(0)
        """
        view, seats = self.view(seat), range(self.spec.seats)
        names = ["You" if other == seat else f"Seat {other}" for other in seats]
        return "\n".join(self._ui.describe(self._ui.scene({int(seat): view}), names))

    def ask(self, entrant: Entrant, *, seed: int = 0) -> Advice:
        """How an entrant would play the seat to act. It sees only what that seat has seen.

        Args:
            entrant: A policy, a run folder, an agent file, or a name such as `"pretrained"`.
            seed: For an entrant that searches.

        Example:
            >>> arena.table("leduc").ask("random").probabilities
            {'call': 0.5, 'raise': 0.5}
        """
        return advise(self._policy(entrant), self._table, self._ui, seed)

    def choose(self, entrant: Entrant) -> str:
        """The name of the move that an entrant makes here. It is drawn, but not played.

        Args:
            entrant: A policy, a run folder, an agent file, or a name such as `"pretrained"`.

        Example:
            >>> game = arena.table("leduc")
            >>> game.play(game.choose("pretrained"))
        """
        policy, table = self._policy(entrant), self._table
        rng = stream(self.seed, f"move {len(table.decisions)}")
        is_mixture = isinstance(unwrap_policy(policy), Mixture)
        has_chances = policy.has_plain_actor or policy.searches or policy.reads_native or is_mixture
        if policy.has_levels or not has_chances:
            actor, earlier = policy.actor(1, self.spec.seats), own_decisions(table.decisions)[:-1]
            with torch_threads(1):
                if is_told := bool(earlier and policy.has_memory):
                    retell(actor, self.spec, as_line(earlier), np.array([len(earlier) - 1]))
                action = actor.act(table.turn(afresh=not is_told), rng).action[0]
            return self.legal[table.decision.moves.index(self._found(action))]
        weighed = choices(policy, table, int(rng.integers(MAX_SEED)))
        chances = np.array([each.probability for each in weighed])
        return weighed[rng.choice(len(weighed), p=chances / chances.sum())].name

    def copy(self) -> Self:
        """The same game at another table, with the same hidden cards and the same cards to come.

        Example:
            >>> game = arena.table("connect-four")
            >>> game.copy().play("4")
            >>> game.player
            0
        """
        if not self.spec.replayable:
            raise ArenaError(f"{self.spec.name} draws its own chance, so it cannot be copied.")
        twin = type(self)(self._game, self.seed)
        twin._table.follow(self._table.decisions)
        twin._loaded = self._loaded
        return twin

    __copy__ = copy

    def __deepcopy__(self, memo: object) -> Self:
        return self.copy()

    def close(self) -> None:
        """Free the table. Only another library's game may need that."""
        self._table.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        if self.over:
            return f"<Table of {self.spec.name}: over, with the payoffs {self.payoffs}>"
        return f"<Table of {self.spec.name}: seat {self.player} may play {in_words(self.legal)}>"

    def _policy(self, entrant: Entrant) -> Policy:
        if self.over:
            raise ArenaError("The game is over, so there is no move to ask for.")
        if not isinstance(entrant, str):
            return load_quickly(entrant, self._game)
        if entrant not in self._loaded:
            self._loaded[entrant] = load_quickly(entrant, self._game)
        return self._loaded[entrant]

    def _found(self, move: object) -> Move:
        decision, names = self._table.decision, self.legal
        reason = f"{move!r:.40} is not a move here."
        if isinstance(move, str) and move in names:
            return decision.moves[names.index(move)]
        if isinstance(move, str) and len(move) <= _LONGEST_MOVE and move not in self.spec.actions:
            try:
                return self._ui.read_typed(move, decision)
            except IllegalAction as error:
                reason = str(error).partition(" Choose ")[0]
        elif isinstance(move, int | np.integer) and not isinstance(move, bool):
            for each in decision.moves:
                if each.action == move:
                    return each
        raise IllegalAction(f"{reason} Seat {decision.seat} may play {in_words(names, 60)}.")
