"""The policy: it follows a hand's moves with both ranges, and re-solves where that is quick."""

from collections.abc import Callable
from dataclasses import replace
from threading import Lock
from typing import Literal, cast

import numpy as np

from arena.agents.policies.mixture import Mixture
from arena.agents.pretrained import PRETRAINED
from arena.core.errors import ArenaError
from arena.core.literals import parse_name
from arena.core.policy import Moves, Policy, Sampler, Turn, ask, check_seatable, unwrap_policy
from arena.core.settings import Settings
from arena.games.builtin.holdem.betting import ROUNDS
from arena.games.builtin.holdem.cards import NAMES
from arena.games.builtin.holdem.game import Holdem
from arena.poker.odds import BOARD_SIZES
from arena.poker.ranges import COMBO_OF, COMBOS, without
from arena.poker.resolve.gadget import GadgetGame
from arena.poker.resolve.tree import menu_tree
from arena.poker.solver.position import Position
from arena.poker.solver.tree import CHANCE
from arena.poker.tracking import action_of, chance_of, first_table, is_bucketed, strategies

MOST_MOVES = {"turn": 220, "river": 3000}
"""Of a tree that is solved. A limit in seconds would make its play depend on the machine."""
ITERATIONS = {"turn": 100, "river": 150}
_DOUBT = 1e-4  # the chance that is left to any move with any hand
_KEPT_BYTES = 2 * 10**8  # beside the latest solution
_KEEPING = Lock()  # in the browser, tables on several threads share one resolver


class ResolveOptions(Settings):
    agent: str = PRETRAINED
    """The entrant that plays until then, and whose play gives the ranges."""
    start: Literal["turn", "river"] = "turn"
    """The first round that it may re-solve."""


def resolve(name: str, game: Holdem, load: Callable[[str], Policy]) -> Policy:
    """From a name such as `resolve(agent='runs/x')`. `load` finds the agent."""
    options = ResolveOptions.checked(parse_name(name)[1], "resolve option")
    agent = check_seatable(load(options.agent).without_search(), game.spec)
    if agent.costly or isinstance(unwrap_policy(agent), Mixture) or not agent.has_plain_actor:
        raise ArenaError(f"{agent.name} has no probabilities, and so gives resolve no ranges.")
    return Resolver(name, game, agent, options.start if is_bucketed(agent) else "river")


class Resolver(Policy):
    """Its play is a function of what its seat knows. It remembers solutions only to save time."""

    costly = searches = True
    guide: Policy

    def __init__(self, name: str, game: Holdem, agent: Policy, start: str) -> None:
        self.name, self.spec, self.guide = name, game.spec, agent
        self.recipe = f"resolve {start} {MOST_MOVES} {ITERATIONS}"
        self.slowdown = 1000 if start == "river" else 5000
        self._game, self._first_round = game, ROUNDS.index(start)
        self._first_table = first_table(game)
        self._solved: dict[tuple, GadgetGame] = {}

    def __reduce__(self) -> tuple:
        """A worker gets none of its solutions."""
        return Resolver, (self.name, self._game, self.guide, ROUNDS[self._first_round])

    def probabilities(
        self, obs: np.ndarray, legal: np.ndarray, player: np.ndarray | None = None
    ) -> np.ndarray:
        raise ArenaError(
            f"{self.name} needs the order of the board's cards, which an observation does not "
            "hold. For its probabilities in a situation, use arena.ask."
        )

    def actor(self, tables: int, seats: int) -> Sampler:
        return _ResolvingActor(self)

    def without_search(self) -> Policy:
        return self.guide

    def definition(self) -> object:
        return self.recipe, self.spec, self.guide

    def weigh(
        self, turn: Turn, seeds: np.ndarray, with_values: bool = True
    ) -> tuple[np.ndarray, np.ndarray]:
        chances = ask(self.guide, turn.obs, turn.legal, turn.player).astype(float)
        states, values = turn.sample_states(1, seeds)[:, 0], np.full(chances.shape, np.nan)
        for row in np.flatnonzero(states["round"] >= self._first_round):
            state, legal = states[row], turn.legal[row]
            if position := self.position(state):
                seat = int(state["player"])
                combo = COMBO_OF[*state["deck"][5 + 2 * seat : 7 + 2 * seat]]
                own = position.strategy[:, combo]
                chances[row, legal] = own / own.sum()
                if with_values:
                    paid = state["bought"][seat] - state["stack"][seat]
                    values[row, legal] = position.action_evs()[:, combo] - paid
        return chances, values

    def position(self, state: np.void) -> Position | None:
        """In a solution, for the seat to act; or None, for the agent. It reads no hole cards."""
        game, seat, table = self._game, int(state["player"]), self._first_table
        if state["moves"] > len(state["log_amount"]):  # the log has lost the first ones
            return None
        moves = tuple(state["log_amount"][: state["moves"]].tolist())
        ranges, position, alternatives = np.ones((2, len(COMBOS))), None, None
        for at in range(len(moves) + 1):
            cards = tuple(state["deck"][: BOARD_SIZES[table["round"][0]]].tolist())
            ranges, mover = without(ranges, cards), table["player"][0]
            if position and position.node.kind == CHANCE:
                position = position.after_card(NAMES[cards[-1]])
            if not position and mover == seat and table["round"][0] >= self._first_round:
                position = self._resolved(table, cards, moves[:at], ranges, alternatives)
            if at == len(moves):
                break
            legal, action = game.show(table, observe=False)[1][0], action_of(game, table, moves[at])
            if position:
                strategy = np.zeros((len(legal), len(COMBOS)))
                strategy[legal] = position.strategy
            else:
                ((strategy,),) = strategies(game, self.guide, table, [cards])
            ranges[mover] *= chance_of(strategy, action) + _DOUBT
            table, alternatives = game.after(table, np.array([action])), None
            if position and action < len(legal):
                position = position.after_move(position.node.children[legal[:action].sum()])
            elif position:  # a new size must gain the rival no more than those on the menu do
                if mover != seat and (scale := position.reach[seat].max()):
                    alternatives = position.best_values(mover) / scale
                position = None
        return position

    def _resolved(
        self,
        table: np.ndarray,
        cards: tuple[int, ...],
        moves: tuple[int, ...],
        ranges: np.ndarray,
        alternatives: np.ndarray | None,
    ) -> Position | None:
        """Without `alternatives`, they are what the rival could win from the agent."""
        street = ROUNDS[table["round"][0]]
        with _KEEPING:
            subgame = self._solved.pop((cards, moves), None)
        if not subgame:
            if not (tree := menu_tree(self._game, table, MOST_MOVES[street])):
                return None
            subgame = GadgetGame(tree, cards, ranges)
            if alternatives is None:
                subgame.play_as(self._game, self.guide, tree.root.kind)
                alternatives = subgame.rivals_best()
            subgame.solve(alternatives, ITERATIONS[street])
        with _KEEPING:
            while sum(each.bytes for each in self._solved.values()) > _KEPT_BYTES:
                del self._solved[next(iter(self._solved))]
            self._solved[cards, moves] = subgame
        return Position.start(subgame)


class _ResolvingActor(Sampler):
    def act(self, turn: Turn, rng: np.random.Generator) -> Moves:
        chances, _ = cast(Resolver, self._policy).weigh(turn, turn.table, with_values=False)
        return replace(Moves.drawn(chances, turn.legal, rng), probabilities=chances)
