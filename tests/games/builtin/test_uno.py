"""UNO, against a plain reading of its published rules."""

import numpy as np
import pytest

import arena
from arena.games.builtin import uno
from arena.games.builtin.uno import ACTIONS, CARD_NAMES, COLOURS


def counts(*cards):
    return np.bincount([CARD_NAMES.index(card) for card in cards], minlength=54)


def table(top, *hands, pile=("blue 1",) * 2):
    """Seat 0 is to act. The pile is drawn from its end."""
    env = arena.make(f"uno(players={len(hands)})", 1)
    env.reset([0])
    stock = np.zeros(108, int)
    stock[: len(pile)] = list(map(CARD_NAMES.index, pile))
    fields = {"hand": [counts(*hand) for hand in hands], "size": list(map(len, hands))}
    fields |= {"top": CARD_NAMES.index(top), "colour": COLOURS.index(top.split()[0])}
    env.arrange(
        fields
        | {"discards": counts(top), "pile": stock, "stock": len(pile), "player": 0, "direction": 1}
    )
    return env


def offered(env):
    return {ACTIONS[action] for action in np.flatnonzero(env.packed.legal[0])}


def play(env, *names):
    return [env.step([ACTIONS.index(name)]) for name in names][-1]


def allowed(view):
    if view["colour"] is None:
        return {f"name {colour}" for colour in COLOURS}
    moves = {"pass" if view["drawn"] else "draw"}
    for card in [view["drawn"]] if view["drawn"] else view["hand"]:
        colour, _, face = card.partition(" ")
        if colour == "wild":
            if not (face and any(each.startswith(view["colour"]) for each in view["hand"])):
                moves |= {f"{card} {each}" for each in COLOURS}
        elif colour == view["colour"] or face == view["top"].partition(" ")[2]:
            moves.add(card)
    return moves


@pytest.mark.parametrize("seats", [2, pytest.param(4, marks=pytest.mark.long), 10])
def test_random_play_keeps_the_rules_and_all_108_cards(seats):
    env, reshuffles, stock = arena.make(f"uno(players={seats})", 12), 0, 0
    step = env.reset()
    assert env.spec.seats == seats and len(uno.DECK) == 108
    for _ in range(400):
        tables = env._engine.records(np.arange(12))
        for at, held in enumerate(tables):
            pile = np.bincount(held["pile"][: held["stock"]], minlength=54)
            assert (
                held["hand"].sum(axis=0) + held["discards"] + pile == np.bincount(uno.DECK)
            ).all()
            assert (held["hand"].sum(axis=1) == held["size"]).all()
            assert {ACTIONS[a] for a in np.flatnonzero(step.legal[at])} == allowed(
                env.view(at, step.player[at])
            )
        reshuffles += ((stock < 4) & (tables["stock"] > stock) & ~step.terminated).sum()
        stock, step = tables["stock"], env.step(env.sample_actions())
    assert reshuffles > 12 + 5  # the first look counts each table


@pytest.mark.parametrize(
    ("move", "seats", "player", "sizes"),
    [
        ("red skip", 3, 2, [1, 1, 1]),
        ("red reverse", 3, 2, [1, 1, 1]),
        ("red reverse", 2, 0, [1, 1]),
        ("red draw two", 3, 2, [1, 3, 1]),
        ("wild draw four green", 3, 2, [1, 5, 1]),
        ("wild green", 3, 1, [1, 1, 1]),
    ],
)
def test_action_cards(move, seats, player, sizes):
    hands = [move.removesuffix(" green"), "blue 2"], *[["yellow 3"]] * (seats - 1)
    env = table("red 5", *hands, pile=("blue 1", "blue 3", "blue 4", "blue 5"))
    step, view = play(env, move), env.view(0, 1)
    assert (step.player[0], view["cards_left"]) == (player, sizes)
    assert view["colour"] == ("green" if "wild" in move else "red")
    assert step.obs[0, 108:112].tolist() == [colour == view["colour"] for colour in COLOURS]
    assert view["direction"] == (-1 if "reverse" in move else 1)


def test_only_a_card_that_was_just_drawn_may_follow_and_its_colour_is_chosen():
    env = table("red 5", ["red 1", "blue 2"], ["yellow 3"], pile=("blue 1", "wild"))
    play(env, "draw")
    assert offered(env) == {"pass", *(f"wild {colour}" for colour in COLOURS)}
    assert env.view(0, 1)["drawn"] is None
    assert play(env, "wild yellow").player[0] == 1 and offered(env) == {"yellow 3", "draw"}
    assert play(env, "draw").player[0] == 0  # the blue 1 does not fit


def test_with_no_card_left_to_draw_the_turn_passes_and_a_winner_is_paid_by_all():
    env = table("red 5", ["blue 2"], ["red 3"], ["green 1"], pile=())
    assert play(env, "draw").player[0] == 1 and env.view(0, 0)["hand"] == ["blue 2"]
    assert play(env, "red 3").rewards.tolist() == [[-0.5, 1, -0.5]]


def test_an_empty_pile_is_made_of_the_discards_below_the_top_card():
    env = table("red 5", ["red draw two", "blue 2"], ["yellow 3"], pile=("green 9",))
    play(env, "red draw two")
    view = env.view(0, 1)
    assert view["hand"] == ["red 5", "green 9", "yellow 3"]
    assert (view["discards"], view["pile"]) == (["red draw two"], 0)


def test_the_card_that_is_turned_up():
    env = arena.make("uno(players=4)", 2000)
    step, seen = env.reset(), set()
    for at in range(2000):
        view = env.view(at, 0)
        face = view["top"].partition(" ")[2] or "wild"
        first = {"skip": 1, "draw two": 1, "reverse": 3}.get(face, 0)
        assert (step.player[at], view["cards_left"]) == (
            first,
            [7 + 2 * (face == "draw two"), 7, 7, 7],
        )
        assert (view["colour"] is None) == (face == "wild")
        seen.add(face)
    assert seen == set(uno.FACES[:14])


def test_a_long_game_is_cut_off_and_pays_nothing():
    rows, payoffs = arena.make("uno(max_moves=6)", 50).run([arena.load("random")] * 2)
    assert not payoffs.any() and rows[0].truncated.any() and not rows[0].terminated.any()


def test_hidden_cards_change_no_observation_view_or_bots_move():
    env = arena.make("uno(players=3)", 100)
    env.reset()
    for _ in range(20):
        step = env.step(env.sample_actions())
    tables = env._engine.records(np.arange(100))
    for held, seat in zip(tables, step.player, strict=True):
        for other in {0, 1, 2} - {seat}:
            held["hand"][other] = np.roll(held["hand"][other], 1)
    views = [env.view(at, seat) for at, seat in enumerate(step.player)]
    after = env.arrange({"hand": tables["hand"], "pile": tables["pile"][:, ::-1]})
    assert (after.obs == step.obs).all() and (after.legal == step.legal).all()
    assert views == [env.view(at, seat) for at, seat in enumerate(step.player)]
    bot = arena.load("rule", "uno(players=3)")
    moves = [bot.probabilities(each.obs, each.legal, each.player) for each in (step, after)]
    assert (moves[0] == moves[1]).all()


def test_our_bot_is_at_least_as_strong_as_rlcards(monkeypatch, pytestconfig):
    monkeypatch.syspath_prepend(pytestconfig.rootpath / "benchmarks")
    from shedding_games import RLCardsUnoBot

    best = arena.evaluate("uno", ["rule", RLCardsUnoBot()], games=3000).standings[0]
    assert best.name == "rule" and best.low > 0
