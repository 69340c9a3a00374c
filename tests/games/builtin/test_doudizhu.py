"""Dou Dizhu, against RLCard's engine."""

from types import SimpleNamespace

import numpy as np
import pytest
from rlcard.games.doudizhu.judger import DoudizhuJudger
from rlcard.games.doudizhu.utils import CARD_TYPE, ID_2_ACTION, get_gt_cards

import arena
from arena.core.errors import Notice
from arena.games.builtin.doudizhu import moves, observation
from arena.games.builtin.doudizhu.moves import MOST_LEGAL, NAMES, PASS, RANKS, spelled
from arena.games.builtin.doudizhu.rlcard_layout import _translated

RICHEST = "333444555666789TJQKA"


def packed(cards):
    return sum(16 ** RANKS.index(card) for card in cards)


def holding(hands, rivals=None):
    """Tables at which the landlord has these hands, and must beat these moves."""
    env, recent = arena.make("doudizhu", len(hands)), np.full((len(hands), 9), PASS)
    recent[:, 0] = PASS if rivals is None else rivals
    env.reset()
    held = [[packed(hand), 1, 1] for hand in hands]
    return env, env.arrange({"hand": held, "recent": recent})


def theirs(hand, rival):
    if rival == PASS:
        return DoudizhuJudger.playable_cards_from_hand(hand)
    jokers = {"B": "BJ", "R": "RJ"}
    cards = [SimpleNamespace(rank="" if c in jokers else c, suit=jokers.get(c)) for c in hand]
    return get_gt_cards(
        SimpleNamespace(current_hand=cards), SimpleNamespace(played_cards=NAMES[rival])
    )


def test_each_move_has_rlcards_number_kind_and_order():
    assert list(NAMES) == ID_2_ACTION and len(NAMES) == 27_472
    named = {}
    for move, name in enumerate(NAMES[:PASS]):
        ((kind, weight),) = CARD_TYPE[0][name]
        ours = moves.KIND[move], moves.LENGTH[move], int(moves.MAIN[move]) - int(weight)
        assert named.setdefault(kind, ours) == ours and spelled(moves.CARDS[move]) == name
    assert len({ours[:2] for ours in named.values()}) == len(named) == 37


