"""The whole of flop hold'em in the solver: a policy's exact best responses, and an equilibrium.

Flops and hands that differ only in the names of their suits are asked about once, since the
observation does not tell them apart.
"""

from collections.abc import Iterator

import numpy as np

from arena.agents.policies.mixture import behaviour
from arena.core.code.kernels import JIT
from arena.core.policy import Policy
from arena.core.step import OVER
from arena.core.system.progress import counting
from arena.games.builtin.holdem.cards import BITS
from arena.games.builtin.holdem.flop import BLINDS, FlopHoldem
from arena.games.builtin.holdem.observation import ROUND
from arena.games.tree import EMPTY, InformationStates, NoTree
from arena.poker.boards import canonical_boards
from arena.poker.ranges import COMBOS, SWAPPED_CARDS
from arena.poker.solver.cfr import RangeCFR
from arena.poker.solver.layout import hands_on, lay_out
from arena.poker.solver.runouts import Board, hands_left, harmless_swaps
from arena.poker.solver.tree import CHANCE, FOLDED, Node

_POT = 2 * BLINDS[0]  # the solver's unit. It counts the rest of the big blind as a bet.
_RANGES = np.ones((2, len(COMBOS)))


class FlopGame:
    def __init__(self, game: FlopHoldem, threads: int, progress: bool) -> None:
        if not JIT:
            raise NoTree.because("the solver needs the compiler, which NUMBA_DISABLE_JIT turns off")
        self._game, self._threads, self._progress = game, threads, progress
        (dealt := game.open(1, 0)).deal(np.zeros(1, np.int64))
        self._decisions: dict[Node, tuple[np.ndarray, int]] = {}
        root = self._grown(dealt.records(np.arange(1)), 0, (EMPTY, EMPTY))
        tables, previous = zip(*self._decisions.values(), strict=True)
        self._tables = np.concatenate(tables, dtype=game.blank.dtype)
        self._shown = game.show(self._tables)
        self._previous = np.array(previous)
        """By decision: its seat's sequence before it, were there only one hand."""
        self._streets = lay_out(root, _POT, float)
        self._boards = _boards(*canonical_boards(3))
        self._hands = list(map(hands_on, self._boards))

    def solver(self) -> RangeCFR:
        """With blank tables, which take 2.6 GB once it iterates."""
        return RangeCFR(self._streets, self._boards, self._hands, _RANGES)

    def best_responses(self, policy: Policy) -> tuple[np.ndarray, np.ndarray]:
        """By seat, in chips: the policy's payoff against itself, and that of a best response."""
        if policy.searches:
            raise NoTree.because(f"{policy.name} would search in 72 million situations")
        cfr, boards = self.solver(), [board for street in self._boards for board in street]
        with counting(f"Asking {policy.name}", len(boards), self._progress, "flops") as advance:
            for board in boards:
                for seat, chances in enumerate(self._strategies(policy, board)):
                    cfr.set_strategy(seat, board, chances)
                advance(1)
        return self.payoffs(cfr)

    def payoffs(self, cfr: RangeCFR) -> tuple[np.ndarray, np.ndarray]:
        """The same for the solver's average strategies."""
        with cfr.on_threads(self._threads):
            shares = [[cfr.mean_value(seat, best) for seat in range(2)] for best in (False, True)]
        values, best = _POT * np.array(shares) - BLINDS[0]
        return values, best

    def _grown(self, table: np.ndarray, street: int, last: tuple[int, ...]) -> Node:
        """`last` is each seat's latest sequence."""
        first, second = (table["stake"][0] - BLINDS[0]).tolist()
        node, seat = Node(street, (first, second)), int(table["player"][0])
        if table["live"][0] != 0b11:
            node.kind = FOLDED
        elif table["round"][0] > street:
            node.kind, node.children = CHANCE, [self._grown(table, street + 1, last)]
        elif seat != OVER:
            legal, number = self._game.show(table)[1][0], len(self._decisions)
            node.kind, self._decisions[node] = seat, (table, last[seat])
            for action in np.flatnonzero(legal):
                after = self._game.after(table, np.array([action]))
                later = (*last[:seat], number * len(legal) + int(action), *last[seat + 1 :])
                node.children.append(self._grown(after, street, later))
        return node

    def _strategies(self, policy: Policy, board: Board) -> Iterator[np.ndarray]:
        """By seat, as `set_strategy` takes them."""
        kept, twin = np.unique(board.twins[0][0], return_inverse=True)
        states = self._states(board, board.combos[0][kept])
        chances = behaviour(states, policy).reshape(len(self._tables), len(kept), -1)
        legal, number = self._shown[1], list(self._decisions).index
        for seat in range(2):
            own = [number(node) for node in self._streets[board.street].places if node.kind == seat]
            rows = chances[own].transpose(0, 2, 1)[legal[own]]
            by_combo = np.zeros((len(rows), len(COMBOS)), np.float32)
            by_combo[:, board.combos[seat]] = rows[:, twin]
            yield by_combo

    def _states(self, board: Board, combos: np.ndarray) -> InformationStates:
        """Of each decision with each hand. Those before the flop are for a policy that recalls."""
        (betting, legal, player), hands = self._shown, len(combos)
        obs, actions = betting[:, None].repeat(hands, axis=1), legal.shape[1]
        for street in range(board.street + 1):
            nodes = np.flatnonzero(self._tables["round"] == street)
            held = self._tables[nodes[:1]].repeat(hands)
            held["deck"][:, : len(board.cards)] = board.cards
            held["deck"][:, 5:9] = np.tile(COMBOS[combos], 2)
            obs[nodes, :, :ROUND] = self._game.show(held)[0][:, :ROUND]
        node, action = np.divmod(self._previous[:, None], actions)
        parent = np.where(node < 0, EMPTY, (node * hands + np.arange(hands)) * actions + action)
        by_state = legal.repeat(hands, axis=0), player.repeat(hands), parent.ravel()
        return InformationStates(obs.reshape(-1, obs.shape[2]), *by_state, spec=self._game.spec)


def _boards(flops: np.ndarray, copies: np.ndarray) -> list[list[Board]]:
    """By street. Each flop is a set of cards, which stands for so many `copies`."""
    every = [np.arange(len(COMBOS))] * 2
    root = Board((), 0, np.arange(len(SWAPPED_CARDS)), *hands_left((), every, False), None, 1)
    for place, (flop, count) in enumerate(zip(flops, copies.tolist(), strict=True)):
        cards = tuple(np.flatnonzero(flop & BITS).tolist())
        swaps, hands = harmless_swaps(cards, _RANGES[:0], []), hands_left(cards, every, True)
        root.children.append(Board(cards, place, swaps, *hands, root, count))
    return [[root], root.children]
