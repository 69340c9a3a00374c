"""What every part must do, but for an engine's own, which are tested with their engine."""

import numpy as np
import pytest
from solo_toys import Aim, Counter, Lamp, game

import arena
from arena.agents.algorithms.common.exploration import EXPLORATIONS
from arena.games.engines.single_player.parts import SLOTS

OPTIONS = {  # of the parts that require some
    "changes": "({coins:1})",
    "macros": "([[1,1]])",
    "subset": "([1])",
    "variables": "([coins])",
}
TOYS = {"image": Lamp, "colour": Lamp, "continuous": Aim}  # by need, where Counter lacks it
PARTS = [
    (slot, name)
    for slot, registry in SLOTS.items()
    for name in registry.names()
    if not {"doom", "sc2", "deeprts"} & set(registry.get(name).needs)
    and name != "learned"  # which goes around a whole batch, and needs a file
]


@pytest.mark.parametrize(("slot", "name"), PARTS)
def test_a_game_keeps_its_contract_with_it(slot, name):
    toy = next((TOYS[need] for need in SLOTS[slot].get(name).needs if need in TOYS), Counter)
    made = arena.with_parts(game(toy), **{slot: name + OPTIONS.get(name, "")})
    assert arena.check_game(made, games=8) is None


@pytest.mark.parametrize("progress", [0, 0.5, 1])
@pytest.mark.parametrize("name", EXPLORATIONS.names())
def test_an_exploration_gives_a_valid_choice_or_noise_that_repeats(name, progress):
    part = EXPLORATIONS.get(name)()
    if isinstance(part, arena.Exploration):
        temperature, share = part.choice(progress, 1.0, 0.01)
        assert 0 <= temperature < np.inf and 0 <= share <= 1
        return
    first, again = (
        part.perturb(np.zeros((200, 2)), np.zeros((200, 2)), progress, np.random.default_rng(0))
        for _ in range(2)
    )
    assert first.shape == (200, 2) and first.any() and np.array_equal(first, again)
