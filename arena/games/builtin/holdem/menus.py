"""A no-limit agent at a table whose menu has more raises than its own. It keeps to its own."""

from dataclasses import replace

import numpy as np

from arena.core.batches import as_batch
from arena.core.errors import notify
from arena.core.policy import Actor, LayoutAdapter, Moves, Policy, Turn, ask
from arena.core.spec import GameSpec
from arena.games.builtin.holdem import observation as seen
from arena.games.builtin.holdem.table import FIRST_RAISE


def fractions_in(actions: tuple[str, ...]) -> list[float]:
    """A menu's raises as shares of the pot, from their names."""
    return [float(name.split()[1]) for name in actions[FIRST_RAISE:-1]]


def adapted(policy: Policy, spec: GameSpec) -> Policy:
    own = policy.spec
    narrower = own and set(own.actions) < set(spec.actions) and not policy.searches
    if not (own and narrower and spec.fits(replace(own, actions=spec.actions))):
        return policy
    notify(f"{policy.name} was trained on {own.name}, and keeps to its own raises in {spec.name}.")
    return WiderMenuAdapter(policy, spec, own.actions)


class WiderMenuAdapter(LayoutAdapter):
    def __init__(self, policy: Policy, spec: GameSpec, actions: tuple[str, ...]) -> None:
        super().__init__(policy, spec)
        self._places = [spec.actions.index(name) for name in actions]
        self._fractions = fractions_in(actions)

    @property
    def has_plain_actor(self) -> bool:
        return self.policy.has_plain_actor

    def probabilities(
        self, obs: np.ndarray, legal: np.ndarray, player: np.ndarray | None = None
    ) -> np.ndarray:
        rows, wide = as_batch(self.spec, obs, legal)
        own, actions = self.own_menu(rows, wide)
        chances = _on_wider_menu(ask(self.policy, rows, own, player), actions, wide.shape)
        return chances.reshape(np.shape(legal))

    def actor(self, tables: int, seats: int) -> Actor:
        return _OwnMenuActor(self, self.policy.actor(tables, seats))

    def nearest_own(self, actions: np.ndarray) -> np.ndarray:
        """For each of the table's, the first on the agent's menu that is as large."""
        return np.searchsorted(self._places, actions)

    def own_menu(self, obs: np.ndarray, legal: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What is legal on the agent's menu, and which of the table's actions each of its own is.

        Of several entries that go to the same amount, a menu offers only the first.
        """
        latest = np.maximum.accumulate(legal * np.arange(legal.shape[1]), axis=1)
        actions, own = latest[:, self._places], legal[:, self._places]
        pot, room = _pot_and_room(self.spec, obs)
        for at, fraction in enumerate(self._fractions, FIRST_RAISE):
            is_new = actions[:, at] > np.maximum(actions[:, at - 1], FIRST_RAISE - 1)
            own[:, at] |= is_new & (np.floor(fraction * pot + 0.5) < room)
        return own, actions


class _OwnMenuActor:
    def __init__(self, adapter: WiderMenuAdapter, actor: Actor) -> None:
        self._adapter, self._actor = adapter, actor
        self.state, self.restore = actor.state, actor.restore

    def act(self, turn: Turn, rng: np.random.Generator) -> Moves:
        own, actions = self._adapter.own_menu(turn.obs, turn.legal)
        previous = None if turn.previous is None else self._adapter.nearest_own(turn.previous)
        moves = self._actor.act(replace(turn, legal=own, previous=previous), rng)
        given = moves.probabilities
        chances = None if given is None else _on_wider_menu(given, actions, turn.legal.shape)
        action = actions[np.arange(len(own)), moves.action]
        return replace(moves, action=action, probabilities=chances)


def _on_wider_menu(chances: np.ndarray, actions: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    wide = np.zeros(shape)
    np.add.at(wide, (np.arange(len(actions))[:, None], actions), chances)
    return wide


def _pot_and_room(spec: GameSpec, obs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pot after a call; and by how much a raise puts the seat, or else all rivals, all-in."""
    chips = seen.chips_of(obs, spec.big_blind or 1)
    seats = chips[:, seen.part_of(spec.seats, 0) :].reshape(len(obs), spec.seats, -1)
    bets, price = seats[:, :, seen.BET], seats[:, :, seen.BET].max(axis=1)
    reach = (bets + seats[:, :, seen.STACK]) * (seats[:, :, seen.LIVE] > 0)
    return chips[:, seen.POT] + price - bets[:, 0], np.minimum(
        reach[:, 0], reach[:, 1:].max(axis=1)
    ) - price
