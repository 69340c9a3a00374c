"""Policies and bots to and from OpenSpiel."""

import re
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
import pyspiel
from open_spiel.python import policy as their_policy

from arena.agents.asking import from_native
from arena.agents.loading import Entrant, load
from arena.core.errors import ArenaError, whole_number
from arena.core.policy import Policy, Turn
from arena.core.retelling import Decisions, probabilities_in
from arena.core.streams import stream
from arena.games.adapters.openspiel.bots import OpenSpielBot
from arena.games.adapters.openspiel.catalog import TWIN_OPTIONS, TWINS, OpenSpielGame
from arena.games.adapters.openspiel.names import samples_chance
from arena.games.catalog import find_game
from arena.games.game import Game
from arena.games.model import StateTables


def to_openspiel_policy(entrant: Entrant, game: str | Game | None = None) -> "OpenSpielPolicy":
    """An OpenSpiel policy for all seats. Its `game` is OpenSpiel's own object.

    Args:
        entrant: For `kuhn`, `leduc`, `liars-dice` or an `openspiel:` game.
        game: Needed for an entrant that names none, such as `"random"`.

    Example:
        >>> from open_spiel.python.algorithms.exploitability import nash_conv
        >>> policy = arena.to_openspiel_policy("random", "kuhn")
        >>> round(float(nash_conv(policy.game, policy)), 3)
        0.917
    """
    policy = load(entrant, game)
    named = game or policy.game
    if named is None:
        raise ArenaError(f"{policy.name} can play any game. Name one with game=.")
    return OpenSpielPolicy(policy, _openspiel_game(named))


def to_openspiel_bot(
    entrant: Entrant, seat: int, game: str | Game | None = None, *, seed: int = 0
) -> "PolicyBot":
    """A `pyspiel.Bot` that samples its moves from an entrant's probabilities.

    Args:
        entrant: For `kuhn`, `leduc`, `liars-dice` or an `openspiel:` game.
        seat: That it plays.
        game: Needed for an entrant that names none, such as `"random"`.
        seed: Of its choices.

    Example:
        >>> bot = arena.to_openspiel_bot("pretrained", 0, "leduc")
    """
    policy = to_openspiel_policy(entrant, game)
    seat = whole_number("seat", seat, 0, len(policy.player_ids) - 1)
    return PolicyBot(policy, seat, stream(seed, f"openspiel bot {seat}"))


def from_openspiel_bot(bot: Any, game: str | Game, *, name: str | None = None) -> Policy:
    """An entrant from one of OpenSpiel's bots.

    Args:
        bot: A `pyspiel.Bot`, or a list of one a seat. These play at many tables at once, so they
            must keep nothing between moves. Or a function of the seat, which is called for each
            game, and whose bot is informed of every move.
        game: An `openspiel:` game.
        name: What tournaments call it.

    Example:
        >>> import pyspiel
        >>> bots = [pyspiel.make_uniform_random_bot(seat, 0) for seat in range(2)]
        >>> entrant = arena.from_openspiel_bot(bots, "openspiel:tic_tac_toe")
    """
    found = find_game(game)
    if not isinstance(found, OpenSpielGame):
        raise ArenaError(
            f"An OpenSpiel bot plays OpenSpiel's games, like openspiel:hex, not {found.spec.name}."
        )
    spec = found.spec
    if callable(bot):
        if samples_chance(found.rules.game.get_type()):
            raise ArenaError(
                f"{spec.name} samples its own chance, so its moves cannot be retold to a bot. Pass "
                "a bot that keeps nothing between moves, or a list with one for each seat."
            )
        return OpenSpielBot(name or getattr(bot, "__name__", "bot"), spec, bot, informed=True)
    bots = list(bot) if isinstance(bot, Sequence) else [bot] * spec.seats
    if len(bots) != spec.seats or not all(hasattr(each, "step") for each in bots):
        raise ArenaError(
            f"{spec.name} needs a pyspiel.Bot, a list of {spec.seats} of them, or a function that "
            "makes one for a seat."
        )
    for seat, each in enumerate(bots):
        if hasattr(each, "player_id") and each.player_id() != seat:
            raise ArenaError(
                f"The bot for seat {seat} plays seat {each.player_id()} only. Pass a list with a "
                "bot for each seat, or a function of the seat."
            )
    return OpenSpielBot(name or type(bots[0]).__name__, spec, bots.__getitem__, informed=False)


