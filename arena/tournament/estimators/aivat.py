"""AIVAT (Burch et al. 2018): a payoff, less terms for luck whose mean is known to be zero.

There is a term for the deal, for each later card, and for each choice by a policy whose
probabilities are known. The value function sets their sizes. It is fitted beforehand, on other
deals, to leave the least variance (White and Bowling 2009). A poor one costs precision, not truth.
"""

from collections.abc import Sequence
from functools import partial
from pkgutil import resolve_name
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from arena.agents.networks.architecture import Architecture, NetworkShape
from arena.agents.networks.network import NeuralNetwork
from arena.agents.networks.optimiser import Optimiser
from arena.core.errors import ArenaError
from arena.core.policy import Moves, Policy, Turn, ask
from arena.core.step import OVER
from arena.core.streams import PILOT_DEALS, stream
from arena.envs.full_state_tables import CallbackPolicy, FullStateTables
from arena.games.engines.compiled.game import CompiledGame
from arena.games.engines.compiled.luck import ListedLuck, Luck
from arena.games.game import Game, hooks_of
from arena.games.tree import NoTree
from arena.tournament.entries import Entry
from arena.tournament.matches import Outcomes, PlayGames, rotations

_TABLES = 4096
_LEAST_PILOT, _PILOT_RATIO = 15_000, 4
_PASSES, _BATCH, _RATE = 20, 512, 0.005
_Decisions = tuple[np.ndarray, ...]
"""Their tables, features and terms."""


class _WatchedGames(NamedTuple):
    paid: np.ndarray
    """[games, seats]"""
    dealt: np.ndarray
    """[games, terms]: the luck of the deal."""
    seated: np.ndarray
    """[games, seats * policies], one-hot"""
    features: np.ndarray
    """[decisions, features]"""
    terms: np.ndarray
    """[decisions, seats, terms]"""
    game: np.ndarray
    """[decisions], in rising order"""

    def part(self, first: int, count: int) -> "_WatchedGames":
        games = slice(first, first + count)
        rows = slice(*self.game.searchsorted([first, first + count]))
        by_game = self.paid[games], self.dealt[games], self.seated[games]
        by_decision = self.features[rows], self.terms[rows], self.game[rows] - first
        return _WatchedGames(*by_game, *by_decision)


