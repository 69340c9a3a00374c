"""A person's games against the same agents, one after another, and the score."""

import secrets
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np

from arena.agents.policies.mixture import members_of
from arena.core.errors import IllegalAction
from arena.core.policy import Actor, Policy
from arena.core.retelling import retell
from arena.core.streams import EVALUATION_DEALS, stream
from arena.core.system.threads import torch_threads
from arena.games.game import PlayedGame, history_writer
from arena.play.advice import choices
from arena.play.choices import Choice
from arena.play.endings import ending
from arena.play.match import Match
from arena.play.moves import Move, tidied
from arena.play.setup import TOP_LEVEL, PlaySetup
from arena.play.table import DecisionPoint, PlayTable, as_line
from arena.play.ui.base import Scene

KEPT_GAMES = 200
KEPT_SCORES = 1000
GameEndCallback = Callable[["PlaySession"], None]
"""Is called as each game ends."""


@dataclass(frozen=True)
class Frame:
    """What the person sees before a move, or at the end."""

    scene: Scene
    player: int | None
    lines: list[str]
    """What has happened since the frame before."""
    said: list[str]
    """By seat: its last move, unless that is old news."""
    payoffs: list[float] | None
    ending: str
    """At the end: how it went for the person, or for the first entrant when one watches."""


@dataclass(frozen=True)
class GameRecord:
    """One game. It has a frame before each decision, and one at the end."""

    number: int
    """From 1."""
    places: list[int]
    names: list[str]
    decisions: list[DecisionPoint]
    frames: list[Frame] = field(default_factory=list)

    @property
    def deal(self) -> int:
        return EVALUATION_DEALS + self.number - 1

    @property
    def seat(self) -> int:
        """The person's, or that of the first entrant when one watches."""
        return self.places.index(0)


