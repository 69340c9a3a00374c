import io
import json
from pathlib import Path

import numpy as np
import pytest
from stored import rewrite

import arena

ICE = "gym:FrozenLake-v1(is_slippery=false)"
WALK = {"states": [0, 4, 8, 9, 13, 14, 15], "actions": [1, 1, 2, 1, 2, 2]}


def test_a_recording_holds_every_seats_moves_and_a_seed_repeats(cli):
    done = cli("record", "leduc", "rule", "--games", 5000, "--out", "demos.safetensors")
    assert done.status == 0 and "5,000 games" in done.out
    demos = arena.load_demonstrations("demos.safetensors")
    assert len(demos) == 5000 and demos.seat.tolist() == [0, 1] * 5000
    assert not demos.score.reshape(-1, 2).sum(axis=1).any() and demos.score.any()
    assert (demos.obs[:, :2].argmax(axis=1) == demos.seat[demos.episode]).all()
    chances = arena.load("rule", "leduc").probabilities(demos.obs, demos.legal)
    assert chances[np.arange(len(chances)), demos.action].all()
    assert arena.record("leduc", "rule", 5000).digest() == demos.digest()
    assert arena.record("leduc", "rule", 5000, seed=1).digest() != demos.digest()
    before = Path("demos.safetensors").read_bytes()
    again = cli("record", "kuhn", "rule", "--out", "demos.safetensors")
    assert again.status == 2 and Path("demos.safetensors").read_bytes() == before


def test_a_person_is_recorded_over_two_sessions(cli, monkeypatch):
    moves = "down\ndown\nright\ndown\nright\nright\n"
    for typed in (moves + "down\n", moves):  # a game that is left unfinished is not kept
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        done = cli("play", ICE, "--record", "me.safetensors")
        assert done.status == 0 and "me.safetensors: 1." in done.out and "@ H . H" in done.out
    listed = arena.load_demonstrations([WALK | {"rewards": [0, 0, 0, 0, 0, 1]}] * 2, ICE)
    assert arena.load_demonstrations("me.safetensors").digest() == listed.digest()
    other = cli("play", "maze", "--record", "me.safetensors")
    assert other.status == 2 and "another game" in other.err


def test_an_amount_off_the_menu_is_recorded_as_the_nearest_raise(cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("raise 190\n" + "call\n" * 9))
    arena.register("policy", "caller", Caller())
    cli("play", "nolimit-holdem", "caller", "--seat", 1, "--games", 1, "--record", "me.safetensors")
    demos = arena.load_demonstrations("me.safetensors")
    assert demos.spec.actions[demos.action[0]] == "all-in" and demos.seat.tolist() == [1]


class Caller(arena.Policy):
    def probabilities(self, obs, legal, player=None):
        return np.eye(legal.shape[1])[[1] * len(legal)]