class OpenSpielPolicy(their_policy.Policy):
    """The `open_spiel.python.policy.Policy` that `arena.to_openspiel_policy` gives."""

    def __init__(self, policy: Policy, game: OpenSpielGame) -> None:
        super().__init__(game.rules.game, list(range(game.spec.seats)))
        self._policy, self._spec, self._observer = policy, game.spec, game.rules.observer()
        self._model = game.model() if policy.searches and not policy.reads_native else None

    def action_probabilities(
        self, state: Any, player_id: int | None = None, rng: np.random.Generator | None = None
    ) -> dict[int, float]:
        """An entrant that searches gives all to its move. It draws from `rng`, or always alike."""
        seat = state.current_player() if player_id is None else player_id
        if seat < 0:
            raise ArenaError("No one seat is to act in this state. Pass player_id.")
        theirs = state.get_game()
        if (theirs.get_type().short_name, theirs.num_players(), theirs.num_distinct_actions()) != (
            self.game.get_type().short_name,
            self._spec.seats,
            len(self._spec.actions),
        ):
            raise ArenaError(f"This policy plays {self._spec.name}, and the state is of {theirs}.")
        actions = state.legal_actions(seat)
        if not actions:
            return {}
        if self._model:
            turn = StateTables(self._model, np.fromiter([state], object)).turn()
            moves = self._policy.actor(1, self._spec.seats).act(turn, rng or stream(0, "search"))
            return {action: float(action == moves.action[0]) for action in actions}
        if self._policy.reads_native:
            return self._from_history(state, seat, rng or stream(0, "search"))
        earlier = self._earlier_decisions(state, seat) if self._policy.has_memory else []
        obs, legal, made = zip(*earlier, (*self._situation(state, seat), -1), strict=True)
        line = Decisions.in_line(obs, legal, seat, made[:-1])
        chances = probabilities_in(self._policy, self._spec, line)[-1, actions].astype(float)
        return dict(zip(actions, (chances / chances.sum()).tolist(), strict=True))

    def _from_history(self, state: Any, seat: int, rng: np.random.Generator) -> dict[int, float]:
        tables: Any = SimpleNamespace(spec=self._spec, native=lambda _: [state])
        (obs, legal), row = self._situation(state, seat), np.zeros(1, np.int64)
        turn = Turn(tables, obs[None], legal[None], row + seat, row, row, row == 0)
        chances = from_native(self._policy, turn, rng)[legal]
        return dict(zip(state.legal_actions(seat), (chances / chances.sum()).tolist(), strict=True))

    def _situation(self, state: Any, seat: int) -> tuple[np.ndarray, np.ndarray]:
        self._observer.set_from(state, seat)
        legal = np.zeros(len(self._spec.actions), bool)
        legal[state.legal_actions(seat)] = True
        return np.array(self._observer.tensor).reshape(self._spec.obs_shape), legal

    def _earlier_decisions(self, state: Any, seat: int) -> list[tuple[np.ndarray, np.ndarray, int]]:
        """The seat's situations and moves, from a replay of the state's history."""
        if samples_chance(self.game.get_type()):
            raise ArenaError(
                f"{self._spec.name} samples its own chance, so its moves cannot be retold to "
                f"{self._policy.name}, which has memory."
            )
        replayed, history, decisions = state.get_game().new_initial_state(), state.history(), []
        while (at := len(replayed.history())) < len(history):
            together = replayed.is_simultaneous_node()
            if (together or replayed.current_player() == seat) and replayed.legal_actions(seat):
                decisions.append((*self._situation(replayed, seat), history[at + seat * together]))
            if together:
                replayed.apply_actions(history[at : at + self._spec.seats])
            else:
                replayed.apply_action(history[at])
        return decisions


class PolicyBot(pyspiel.Bot):
    """The `pyspiel.Bot` that `arena.to_openspiel_bot` gives."""

    def __init__(self, policy: OpenSpielPolicy, seat: int, rng: np.random.Generator) -> None:
        super().__init__()
        self._policy, self._seat, self._rng = policy, seat, rng

    def player_id(self) -> int:
        return self._seat

    def restart_at(self, state: Any) -> None:
        pass

    def provides_policy(self) -> bool:
        return True

    def get_policy(self, state: Any) -> list[tuple[int, float]]:
        return list(self._policy.action_probabilities(state, self._seat, self._rng).items())

    def step_with_policy(self, state: Any) -> tuple[list[tuple[int, float]], int]:
        chances = self.get_policy(state)
        if not chances:
            return chances, pyspiel.INVALID_ACTION
        actions, weights = zip(*chances, strict=True)
        return chances, int(self._rng.choice(actions, p=weights))

    def step(self, state: Any) -> int:
        return self.step_with_policy(state)[1]


def _openspiel_game(game: str | Game) -> OpenSpielGame:
    """Kuhn, Leduc and liar's dice stand for their twins."""
    name = game if isinstance(game, str) else game.spec.name
    bare, bracket, options = name.partition("(")
    options = re.sub(r"\w+", lambda word: TWIN_OPTIONS.get(word[0], word[0]), options)
    found = find_game(f"openspiel:{TWINS[bare]}{bracket}{options}" if bare in TWINS else game)
    if not isinstance(found, OpenSpielGame):
        raise ArenaError(
            f"Only {', '.join(TWINS)} stand for one of OpenSpiel's games, and {name} does not. "
            "Name an openspiel: game with game=."
        )
    return found