def test_the_legal_moves_are_rlcards_on_thousands_of_positions():
    """Hands from few ranks, because fair deals seldom have airplanes."""
    rng, hands, rivals = np.random.default_rng(0), [], []
    while len(hands) < 3000:
        ranks = np.roll(np.arange(15), rng.integers(15))[: rng.integers(7, 16)]
        deck = np.repeat(ranks, np.where(ranks < 13, 4, 1))
        hands.append(
            "".join(RANKS[at] for at in np.sort(rng.permutation(deck)[: rng.integers(1, 21)]))
        )
        kind = rng.integers(14)
        of_kind = np.flatnonzero((kind == moves.KIND) & (rng.integers(5, 21) + 5 >= moves.SIZE))
        rivals.append(PASS if len(hands) % 2 else rng.choice(of_kind[: len(of_kind) // 2 + 1]))
    legal, met = holding(hands, rivals)[1].legal, set()
    for row, (hand, rival) in enumerate(zip(hands, rivals, strict=True)):
        assert sorted(NAMES[move] for move in legal[row]) == sorted(theirs(hand, rival)), hand
        assert (np.diff(legal[row]) > 0).all()
        met |= {(rival == PASS, kind) for kind in moves.KIND[legal[row]]}
    assert len(met) == 14 + 15  # each kind has led and has followed


def test_whole_games_go_as_in_rlcard_and_a_layout_adapter_sees_the_same():
    games = 40
    with arena.make("rlcard:doudizhu", games) as outside:
        step, env = outside.reset(range(games)), arena.make("doudizhu", games)
        env.reset(range(games))
        dealt = [
            [packed(p.initial_hand) for p in t._env.game.players] for t in outside._engine._tables
        ]
        ours = env.arrange({"hand": dealt})
        while len(playing := np.flatnonzero(step.player >= 0)):
            assert (ours.player == step.player).all()
            shown = step.obs[playing], step.legal[playing], step.player[playing]
            _, obs, slots = _translated(*shown)
            assert (obs == ours.obs[playing]).all() and (slots == ours.legal[playing].slots()).all()
            actions = env.sample_actions()
            step, ours = outside.step(actions), env.step(actions)
            assert ((ours.rewards > 0) == (step.rewards > 0)).all()


def test_the_richest_hand_fills_its_slots_and_is_played_and_learned_from():
    env, step = holding([RICHEST])
    assert len(step.legal.ids) == len(theirs(RICHEST, PASS)) == MOST_LEGAL
    for policy in arena.load("rule", "doudizhu"), arena.learner("dmc", env.spec).snapshot():
        assert policy.probabilities(step.obs, step.legal).shape == (MOST_LEGAL,)
    assert env.step(step.legal.ids[-1:]).player[0] in (0, 1)


def test_a_moves_inputs_are_the_hand_that_it_leaves_and_the_unseen_ranks_that_top_it():
    hand = "33344455567889TJQ2BR"
    env, step = holding([hand])
    obs, leads = np.append(step.obs[0], 0), step.legal.ids  # a place of -1 reads the 0
    shown = {NAMES[move]: obs[env.spec.move_inputs[move]] for move in leads}
    assert len(shown) > 100
    for name, inputs in shown.items():
        assert observation.cards_at(inputs, 0) == packed(hand) - packed(name)

    def topped_by(name):
        return "".join(np.array(list(RANKS))[shown[name][54:69] > 0])

    assert [topped_by(name) for name in ("Q", "88", "3555", "B")] == [
        "KA2",
        "9TJQKA2",
        "679TJQKA2",
        "",
    ]
    assert shown["8"][69:].tolist() == [1, 0, 0, 1, 0, 1, 1, 1, 1, 0, 1, 1, 1]
    assert (env.spec.move_inputs[PASS, 54:] == -1).all()


def test_kickers():
    legal = {NAMES[move] for move in holding(["333444555777799BR"])[1].legal.ids}
    assert {"33344499", "3334445B", "777799", "3337777B"} - legal == {"3337777B"}
    assert not {"333444BR", "7777BR"} & legal  # both jokers are a rocket, and no kickers


def test_random_play_conserves_cards_and_the_landlord_wins_about_35_percent():
    env, games = arena.make("doudizhu(bombs=true)", 2000), 20_000
    step, payoffs, bombs = env.reset(range(games)), np.zeros((games, 3)), np.zeros(games, int)
    while len(playing := np.flatnonzero(step.player >= 0)):
        tables, numbers = env._engine.records(playing), step.game[playing]
        assert ((tables["hand"] + tables["played"]).sum(axis=1) == moves.DECK).all()
        assert (sum(tables["hand"] >> 4 * rank & 15 for rank in range(15)) == tables["left"]).all()
        actions = env.sample_actions()
        bombs[numbers] += (actions[playing] >= 27_457) & (actions[playing] < PASS)
        step = env.step(actions)
        payoffs[numbers] += step.rewards[playing]
    assert (payoffs[:, 0] > 0).mean() == pytest.approx(0.346, abs=0.012)
    assert (payoffs[:, 1] == payoffs[:, 2]).all() and (payoffs[:, 0] == -payoffs[:, 1]).all()
    assert (np.abs(payoffs[:, 0]) == 2**bombs).all() and bombs.max() > 1
    plain = arena.make("doudizhu", 500).run([arena.load("random")] * 3)[1]
    assert set(plain.ravel()) == {-1, 1}


def test_hidden_cards_change_no_observation_and_no_bots_move():
    env, rng = arena.make("doudizhu", 200), np.random.default_rng(0)
    bot, step = arena.load("rule", "doudizhu"), env.reset()
    for _ in range(12):
        step = env.step(env.sample_actions())
    hands = env._engine.records(np.arange(200))["hand"]
    before = hands.copy()
    for hand, seat in zip(hands, step.player, strict=True):
        one, other = (seat + 1) % 3, (seat + 2) % 3
        cards, count = (
            rng.permutation(list(spelled(hand[one] + hand[other]))),
            len(spelled(hand[one])),
        )
        hand[one], hand[other] = packed(cards[:count]), packed(cards[count:])
    view, after = env.view(0, step.player[0]), env.arrange({"hand": hands})
    assert (hands != before).any(axis=1).all() and env.view(0, step.player[0]) == view
    assert (after.obs == step.obs).all() and (after.legal.ids == step.legal.ids).all()
    assert (
        bot.probabilities(after.obs, after.legal) == bot.probabilities(step.obs, step.legal)
    ).all()


def test_the_landlords_latest_move_is_the_one_that_shows():
    env = holding(["3452"])[0]
    for name in ("2", "pass", "pass", "3"):
        step = env.step([NAMES.index(name)])
    assert spelled(observation.cards_at(step.obs[0], observation.LATEST)) == "3"
    assert env.view(0, 1)["recent"] == ["2", "pass", "pass", "3"]


def test_our_bot_beats_rlcards_in_its_own_game():
    ours = arena.load("rule", "doudizhu")
    ours.name = "ours"
    best = arena.evaluate("rlcard:doudizhu", [ours, "rule"], games=200, workers=0).standings[0]
    assert best.name == "ours" and best.low > 0.55


def test_a_trained_agent_plays_rlcards_layout_everywhere(recwarn):
    arena.learner("dmc", arena.make("doudizhu", 1).spec, hidden=[8]).snapshot().save(
        "ours.safetensors"
    )
    adapted, step = (
        arena.load("ours.safetensors", "rlcard:doudizhu"),
        arena.make("rlcard:doudizhu", 2).reset(),
    )
    chances = adapted.probabilities(step.obs, step.legal, step.player)
    assert chances.sum(axis=1).tolist() == [1, 1] and not chances[~step.legal].any()
    small = {
        "train.tables": 2,
        "train.evaluations": 1,
        "train.evaluation_games": 2,
        "agent.hidden": [4],
    }
    run = arena.train(
        "rlcard:doudizhu", opponent="ours.safetensors", steps=20, settings=small, progress=False
    )
    assert arena.resume(run.path, steps=20, progress=False).metrics[-1]["steps"] >= 40
    assert not [each for each in recwarn if each.category is Notice]
    with pytest.raises(arena.ArenaError, match="cannot play"):
        arena.load(run.path, "doudizhu")