class AIVAT:
    def __init__(self, game: Game, seed: int, games: int) -> None:
        """`games` are to be corrected for each line-up, at most."""
        try:
            if not isinstance(game, CompiledGame):
                raise NoTree.because(f"{game.spec.name} is not a compiled game")
            own = hooks_of(game).luck
            self._luck: Luck = (resolve_name(own) if own else ListedLuck)(game)
        except NoTree as error:
            raise ArenaError(
                f"AIVAT needs a game's chance outcomes, and {error.reason}. Use another estimator."
            ) from None
        self._pilot = min(self._luck.pilot_games, max(_LEAST_PILOT, _PILOT_RATIO * games))
        self._game, self._spec = game, game.spec
        self._tables = FullStateTables(game, _TABLES, seed)

    def fitted(self, members: Sequence[Entry], seed: int) -> PlayGames:
        """With a value function for this line-up."""
        policies, values = list(dict.fromkeys(members)), self._values(members, seed)

        def play(
            seated: Sequence[Policy],
            seating: np.ndarray,
            deals: np.ndarray,
            rng: np.random.Generator,
        ) -> Outcomes:
            paid, luck = np.zeros((2, *seating.shape))
            for part in self._tables.parts(len(deals)):
                games = self._watch(policies, seating[part], deals[part], rng)
                with torch.inference_mode():
                    paid[part], luck[part] = games.paid, values.luck(games).numpy()
            if self._spec.zero_sum and self._spec.seats > 1:
                luck -= luck.mean(axis=1, keepdims=True)
            return Outcomes(paid, paid - luck)

        return play

    def _values(self, members: Sequence[Entry], seed: int) -> "_ValueFunction":
        rng, sides, policies = stream(seed, "pilot"), len(members), list(dict.fromkeys(members))
        holder = np.array([policies.index(member) for member in members])
        member = rotations(self._pilot // sides, sides, rng).reshape(-1, sides)
        seating = holder[member].take(self._spec.teams, axis=1)
        quick = [Entry(each.policy.without_search(), each.info) for each in policies]
        pilot = self._watch(quick, seating, PILOT_DEALS + np.arange(len(seating)), rng)
        values = _ValueFunction(pilot, seed)
        values.fit(pilot, rng)
        return values

    def _watch(
        self, entries: list[Entry], seating: np.ndarray, deals: np.ndarray, rng: np.random.Generator
    ) -> _WatchedGames:
        paid, dealt, rows = [], [], []
        for part in self._tables.parts(len(deals)):
            seen: list[_Decisions] = []
            watched = [self._watched(entry, entries, seating[part], seen) for entry in entries]
            collector = self._tables.deal(watched, seating[part], deals[part], rng)
            dealt.append(self._luck.of_deal(self._tables.records(np.arange(len(deals[part]))), rng))
            paid.append(collector.finish())
            rows += [(part.start + table, *rest) for table, *rest in seen]
        game, features, terms = map(np.concatenate, zip(*rows, strict=True))
        seated = (seating[:, :, None] == np.arange(len(entries))).reshape(len(deals), -1)
        order, features = game.argsort(kind="stable"), np.hstack([features, seated[game]])
        columns = np.concatenate(paid), np.concatenate(dealt), seated, features[order], terms[order]
        return _WatchedGames(*(column.astype(np.float32) for column in columns), game[order])  # type: ignore[call-arg]

    def _replies(
        self, entries: list[Entry], seating: np.ndarray, tables: np.ndarray, records: np.ndarray
    ) -> np.ndarray:
        obs, legal, player = self._game.show(records)
        chances = np.zeros(legal.shape)
        for at, entry in enumerate(entries):
            rows = np.flatnonzero((seating[tables, player] == at) & (player != OVER))
            if len(rows) and (policy := entry.policy.without_search()).has_plain_actor:
                chances[rows] = entry.call(ask, policy, obs[rows], legal[rows], player[rows])
        return chances

    def _watched(
        self, entry: Entry, entries: list[Entry], seating: np.ndarray, seen: list[_Decisions]
    ) -> Policy:
        """It plays as `entry` does, and adds its decisions to `seen`."""
        actor = entry.actor(_TABLES, self._spec.seats)

        def act(turn: Turn, rng: np.random.Generator) -> Moves:
            if entry.has_plain_actor:
                chances = entry.call(ask, entry.policy, turn.obs, turn.legal, turn.player)
                moves = Moves.drawn(chances, turn.legal, rng)
            else:
                moves = actor.act(turn, rng)
                chances = moves.probabilities
            if chances is None:
                chances = surprise = np.zeros(turn.legal.shape)
            else:
                surprise = (moves.action[:, None] == np.arange(chances.shape[1])) - chances
            records = self._tables.records(turn.table)
            replies = partial(self._replies, entries, seating[turn.table])
            features, terms = self._luck.of_move(
                records, turn, moves.action, surprise, replies, rng
            )
            seen.append((turn.table, np.hstack([features, chances]), terms))
            return moves

        return CallbackPolicy(act)


class _ValueFunction(nn.Module):
    """A network weights each decision's terms, and a table by seating the deal's."""

    def __init__(self, pilot: _WatchedGames, seed: int) -> None:
        super().__init__()
        self._scale = float(pilot.paid.std()) or 1.0
        self._sizes = torch.from_numpy(np.sqrt(np.square(pilot.terms).mean(axis=0)) + 1e-6)
        shape = pilot.features.shape[1], pilot.terms[0].size
        self._network = NeuralNetwork(
            NetworkShape(*shape), Architecture(hidden=(64, 64), layer_norm=True), seed
        )
        nn.init.zeros_(self._network.head.weight)
        nn.init.zeros_(self._network.head.bias)
        seats, seatings = pilot.paid.shape[1], pilot.seated.shape[1]
        self._deal = nn.Parameter(torch.zeros(pilot.dealt.shape[1], seatings, seats))
        self._usual = nn.Parameter(torch.zeros(seatings, seats))

    def luck(self, games: _WatchedGames) -> torch.Tensor:
        """[games, seats]"""
        _, dealt, seated, _, terms, game = map(torch.from_numpy, games)
        weights = self._network(games.features).view(terms.shape)
        luck = (torch.tensordot(dealt, self._deal, 1) * seated[:, :, None]).sum(dim=1)
        moves = (weights * terms / self._sizes).sum(dim=2) / 4
        return self._scale * luck.index_add(0, game, moves)

    @torch.enable_grad()
    def fit(self, pilot: _WatchedGames, rng: np.random.Generator) -> None:
        optimiser = Optimiser(self._network, 0.9, others=(self._deal, self._usual))
        count = len(pilot.paid)
        updates = _PASSES * count // _BATCH
        for update in range(updates):
            batch = pilot.part(int(rng.integers(count - _BATCH + 1)), _BATCH)
            guess = self.luck(batch) / self._scale + torch.from_numpy(batch.seated) @ self._usual
            errors = guess - torch.from_numpy(batch.paid / self._scale)
            loss = errors.square().sum(dim=1).mean() / 2
            optimiser.step(loss, _RATE * (1 - update / updates))