class PlaySession:
    record: GameRecord
    """Of the game in play, or of the one that has just ended."""
    match: Match | None
    totals: np.ndarray
    """By place: the payoffs so far, or the score of the match."""
    scores: deque[float]
    """Place 0's total after each of the latest games."""

    def __init__(
        self, setup: PlaySetup, seed: int | None = None, on_game_end: GameEndCallback | None = None
    ) -> None:
        """Without a seed, no two sessions get the same cards."""
        self._on_game_end = on_game_end
        self.setup, self.seed = setup, secrets.randbelow(10**9) if seed is None else seed
        self.games, self.level = 0, setup.level
        self._start_score()
        self.past: deque[GameRecord] = deque(maxlen=KEPT_GAMES)
        self.writer = history_writer(setup.game, self.seed)
        self.played: dict[int, PlayedGame] = {}
        """By number: every finished game, if there is a `writer` for their histories."""
        self.turn = 0
        """Counts up with every deal and move."""
        self._rng = stream(self.seed, "play")
        self.table = PlayTable(setup.game, setup.ui, self.seed)
        seats = setup.spec.seats
        self._actors = [player and player.actor(1, seats) for player in setup.players]
        self.deal()

    @property
    def asks_person(self) -> bool:
        if self.table.over or self.setup.watching:
            return False
        decision = self.table.decision
        return decision.seat == self.record.seat and self.setup.ui.is_choice(decision)

    def deal(self) -> None:
        places = self.setup.places(self.games)
        self.table.deal(EVALUATION_DEALS + self.games)
        if self.match and self.match.winners:
            self._start_score()
        if self.match:
            self.setup.ui.prepare(self.table, self.match.hands)
        names = [self.setup.names[place] for place in places]
        self.record = GameRecord(self.games + 1, places, names, self.table.decisions)
        self._add_frame(None)

    def move(self, text: str) -> Frame:
        """Make the move that the person has typed."""
        if not self.asks_person:
            raise IllegalAction("It is not your turn.")
        moves = self.setup.ui.read_line(tidied(text), self.table.decision)
        return [self._play(move) for move in moves][-1]

    def others_moves(self) -> Iterator[Frame]:
        """Makes a move for each frame, until the person's turn or the end of the game."""
        while not (self.table.over or self.asks_person):
            decision = self.table.decision
            place = self.record.places[decision.seat]
            actor, player = self._actors[place], self.setup.players[place]
            if player and player.policy.has_levels and self.level < TOP_LEVEL:
                move = self._at_lower_level(player.policy)
            else:
                move = self._asked(actor) if actor else self.setup.ui.unasked_move(decision)
            frame = self._play(move)
            is_unseen = self.setup.ui.hides_retries and not self.setup.shows_cards(place)
            if is_unseen and frame.player == decision.seat:
                self.turn -= 1
            else:
                yield frame

    @property
    def can_take_back(self) -> bool:
        """A game that has ended and was recorded stands."""
        recorded = self.table.over and self._on_game_end is not None
        return self.setup.takes_back and not recorded and self._own_last_move() is not None

    def take_back(self) -> None:
        """Go back to before the person's last move. If that game had ended, it no longer counts."""
        if not self.can_take_back:
            why = "no move to take back" if self.setup.takes_back else "no taking back in this game"
            raise IllegalAction(f"There is {why}.")
        if self.table.over:
            self.games -= 1
            self.totals[self.record.places] -= self.record.frames[-1].payoffs
            self.scores.pop()
            self.played.pop(self.past.pop().number, None)
        kept = cast(int, self._own_last_move())
        self.table.rewind(kept)
        self._retell()
        frames = self.record.frames[: kept + 1]
        self.record = replace(self.record, decisions=self.table.decisions, frames=frames)
        self.turn += 1

    def hint(self) -> list[Choice]:
        if not self.asks_person:
            raise IllegalAction("It is not your turn.")
        with torch_threads(1):
            return choices(self.setup.adviser, self.table, self.turn)

    def close(self) -> None:
        self.table.close()

    def _start_score(self) -> None:
        spec, rules = self.setup.spec, self.setup.ui.match_rules
        self.match = rules and Match(rules, spec.teams)
        self.totals, self.scores = np.zeros(spec.seats), deque([0.0], KEPT_SCORES + 1)

    def _asked(self, actor: Actor) -> Move:
        with torch_threads(1):
            return self._move_of(int(actor.act(self.table.turn(), self._rng).action[0]))

    def _at_lower_level(self, policy: Policy) -> Move:
        from arena.play.searching import weaker_action  # slow to import

        with torch_threads(1):
            return self._move_of(weaker_action(policy, self.table.turn(), self.level, self._rng))

    def _retell(self) -> None:
        """Players with memory forget the moves that were taken back."""
        spec = self.setup.spec
        for seat, place in enumerate(self.record.places):
            actor, player = self._actors[place], self.setup.players[place]
            own = [each for each in self.table.decisions if each.seat == seat]
            members = members_of(player.policy, spec)[0] if player else []
            if actor and own and any(member.has_memory for member in members):
                retell(actor, spec, as_line(own), np.array([len(own) - 1]))

    def _own_last_move(self) -> int | None:
        """Its place among the decisions."""
        for at, decision in reversed(list(enumerate(self.table.decisions))):
            own = decision.seat == self.record.seat and self.setup.ui.is_choice(decision)
            if own and decision.made:
                return at
        return None

    def _move_of(self, action: int) -> Move:
        legal = (move for move in self.table.decision.moves if move.action == action)
        return next(legal, Move(action, ""))  # the table refuses that one

    def _play(self, move: Move) -> Frame:
        decision = self.table.decision
        if self.setup.reviews_searches:
            self.table.keep_state()
        self.table.play(move)
        self._add_frame(decision)
        if self.table.over:
            self.games += 1
            self.totals[self.record.places] += self.record.frames[-1].payoffs
            self.scores.append(tidy_number(self.totals[0]))
            self.past.append(self.record)
            if self.writer:
                self.played[self.record.number] = self._as_played()
            if self._on_game_end:
                self._on_game_end(self)
        return self.record.frames[-1]

    def _as_played(self) -> PlayedGame:
        """The game that has just ended. Cards that were not shown are unknown."""
        record, end = self.record, self.record.frames[-1]
        actions = [decision.made.action for decision in record.decisions if decision.made]
        hidden = self.setup.ui.hidden_seats(end.scene)
        return PlayedGame(record.deal, record.names, actions, end.payoffs or (), hidden)

    def _add_frame(self, decision: DecisionPoint | None) -> None:
        """Add the frame that follows this decision, or the deal."""
        table, record, setup, ui = self.table, self.record, self.setup, self.setup.ui
        before = record.frames[-1] if decision else None
        scene = self._scene(before)
        lines = ui.news(before.scene if before else None, scene, record.names)
        uneventful = before and not lines and len(before.lines) <= 1
        said = list(before.said) if before and uneventful else [""] * len(record.names)
        if decision and (told := ui.told(decision)):
            is_told = setup.tells_move(record.places[decision.seat], decision)
            said[decision.seat] = told if is_told else "moved"
            lines.insert(0, f"{record.names[decision.seat]}: {said[decision.seat]}")
        if table.cut_off and table.spec.seats > 1:
            lines.append(f"The {ui.noun} has reached its limit of moves, and is cut off.")
        player = None if table.over else table.decision.seat
        if player is not None:
            said[player] = ""
        payoffs, words = self._result() if table.over else (None, "")
        if self.match:
            scene["match"] = self.match.sheet(record.places)
        record.frames.append(Frame(scene, player, lines, said, payoffs, words))
        self.turn += 1

    def _result(self) -> tuple[list[float], str]:
        """Of the game that has just ended: what each seat gets, and a sentence."""
        table, record, setup = self.table, self.record, self.setup
        entrant = record.names[record.seat] if setup.watching else None
        if not self.match:
            payoffs = list(map(tidy_number, table.payoffs))
            return payoffs, ending(table.spec, payoffs, record.seat, entrant, table.cut_off)
        points = self.match.add(table.view(record.seat), record.places)
        own = f"{f'{entrant} scores' if entrant else 'You score'} {points[record.seat]}."
        return list(map(float, points)), self.match.result(setup.names, not entrant) or own

    def _scene(self, before: Frame | None) -> Scene:
        table, seats = self.table, [self.record.seat]
        if self.setup.watching:
            first = seats[0] if table.over else table.decision.seat
            seats = [first, *(seat for seat in range(table.spec.seats) if seat != first)]
        ui = self.setup.ui
        if not (before and ui.drawing == "plain"):
            return ui.scene({seat: table.view(seat) for seat in seats})
        # Some games show nothing to a seat that waits, and a `view` need only work in play.
        with suppress(Exception) if table.over else nullcontext():
            if (scene := ui.scene({seats[0]: table.view(seats[0])}))["text"]:
                return scene
        return before.scene


def tidy_number(number: Any) -> float:
    """Without the noise of float32."""
    return round(float(number), 4) + 0.0
