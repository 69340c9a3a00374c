import dataclasses
from types import SimpleNamespace

import numpy as np
import pytest
import rlcard
from rlcard.games.mahjong.utils import init_deck
from rlcard.games.uno.card import UnoCard

import arena
from arena.games.adapters.rlcard.mahjong import MahjongJudger
from arena.games.adapters.rlcard.table import generator_state
from arena.games.catalog import find_game

TILES = {
    f"{tile.type[0]}{tile.trait}" if tile.trait.isdigit() else tile.trait: tile
    for tile in init_deck()
}
PONG, CHOW, GONG, STAND = range(34, 38)


def table_of(name, seed=0):
    table = find_game(f"rlcard:{name}").make_table()
    table.deal(seed)
    return table


def tiles(text):
    return [TILES[name] for name in text.split()]


def test_a_peasant_sees_the_last_moves_of_the_landlord_and_its_partner():
    table, rng = table_of("doudizhu"), np.random.default_rng(0)
    feature, last = rlcard.make("doudizhu").get_action_feature, np.zeros((3, 54))
    while (seat := table.player) != arena.OVER:
        if seat:
            assert table.observe(seat)[756:864].tolist() == [*last[0], *last[3 - seat]]
        action = int(rng.choice(sorted(table.legal())))
        last[seat] = feature(action)
        table.act(action)


def test_a_wild_shows_the_colour_that_must_be_followed():
    """Whether it was played from the hand, drawn, or turned up at the deal."""
    table, rng, ways = table_of("uno"), np.random.default_rng(0), set()
    for seed in range(60):
        table.deal(seed)
        way = "dealt"
        while table.player != arena.OVER:
            top = table._env.game.round.target
            if top.type == "wild":
                shown = np.argwhere(table.observe(table.player)[3]).tolist()
                assert shown == [["rgby".index(top.color), 13 + (top.trait != "wild")]]
                assert table.view(0)["target"] == f"{top.color}-{top.trait}"
                ways.add(way)
            action = int(rng.choice(sorted(table.legal())))
            way = "drawn" if action == 60 else "played"
            table.act(action)
    assert ways == {"dealt", "drawn", "played"}


class Watcher(arena.Policy):
    name = "watcher"

    def probabilities(self, obs, legal, player=None):
        self.seen = obs[0]
        return legal / legal.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("names_game", [True, False])
@pytest.mark.parametrize(("name", "games"), [("uno", 6), ("doudizhu", 1), ("limit-holdem", 8)])
def test_an_agent_sees_in_rlcard_what_it_sees_here_and_rlcards_agents_their_own(
    name, games, names_game
):
    table, theirs, watcher = table_of(name), rlcard.make(name), Watcher()
    watcher.spec = find_game(f"rlcard:{name}").spec if names_game else None
    agent, faults = arena.to_rlcard_agent(watcher), 0
    for seed in range(games):
        bits = np.random.PCG64()
        bits.state, theirs.game.np_random = generator_state(seed), np.random.RandomState(bits)
        state, seat = theirs.reset()
        table.deal(seed)
        while not theirs.is_over():
            before = state["obs"].copy()
            action, size = agent.step(state), len(before)
            assert np.array_equal(watcher.seen[:size], table.observe(seat)[:size])
            assert np.array_equal(state["obs"], before)
            if name != "limit-holdem":
                assert np.array_equal(table.native().state["obs"], before)
            faults += not np.array_equal(watcher.seen[:size], before)
            state, seat = theirs.step(action)
            table.act(action)
    assert faults  # so a user's own environment is still RLCard's


def test_an_agent_in_rlcard_sees_the_named_colour_after_the_deck_is_shuffled_anew():
    env, watcher = rlcard.make("uno", {"seed": 0}), Watcher()
    _, seat = env.reset()
    game = env.game
    game.players[seat].hand.append(UnoCard("wild", "r", "wild_draw_4"))
    game.round.played_cards += game.dealer.deck
    game.dealer.deck.clear()
    state, _ = env.step("b-wild_draw_4", raw_action=True)
    arena.to_rlcard_agent(watcher).step(state)
    assert state["raw_obs"]["played_cards"] == []
    assert np.argwhere(watcher.seen[3]).tolist() == [[2, 14]]


@pytest.mark.parametrize(
    ("hand", "exposed", "wins"),
    [
        ("b1 b2", 4, False),
        ("b1", 4, False),
        ("red red", 4, True),
        ("b1 b1 b1 b2 b3", 3, True),
        ("b1 b1 b2 b2 b3 b3 east east", 2, True),
        ("b1 b1 b1 b2 b3 b4 b5 b6 b7 b8 b9 b9 b9 b5", 0, True),
        ("b8 b9 b1 c5 c5", 3, False),
        ("b1 c2 d3 c5 c5", 3, False),
        ("red green white c5 c5", 3, False),
    ],
)
def test_a_win_at_mahjong_takes_four_sets_and_a_pair(hand, exposed, wins):
    player = SimpleNamespace(hand=tiles(hand), pile=[tiles("d9 d9 d9")] * exposed)
    assert MahjongJudger(None).judge_hu(player)[0] == wins


@pytest.mark.parametrize(("held", "offered"), [("b9 b1", False), ("b1 b2", True)])
def test_a_chow_is_a_run_of_three(held, offered):
    discard = tiles("b3" if offered else "b2")
    player = SimpleNamespace(hand=tiles(held), get_player_id=lambda: 1)
    claim, *_ = MahjongJudger(None).judge_chow(SimpleNamespace(table=discard), [player], 0)
    assert bool(claim) == offered


def test_players_who_claim_all_they_can_keep_whole_hands_and_win_with_a_pair():
    table, wins, gongs = table_of("mahjong"), 0, 0
    for seed in range(25):
        table.deal(seed)
        while (seat := table.player) != arena.OVER:
            legal, held = sorted(table.legal()), table.observe(seat)[0].sum(axis=1)
            action = legal[0] if STAND in legal else min(legal, key=held.__getitem__)
            gongs += action == GONG
            paid = table.act(action)
        for player, payoff in zip(table._env.game.players, paid, strict=True):
            assert len(player.hand) + 3 * len(player.pile) in ((14,) if payoff > 0 else (13, 14))
            assert payoff <= 0 or len(set(player.hand)) < len(player.hand)
        wins += max(paid) > 0
    assert wins and gongs


@pytest.mark.parametrize("name", ["uno", "mahjong"])
def test_an_agent_stored_under_the_uncorrected_rules_plays_with_a_note(name):
    old = dataclasses.replace(find_game(f"rlcard:{name}").spec, rules_version=1)
    arena.learner("dqn", old).snapshot().save("old.safetensors")
    with pytest.warns(UserWarning, match=r"rules 1\), and now plays .*rules 2"):
        assert arena.evaluate(f"rlcard:{name}", ["old.safetensors", "random"], games=4).deals