@pytest.mark.parametrize(
    "given",
    [
        WALK,
        {"game": ICE, "games": [WALK]},
        [{"observations": np.eye(16)[WALK["states"]].tolist(), "actions": WALK["actions"]}],
        [WALK | {"actions": ["down", "Down", "right", "1", 2.0, "right"]}],
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_lists_load_as_people_write_them(given, encoding):
    Path("demos.JSON").write_text(json.dumps(given), encoding)
    demos = arena.load_demonstrations("demos.JSON", ICE)
    assert demos.next_obs.argmax(axis=1).tolist() == WALK["states"][1:]
    assert demos.action.tolist() == WALK["actions"]


def test_a_mistyped_key_gets_a_note_and_another_format_is_pointed_to_json():
    with pytest.warns(match="not read: reward"):
        arena.load_demonstrations([WALK | {"reward": 1}], ICE)
    Path("demos.csv").write_text("state,action\n0,1\n")
    with pytest.raises(arena.ArenaError, match=r"go in a \.json file"):
        arena.load_demonstrations("demos.csv", ICE)


def test_another_map_is_another_game():
    with pytest.raises(arena.ArenaError, match="another game"):
        arena.load_demonstrations(
            arena.record(ICE, "random", 1), f"{ICE[:-1]},desc={['SFFG'] * 4})"
        )


def test_pairs_without_the_last_state_are_enough_with_a_model():
    pairs = [list(zip(WALK["states"], np.array(WALK["actions"]), strict=False))]
    last = arena.imitate(ICE, pairs, iterations=2, progress=False).metrics[-1]
    assert (last["true_return"], last["value_lost"]) == (1, 0)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ([], "list of games"),
        ([WALK, {"states": [0, 4]}], "Game 2: It needs states, and at least one action"),
        ([{"states": [0, 4, 8, 9], "actions": [1]}], "4 states and 1 actions"),
        ([{"states": [0, 17], "actions": [1]}], "17 is no state"),
        ([{"states": [0, 4.5], "actions": [1]}], "4.5 is no state"),
        ([{"states": [0, None], "actions": [1]}], "finite numbers"),
        ([{"states": [[0, 1]], "actions": [1]}], r"shape \(16,\)"),
        ([{"states": [0, 4], "actions": [4]}], "from 0 to 3"),
        ([{"states": [0, 4], "actions": ["dwon"]}], "Did you mean 'down'"),
        (
            [WALK, {"states": [0, 4, 9], "actions": [1, 1]}],
            "Game 2, move 2.*4 to 8, and never to 9",
        ),
        ([{"states": [0, 1, 5, 6], "actions": [2, 1, 2]}], "move 3.*over in state 5"),
        ({"game": "gym:FrozenLake-v1", "games": [WALK]}, "is_slippery=True.*another game"),
    ],
)
def test_wrong_lists_are_refused_with_the_place_and_the_cause(given, words):
    with pytest.raises(arena.ArenaError, match=words):
        arena.imitate(ICE, given, out="run")
    assert not Path("run").exists()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda document, _: document.update(version=2), "Upgrade"),
        (lambda _, arrays: arrays["played/length"].fill(1), "episodes do not fit"),
        (lambda _, arrays: arrays["played/action"].fill(10), "illegal"),
        (
            lambda _, arrays: arrays.update({"played/obs": arrays["played/legal"]}),
            "obs does not fit",
        ),
    ],
)
def test_a_damaged_file_is_refused(change, words):
    arena.record("maze", "rule", 9, "demos.safetensors")
    rewrite("demos.safetensors", change)
    with pytest.raises(arena.ArenaError, match=words):
        arena.load_demonstrations("demos.safetensors")


def test_a_discrete_state_is_read_as_gymnasium_gives_it():
    def listed(*states):
        game = {"states": states, "actions": [1], "rewards": -1}
        return arena.load_demonstrations([game], "gym:Blackjack-v1")

    demos = listed((14, 10, False), (24, 10, False))
    assert np.flatnonzero(demos.obs).tolist() == [14, 42, 43] and demos.score.tolist() == [-1]
    with pytest.raises(arena.ArenaError, match=r"shape \(45,\)"):
        listed(14, 24)
    with pytest.raises(arena.ArenaError, match=r"11 is no state.*0 to 10"):
        listed((14, 11, 0))
    wrapped = "gym:Taxi-v4(fickle_passenger=true)"  # which has no model
    assert arena.load_demonstrations([[[499, 0]]], wrapped).obs.argmax() == 499


def test_a_folder_is_no_file_of_demonstrations(cli):
    Path("expert").mkdir()
    done = cli("irl", ICE, "expert")
    assert done.status == 2 and "`arena record`" in done.err


@pytest.mark.parametrize("name", ["me.mp4", "me.csv", "run/demonstrations.safetensors"])
def test_a_recording_takes_no_other_formats_name_and_no_runs_copy(cli, name):
    arena.record(ICE, "random", 1, "run/demonstrations.safetensors")
    Path("run/checkpoint.safetensors").touch()
    done = cli("play", ICE, "--record", name)
    assert done.status == 2 and name in done.err
