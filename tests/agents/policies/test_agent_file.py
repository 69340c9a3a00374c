import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from fuzzing import capped_memory
from safetensors.numpy import save_file
from stored import rewrite
from torch import nn
from toys import situations, walk

import arena
from arena.agents.policies.mixture import Mixture
from arena.core.errors import Notice


@pytest.fixture
def agent(leduc_run):
    return Path(shutil.copy(leduc_run.path / "agent.safetensors", "my agent é.bin"))


def test_a_file_loads_under_any_name_and_answers_one_situation(agent, leduc_run):
    obs, legal = situations("leduc")
    one = arena.load(agent).probabilities(obs[7].tolist(), legal[7].tolist())
    assert one == pytest.approx(leduc_run.policy.probabilities(obs, legal)[7], abs=1e-5)


@pytest.mark.parametrize("share", [0, 0.0002, 0.02, 0.5, 0.9999])
def test_a_cut_file_is_refused(agent, share):
    agent.write_bytes(agent.read_bytes()[: int(share * agent.stat().st_size)])
    with pytest.raises(arena.ArenaError, match="cut short"):
        arena.load(agent)


def test_foreign_files_are_refused_and_never_unpickled(leduc_run):
    class Marker:
        def __reduce__(self):
            return Path.touch, (Path("unpickled"),)

    Path("model.pt").write_bytes(pickle.dumps(Marker()))
    save_file({"weight": np.zeros(3)}, "other.safetensors")
    for path in ("model.pt", "other.safetensors", leduc_run.path / "checkpoint.safetensors"):
        with pytest.raises(arena.ArenaError, match="not an arena agent file"):
            arena.load(path)
    assert not Path("unpickled").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda document, _: document.update(version=99), "Upgrade arena"),
        (lambda document, _: document.pop("policy"), "lacks 'policy'"),
        (lambda document, _: document.update(kind="json:loads"), "Unknown kind of agent"),
        (lambda document, _: document["game"].update(seats="two"), "damaged"),
        (lambda document, _: document["policy"]["architecture"].update(hidden=[3]), "damaged"),
        (lambda _, tensors: tensors["policy/weights/head.bias"].fill(np.nan), "not finite"),
        (lambda _, tensors: tensors.pop("policy/weights/head.bias"), "damaged"),
    ],
)
def test_a_damaged_file_is_refused(agent, change, message):
    rewrite(agent, change)
    with pytest.raises(arena.ArenaError, match=message):
        arena.load(agent)


def changed(name, change):
    return lambda _, tensors: tensors.update({name: np.array(change(tensors[name]))})


def first_member(**changes):
    return lambda document, _: document["policy"]["members"][0].update(changes)


@pytest.mark.parametrize(
    ("kind", "change", "message"),
    [
        ("linear", changed("policy/weights", np.transpose), "do not fit"),
        ("linear", changed("policy/moments/mean", lambda mean: mean[1:]), "do not fit"),
        ("linear", lambda document, _: document["policy"].update(temperature=-1), "impossible"),
        ("table", changed("policy/inputs", np.zeros_like), "a situation twice"),
        ("table", changed("policy/legal", lambda legal: legal[1:]), "does not fit"),
        ("table", changed("policy/probabilities", np.ones_like), "sum to 1"),
        ("table", changed("policy/probabilities", lambda table: table[1:]), "of shape"),
        ("mixture", changed("policy/weights", np.ones_like), "no distribution"),
        ("mixture", changed("policy/weights", lambda weights: weights[:1]), "no distribution"),
        ("mixture", changed("policy/members/1/policy/legal", np.transpose), "does not fit"),
        ("mixture", first_member(kind="mixture"), "among its members"),
        ("mixture", first_member(kind="learner", policy={"learner": "dqn"}), "kinds of their own"),
    ],
)
def test_a_damaged_file_of_another_kind_is_refused(kind, change, message):
    linear = arena.learner("ars", arena.make("kuhn", tables=1).spec).snapshot()
    table = arena.Oracle("kuhn", "best-response").respond(0, "random")
    mixture = Mixture("mix", table.spec, [linear, table], np.full((2, 2), 0.5))
    {"linear": linear, "table": table, "mixture": mixture}[kind].save("agent")
    arena.load("agent")
    rewrite(Path("agent"), change)
    with pytest.raises(arena.ArenaError, match=f"damaged.*{message}"):
        arena.load("agent")


def in_game(**changes):
    return lambda document, _: document["game"].update(changes)


def in_architecture(**changes):
    return lambda document, _: document["policy"]["architecture"].update(changes)


def repeated(document, tensors):
    tensors["large"] = np.zeros(2**20, np.uint8)
    document["origin"]["copies"] = [{"$tensor": "large"}] * 2000


def empty_rows(document, tensors):
    tensors["rows"] = np.zeros((10**12, 0))
    document["game"]["actions"] = {"$tensor": "rows"}


