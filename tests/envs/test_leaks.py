"""A game of 52 cards, in which no two random deals give a seat the same view."""

import random
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.random import default_rng

import arena
from arena.envs.leaks import find_leak

SEATS, HELD, DECK = 3, 6, 52
SPEC = arena.GameSpec(
    name="discards", seats=SEATS, actions=DECK, obs_shape=DECK + 1, seats_alike=True,
    payoff_range=(0, 0),
)  # fmt: skip
FIELDS = "player", "moves", "top", "last", "leak"
TABLE = np.dtype([*((name, "i1") for name in FIELDS), ("hand", "i1", (SEATS, DECK))])
NONE, ONE_CARD, ONE_SEAT, STOCK, DISCARD, LATE = range(6)


def deal(table, chance):
    deck = np.arange(DECK)
    for place in range(DECK - 1, 0, -1):
        other = arena.draw(chance, place + 1)
        deck[place], deck[other] = deck[other], deck[place]
    for place in range(SEATS * HELD):
        table.hand[place // HELD, deck[place]] = 1
    table.top = deck[SEATS * HELD]


def legal(table, mask):
    mask[:] = table.hand[table.player] == 1


def act(table, action, chance, rewards):
    """Each discards face down."""
    table.hand[table.player, action], table.last = 0, action
    table.moves += 1
    table.player = arena.OVER if table.moves == SEATS * HELD else table.moves % SEATS


def observe(table, seat, obs):
    obs[:DECK] = table.hand[seat]
    rival = table.hand[(seat + 1) % SEATS]
    late = table.moves >= 12 and rival[7] == 1
    shown = (0, rival[51], rival[0] * (seat == 2), table.top, table.last, int(late))
    obs[DECK] = np.array(shown)[table.leak]


def view(table, seat):
    return {"hand": np.flatnonzero(table.hand[seat]), "moves": table.moves}


def compiled(leak):
    rules = {"deal": deal, "act": act, "observe": observe, "legal": legal}
    return arena.CompiledGame(SPEC, TABLE, **rules, view=view, start={"leak": leak})


class Lists(arena.PythonTable):
    """It keeps each hand twice, and works out its observation from the hidden piles."""

    def __init__(self, leak):
        self.leak = leak

    def deal(self, seed):
        deck = random.Random(seed).sample(range(DECK), DECK)
        self.hands = [deck[seat * HELD : (seat + 1) * HELD] for seat in range(SEATS)]
        self.sets, self.stock = list(map(set, self.hands)), deck[SEATS * HELD :]
        self.player, self.moves, self.last, self.order = 0, 0, 0, [0, 1, 2]

    def legal(self):
        return self.sets[self.player]

    def act(self, action):
        self.hands[self.player].remove(action)
        self.sets[self.player].remove(action)
        self.stock.append(action)
        self.moves, self.last = self.moves + 1, action
        self.player = arena.OVER if self.moves == SEATS * HELD else self.order[self.moves % SEATS]

    def observe(self, seat):
        rival, obs = self.hands[(seat + 1) % SEATS], np.zeros(DECK + 1)
        obs[[*self.stock, *rival, *self.hands[(seat + 2) % SEATS]]] = 1
        obs[DECK] = {ONE_CARD: 51 in rival, STOCK: self.stock[0], DISCARD: self.last}.get(
            self.leak, 0
        )
        return obs

    def view(self, seat):
        return {"hand": sorted(self.hands[seat]), "moves": self.moves}


class Flags(Lists):
    def deal(self, seed):
        self.hand = np.zeros((SEATS, DECK), np.int8)
        cards = np.random.default_rng(seed).permutation(DECK)[: SEATS * HELD]
        self.hand[np.arange(SEATS * HELD) // HELD, cards] = 1
        self.player = self.moves = self.top = self.last = 0

    def legal(self):
        return np.flatnonzero(self.hand[self.player])

    def act(self, action):
        act(self, action, None, None)

    def observe(self, seat):
        observe(self, seat, obs := np.zeros(DECK + 1))
        return obs

    view = view


def lists(leak):
    return arena.PythonGame(SPEC, lambda: Lists(leak))


def flags(leak):
    return arena.PythonGame(SPEC, lambda: Flags(leak))


@pytest.mark.parametrize("game", [compiled, lists, flags])
def test_a_game_that_shows_nothing_hidden_passes(game):
    assert arena.check_game(game(NONE), games=60) is None


@pytest.mark.parametrize(
    ("game", "leak"),
    [
        *((compiled, leak) for leak in (ONE_CARD, ONE_SEAT, STOCK, DISCARD, LATE)),
        *((lists, leak) for leak in (ONE_CARD, STOCK, DISCARD)),
        (flags, ONE_CARD),
    ],
)
def test_a_leak_of_one_card_is_found_with_its_place(game, leak):
    assert find_leak(game(leak), 200, 0).endswith("They differ in obs[52]")


def shuffled(generator):
    generator.shuffle(cards := list(range(DECK)))
    return cards


@pytest.mark.parametrize(
    "cards",
    [
        lambda seed: shuffled(random.Random(seed)),
        lambda seed: random.seed(seed) or shuffled(random),
        lambda seed: shuffled(np.random.RandomState(seed)),
        lambda seed: default_rng(seed).choice(DECK, 20, replace=False),
        lambda seed: np.random.default_rng(seed).integers(DECK, size=20),
    ],
)
def test_a_python_game_may_draw_and_keep_its_cards_in_any_way(cards):
    class Seats(arena.PythonTable):
        leaks = False

        def deal(self, seed):
            self.player, deck = 0, list(cards(seed))
            self.seats = [SimpleNamespace(hand=tuple(deck[at : at + 6])) for at in (0, 6, 12)]
            self.points = [sum(seat.hand) % 256 for seat in self.seats]

        def legal(self):
            return [0]

        def act(self, action):
            self.player = arena.OVER

        def observe(self, seat):
            return [*self.seats[seat].hand, self.points[seat], self.seats[1].hand[0] * self.leaks]

        def view(self, seat):
            return {"hand": self.seats[seat].hand}

    assert find_leak(arena.PythonGame(SPEC, Seats), 40, 0) is None
    Seats.leaks = True
    assert find_leak(arena.PythonGame(SPEC, Seats), 40, 0).endswith("obs[7]")
    assert np.random.default_rng is default_rng


def test_the_check_refuses_a_leak_that_random_deals_would_not_show():
    class Opening(Lists):
        def observe(self, seat):
            self.leak = ONE_CARD if self.moves == 0 else NONE
            return super().observe(seat)

    with pytest.raises(arena.ArenaError, match=r"shows something hidden.*differ in obs\[52\]"):
        arena.check_game(arena.PythonGame(SPEC, lambda: Opening(NONE)), games=100)
