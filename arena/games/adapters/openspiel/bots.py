"""OpenSpiel's bots as policies."""

from collections.abc import Callable
from typing import Any

from arena.core.spec import GameSpec
from arena.games.engines.python.bots import ExternalBot, Player


class OpenSpielBot(ExternalBot):
    """`bot(seat)` gives the `pyspiel.Bot` for one game. If `informed`, it hears of every move."""

    def __init__(
        self, name: str, spec: GameSpec, bot: Callable[[int], Any], informed: bool
    ) -> None:
        super().__init__(name, spec)
        self._bot, self._informed = bot, informed

    def seated(self, seat: int) -> Player:
        bot = self._bot(seat)
        step = _Follower(bot).step if self._informed else bot.step
        return lambda state: 0 if state.is_terminal() else step(state)


class _Follower:
    """Tells a bot of the moves that were made since its last one."""

    def __init__(self, bot: Any) -> None:
        self._bot = bot
        bot.restart()  # as OpenSpiel does before each game
        self._state: Any = None
        self._own: int | None = None  # the place of its last move in the history

    def step(self, state: Any) -> int:
        if self._state is None:
            self._state = state.get_game().new_initial_state()
        history = state.history()
        while (at := len(self._state.history())) < len(history):
            if self._state.is_simultaneous_node():
                joint = history[at : at + state.num_players()]
                self._bot.inform_actions(self._state, joint)
                self._state.apply_actions(joint)
            else:
                if at != self._own:
                    self._bot.inform_action(self._state, self._state.current_player(), history[at])
                self._state.apply_action(history[at])
        self._own = len(history)
        return self._bot.step(state)
