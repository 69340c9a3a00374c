"""Listing every history of an OpenSpiel game."""

import math
import random
import statistics
from array import array

import numpy as np

from arena.core.spec import GameSpec
from arena.games.adapters.openspiel.names import samples_chance
from arena.games.adapters.openspiel.rules import OpenSpielRules
from arena.games.adapters.openspiel.table import CHANCE, TERMINAL, Position
from arena.games.tree import EMPTY, NoTree, Tree

MAX_HISTORIES = 2_000_000
MAX_BYTES = 500_000_000  # of the information states' observations and probabilities
_PROBES = 200


def enumerate_tree(spec: GameSpec, rules: OpenSpielRules) -> Tree:
    """An information state is OpenSpiel's, together with all that its seat did and observed."""
    kind = rules.game.get_type()
    if samples_chance(kind):
        raise NoTree.because(f"the chance outcomes of {spec.name} cannot be listed")
    root = Position(rules.game.new_initial_state())
    if _surely_too_large(root):
        raise NoTree.too_large(spec.name, MAX_HISTORIES)
    observer, width = rules.observer(), len(spec.actions)
    most_states = MAX_BYTES // (4 * math.prod(spec.obs_shape) + 24 * width)
    named = kind.provides_information_state_string
    numbers: dict[tuple[int, int, str, bytes], int] = {}
    legal, chances, last, payoffs = array("q"), array("d"), array("q"), array("d")
    stack, histories = [(root, 1.0, (EMPTY,) * spec.seats)], 0
    while stack:
        position, chance, sequences = stack.pop()
        state, seat = position.state, position.mover
        histories += 1
        if histories > MAX_HISTORIES:
            raise NoTree.too_large(spec.name, MAX_HISTORIES)
        if seat == TERMINAL:
            chances.append(chance)
            last.extend(sequences)
            payoffs.extend(state.returns())
        elif seat == CHANCE:
            for outcome, probability in state.chance_outcomes():
                stack.append((position.child(outcome), chance * probability, sequences))
        else:
            observer.set_from(state, seat)
            text = state.information_state_string(seat) if named else ""
            key = seat, sequences[seat], text, observer.tensor.astype(np.float32).tobytes()
            new = key not in numbers
            first = numbers.setdefault(key, len(numbers)) * width
            if len(numbers) > most_states:
                raise NoTree.because(
                    f"the information states of {spec.name} take more than "
                    f"{MAX_BYTES // 10**6} MB, which is the limit"
                )
            for action in state.legal_actions(seat):
                if new:
                    legal.append(first + action)
                after = (*sequences[:seat], first + action, *sequences[seat + 1 :])
                stack.append((position.child(action), chance, after))
    if not numbers:
        raise NoTree.because(f"nobody makes a move in {spec.name}")
    player, parent, _, obs = zip(*numbers, strict=True)
    mask = np.zeros((len(numbers), width), bool)
    mask.put(legal, True)
    return Tree(
        np.frombuffer(bytearray().join(obs), np.float32).reshape(len(mask), *spec.obs_shape),
        mask,
        np.array(player),
        np.array(parent),
        np.array(chances),
        np.reshape(last, (-1, spec.seats)),
        np.reshape(payoffs, (-1, spec.seats)),
        spec=spec,
    )


def _surely_too_large(root: Position) -> bool:
    """By Knuth's (1975) estimate from random games. A close call is left to the count itself."""
    rng, hopeless = random.Random(0), 1000 * MAX_HISTORIES * _PROBES
    estimates = []
    for _ in range(_PROBES):
        position, branches, total = root, 1, 1
        while position.mover != TERMINAL:
            state, mover = position.state, position.mover
            actions = state.legal_actions() if mover == CHANCE else state.legal_actions(mover)
            branches *= len(actions)
            total += branches
            if total > hopeless:
                return True
            position = position.child(rng.choice(actions))
        estimates.append(total)
    mean, error = statistics.fmean(estimates), statistics.stdev(estimates) / _PROBES**0.5
    return mean - 4 * error > MAX_HISTORIES or mean > 100 * MAX_HISTORIES
