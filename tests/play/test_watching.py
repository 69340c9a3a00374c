import io
import json
import re
import sys
from pathlib import Path

import gymnasium
import imageio.v2 as imageio
import numpy as np
import pygame
import pytest
from gymnasium import spaces

import arena


class Lamp(gymnasium.Env):
    """Three steps that pay 2 each, and brighten the picture."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}  # noqa: RUF012

    def __init__(self, render_mode=None, drawn="image", steered=False):
        self.render_mode, self._drawn = render_mode, drawn
        self.action_space = spaces.Box(-1, 1, (2,)) if steered else spaces.Discrete(2)
        self.observation_space = spaces.Dict(step=spaces.Discrete(4), noise=spaces.Box(0, 1, (2,)))

    def reset(self, seed=None, options=None):
        self._step = 0
        return {"step": 0, "noise": np.zeros(2, "f")}, {}

    def step(self, action):
        self._step += 1
        return {"step": self._step, "noise": np.ones(2, "f")}, 2.0, self._step == 3, False, {}

    def render(self):
        image = np.full((21, 33, 3), (60 * self._step, 0, 0), np.uint8)
        return {"image": image, "text": f"lamp at {self._step}"}.get(self._drawn)


@pytest.fixture(autouse=True)
def _lamp_and_no_display(monkeypatch):
    entry = gymnasium.envs.registration.EnvSpec("Lamp-v0", Lamp)
    monkeypatch.setitem(gymnasium.registry, entry.id, entry)
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")


@pytest.mark.parametrize("suffix", ["mp4", "webm", "gif"])
def test_a_video_has_every_frame_and_holds_the_last(cli, suffix):
    game = "gym:Lamp-v0(steered=true)"
    outcome = cli("play", game, "random", "--video", f"lamp.{suffix}", "--games", 2)
    assert (outcome.status, outcome.err) == (0, "")
    reds = [int(frame[5, 5, 0]) for frame in imageio.mimread(f"lamp.{suffix}")]
    assert reds == pytest.approx([0, 60, 120, *[180] * 5] * 2, abs=6)
    assert [path.name for path in Path().iterdir()] == [f"lamp.{suffix}"]


def test_without_a_display_the_score_is_printed_beside_the_shaped_reward(cli):
    outcome = cli("play", "gym:Lamp-v0(reward=clipped)", "--watch", "--games", 2)
    assert outcome.err.count("no display") == 1
    assert outcome.out.splitlines()[1:] == [
        "Game 1: score 6 (shaped reward 3), 3 steps.",
        "Game 2: score 6 (shaped reward 3), 3 steps.",
        "Mean of 2 games: score 6 (shaped reward 3).",
    ]


def test_a_window_shows_the_frames_and_closing_it_keeps_the_video(cli, monkeypatch):
    def flip():
        reds.append(pygame.display.get_surface().get_at((300, 200)).r)
        if len(reds) == 4:
            pygame.event.post(pygame.event.Event(pygame.QUIT))

    reds = []
    monkeypatch.setattr("arena.play.window._UNSEEN", ())
    monkeypatch.setattr(pygame.display, "flip", flip)
    assert cli("play", "gym:Lamp-v0", "--video", "lamp.mp4").status == 0
    assert reds == [0, 60, 120, 180] and len(imageio.mimread("lamp.mp4")) == 5


def test_text_is_printed_and_a_game_that_draws_nothing_is_scored(cli):
    told = cli("play", "gym:Lamp-v0(drawn=text)", "--watch", "--games", 1).out
    assert re.findall(r"lamp at (\d)", told) == list("0123")
    outcome = cli("play", "gym:Lamp-v0(drawn=nothing)", "--watch", "--games", 1)
    assert "does not render" in outcome.err and "Game 1: score 6, 3 steps." in outcome.out


def test_an_agent_is_watched_with_its_own_parts(cli):
    spec = arena.make("gym:CartPole-v1(state=stack(2),reward=scaled(3))", tables=1).spec
    arena.learner("dqn", spec).snapshot().save("a.safetensors")
    first, again = (
        cli("play", "gym:CartPole-v1", "a.safetensors", "--video", video, "--games=1", "--seed=1")
        for video in ("a.gif", "b.gif")
    )
    score, shaped, steps = map(int, re.search(r"(\d+) \(.* (\d+)\), (\d+)", first.out).groups())
    assert score == steps == shaped / 3 and again.out == first.out.replace("a.gif", "b.gif")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("play gym:Lamp-v0 --video a.avi", ".mp4, .webm, .gif"),
        ("play gym:Lamp-v0 --video absent/a.mp4", "no folder absent"),
        ("play gym:Lamp-v0 --video a.mp4 --web", "Leave out --web"),
        ("play kuhn random --video a.mp4", "draws no pictures"),
        ("play gym:Lamp-v0(drawn=text) --video a.mp4", "as text"),
        ("play gym:Lamp-v0(drawn=nothing) --video a.mp4", "does not render"),
        ("play gym:Lamp-v0 random random --watch", "one seat"),
        ("play gym:Lamp-v0 --watch --seat 1", "seat must be"),
        ("play gym:Pendulum-v1", "continuous"),
        ("play gym:Pendulum-v1 --web --watch", "without --web"),
        ("play doom:Basic", "pictures"),
        ("ask gym:Pendulum-v1 random", "continuous"),
        ("ask doom:Basic random", "pictures"),
        ("ask gym:Taxi-v4 random", "Chance has a part"),
    ],
)
def test_what_cannot_be_shown_is_refused_before_any_play(cli, arguments, message):
    outcome = cli(*arguments.split())
    assert (outcome.status, outcome.out) == (2, "") and message in outcome.err
    assert not list(Path().iterdir())


def test_a_person_plays_for_the_true_score_with_hints(cli, monkeypatch):
    game = "gym:Lamp-v0(reward=clipped)"
    arena.learner("dqn", arena.make(game, tables=1).spec).snapshot().save("a.safetensors")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"hint\n0\n1\n0\n"), "utf-8"))
    told = cli("play", game, "a.safetensors", "--games", 1).out
    assert "100.0%" in told and "step: 2 of 0 to 3" in told and "Result: You +6." in told


def test_a_situation_without_chance_can_be_asked_about(cli):
    game = "gym:FrozenLake-v1(is_slippery=false)"
    advice = json.loads(cli("ask", game, "random", "--history", "2, 2", "--json").out)
    assert advice["situation"] == [
        "state: 2 of 0 to 15",
        "S . @ .",
        ". H . H",
        ". . . H",
        "H . . G",
    ]


def test_a_game_that_has_only_text_is_asked_for_text(cli, monkeypatch):
    monkeypatch.setattr(Lamp, "metadata", {"render_modes": ["ansi"]})
    monkeypatch.setattr(Lamp, "render", lambda lamp: f"drawn as {lamp.render_mode}")
    assert "drawn as ansi" in cli("play", "gym:Lamp-v0", "--watch", "--games", 1).out