def wide_moves(document, tensors):
    tensors["bits"] = np.zeros((3, 2**17), np.uint8)
    document["game"]["most_legal"] = 2
    document["moves"] = {"features": 2**20, "bits": {"$tensor": "bits"}}
    document["policy"]["architecture"]["move_hidden"] = [4096]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (in_game(actions=10**12), "at most 1,048,576 actions"),
        (in_game(seats=10**12, teams=[]), "at most 1,024 seats"),
        (in_game(obs_shape=[10**6, 10**6]), "at most 134,217,728 observed values"),
        (in_game(obs_shape=[2**27]), "weights do not fit"),
        (in_game(obs_fields=[["a", [8, 8], "uint8"]] * 2000), "at most 1,024 observed arrays"),
        (in_game(obs_fields=[["a", [8, 8], "uint8"]]), "bytes of its fields"),
        (in_game(obs_dtype="object"), "must observe numbers"),
        (in_game(adapt_policy="os:system"), "has no 'adapt_policy'"),
        (in_architecture(hidden=[9000, 9000]), "weights do not fit"),
        (lambda document, _: document.update(kind="steering"), "kind does not fit"),
        (lambda document, _: document["policy"].update(temperature=10**400), "too large"),
        (changed("policy/weights/head.bias", np.complex64), "type complex64"),
        (changed("policy/weights/head.bias", lambda _: [1e300] * 3), "impossible"),
        (repeated, "more data than it holds"),
        (empty_rows, "more data than it holds"),
        (wide_moves, "weights do not fit"),
    ],
)
def test_what_a_file_claims_is_checked_before_it_is_built(change, message):
    arena.learner("dqn", arena.make("leduc", tables=1).spec).snapshot().save("agent")
    rewrite(Path("agent"), change)
    with capped_memory(2**28), pytest.raises(arena.ArenaError, match=message):
        arena.load("agent")


@pytest.mark.parametrize(
    ("shape", "claimed"),
    [
        ([1, 9000, 9000], {"layers": ["conv(1,1)"], "hidden": [1]}),  # a wide first dense layer
        ([1, 100, 100], {"layers": ["conv(1000,1)"], "hidden": [9]}),
        ([9000, 100, 100], {"layers": ["conv(1,100)"], "hidden": [1]}),  # a deep convolution
        ([1, 300, 300], {"module": "flat", "hidden": [1000]}),
    ],
)
def test_what_comes_before_the_hidden_layers_is_checked_too(shape, claimed):
    def change(document, _):
        document["game"]["obs_shape"] = shape
        document["policy"]["architecture"].update(claimed)

    arena.register("module", "flat", lambda spec: nn.Flatten())
    arena.learner("dqn", arena.make("leduc", tables=1).spec).snapshot().save("agent")
    rewrite(Path("agent"), change)
    with capped_memory(2**26), pytest.raises(arena.ArenaError, match="weights do not fit"):
        arena.load("agent")


def test_no_engine_starts_for_the_game_that_a_file_names(cli, monkeypatch):
    linear = arena.learner("ars", arena.make("kuhn", tables=1).spec).snapshot()
    Mixture("mix", linear.spec, [linear, linear], np.full((2, 2), 0.5)).save("agent")
    monkeypatch.setattr("arena.games.registry.library", pytest.fail)
    for name, message in ("doom:Basic", "cannot be listed"), ("leduc", "not those of leduc"):
        rewrite(Path("agent"), in_game(name=name, layout="other"))
        with pytest.raises(arena.ArenaError, match=message):
            arena.load("agent").probabilities(*situations("kuhn"))
        assert cli("show", "agent", "--chart").status == 2


@pytest.mark.parametrize("game", ["kuhn", "leduc(players=3)"])
def test_an_agent_for_another_game_is_refused(agent, game):
    with pytest.raises(arena.ArenaError, match=r"an agent for leduc\(players=2\)"):
        arena.evaluate(game, [agent, "random"])


def test_other_rules_with_the_same_layout_give_a_notice():
    arena.learner("dqn", walk().spec).snapshot().save("walker.safetensors")
    with pytest.warns(Notice, match="rules 2"):
        arena.load("walker.safetensors", walk(spec={"rules_version": 2}))


def test_what_is_missing_is_named():
    Path("empty").mkdir()
    for entrant, message in [("empty", "holds no agent"), ("rule", "game="), ("x", "Unknown")]:
        with pytest.raises(arena.ArenaError, match=message):
            arena.load(entrant)


def test_the_home_folder_is_understood_in_saving_as_in_loading(leduc_run, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    leduc_run.policy.save("~/mine.safetensors")
    assert (tmp_path / "home/mine.safetensors").exists()
    assert arena.load("~/mine.safetensors").game == leduc_run.policy.game


def test_what_is_no_entrant_is_not_loaded():
    with pytest.raises(arena.ArenaError, match="not a policy"):
        arena.load(None)
