"""An RLCard environment as one table."""

import enum
import shutil
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import rlcard
from rlcard.games.uno.utils import ACTION_LIST, ACTION_SPACE, cards2list, encode_hand, encode_target

from arena.core.errors import ArenaError
from arena.core.spec import GameSpec
from arena.core.step import OVER
from arena.games.adapters.rlcard.corrections import corrected_obs
from arena.games.engines.python.table import PythonTable

_CARD_NUMBERS: dict[str, dict[str, int]] = {}  # by game
_CARRIED_OVER = ("dealer_id", "history_raise_nums")
_SHOWN_TO_ANY_SEAT = ("blackjack", "leduc-holdem", "limit-holdem", "no-limit-holdem", "uno")
_INCREMENT = 0x5851F42D4C957F2D14057B7EF767814F  # PCG's default
_DOUDIZHU = Path(rlcard.__path__[0], "games", "doudizhu")


class Decision(NamedTuple):
    state: dict[str, Any]
    """What RLCard gives its agents."""
    raw: dict[int, Any]
    """Each legal action as an agent with `use_raw` names it."""


class RLCardTable(PythonTable):
    """It keeps as little as it can: with many tables, the processor's cache limits the speed."""

    def __init__(self, name: str, config: Mapping[str, Any], spec: GameSpec) -> None:
        if name == "doudizhu":
            unpack_doudizhu()
        self._env = rlcard.make(name, {**config, "seed": 0})
        if hasattr(self._env, "card2index"):
            self._env.card2index = _CARD_NUMBERS.setdefault(name, self._env.card2index)
        self._blank_obs = np.zeros(spec.obs_shape, spec.obs_dtype)
        self._seats = spec.seats
        self._bits = np.random.PCG64(0)  # far smaller than RLCard's own, and quicker to seed
        self._env.game.np_random = np.random.RandomState(self._bits)
        # RLCard would carry the dealer's button and the count of raises over from the last game.
        fields = (field for field in _CARRIED_OVER if hasattr(self._env.game, field))
        self._blank = [(field, getattr(self._env.game, field)) for field in fields]
        # RLCard's own decoding would check again that the action is legal.
        bets = name in ("leduc-holdem", "limit-holdem")
        self._decode = self._env.actions.__getitem__ if bets else self._env._decode_action

    def deal(self, seed: int) -> None:
        for field, value in self._blank:
            setattr(self._env.game, field, value)
        self._bits.state = generator_state(seed)
        self._seen = [self._blank_obs] * self._seats
        state, self.player = self._env.reset()
        self._take(state)

    def act(self, action: int) -> list[float] | None:
        """RLCard's own step would also encode the state after the last move."""
        env, move = self._env, self._decode(action)
        env.action_recorder.append((self.player, move))
        state, self.player = env.game.step(move)
        if env.game.is_over():
            return self._settle()
        self._take(env._extract_state(state))
        return None

    def observe(self, seat: int) -> np.ndarray:
        """RLCard shows some games to the seat to act alone, so the others get their last look."""
        return self._seen[seat]

    def legal(self) -> Collection[int]:
        return self._legal

    def view(self, seat: int) -> dict[str, Any]:
        view = super().view(seat)
        if seat != self.player:
            shown = self._env.name in _SHOWN_TO_ANY_SEAT
            raw = plain(self._env.game.get_state(seat)) if shown else {}
            return {key: raw[key] for key in raw if not key.endswith("actions")} | view
        state, moves = self.native()
        raw = plain(state["raw_obs"]) if isinstance(state["raw_obs"], dict) else {}
        return raw | view | {"legal_names": [str(plain(moves[at])) for at in view["legal"]]}

    def native(self) -> Decision:
        """Without corrections: RLCard's agents were written for its own state, or trained on it."""
        state = self._env.get_state(self.player)
        if self._env.name == "doudizhu":  # it lists moves in an order that differs by process
            moves = sorted(state["raw_legal_actions"])
            state = state | {
                "legal_actions": dict(sorted(state["legal_actions"].items())),
                "raw_legal_actions": moves,
                "raw_obs": state["raw_obs"] | {"actions": moves},
            }
        return Decision(state, {at: self._env._decode_action(at) for at in self.legal()})

    def _take(self, state: dict[str, Any]) -> None:
        self._seen[self.player], self._legal = state["obs"], tuple(state["legal_actions"])

    def _settle(self) -> list[float]:
        self.player = OVER
        return self._env.get_payoffs().tolist()


class DouDizhuTable(RLCardTable):
    def _take(self, state: dict[str, Any]) -> None:
        obs = padded(corrected_obs("rlcard:doudizhu", state), self._blank_obs.size)
        super()._take(state | {"obs": obs})


class UnoTable(RLCardTable):
    """Asks RLCard for the hand and the legal actions only. Its own step lists every card played."""

    def act(self, action: int) -> list[float] | None:
        game = self._env.game
        self._env.action_recorder.append((self.player, ACTION_LIST[action]))
        game.round.proceed_round(game.players, ACTION_LIST[action])
        self.player = game.round.current_player
        return self._settle() if game.round.is_over else None

    def observe(self, seat: int) -> np.ndarray:
        game, obs = self._env.game, self._blank_obs.copy()
        encode_hand(obs[:3], cards2list(game.players[seat].hand))
        encode_target(obs[3], game.round.target.get_str())  # a wild's `str` lacks the named colour
        return obs

    def view(self, seat: int) -> dict[str, Any]:
        return super().view(seat) | {"target": self._env.game.round.target.get_str()}

    def legal(self) -> Collection[int]:
        return {ACTION_SPACE[action] for action in self._env.game.get_legal_actions()}


def unpack_doudizhu(folder: Path = _DOUDIZHU) -> None:
    """Unzip its moves in one rename. RLCard's own way fails when two processes start at once."""
    if (folder / "jsondata").exists():
        return
    try:
        with TemporaryDirectory(dir=folder) as spare:
            shutil.unpack_archive(folder / "jsondata.zip", spare)
            with suppress(OSError):  # another process was first
                Path(spare, "jsondata").rename(folder / "jsondata")
    except OSError as error:
        raise ArenaError(
            f"RLCard's Dou Dizhu must once unpack its moves into {folder}: {error.strerror}. Run "
            'python -c "import rlcard.games.doudizhu" as a user who may write there, or play '
            "arena's own doudizhu."
        ) from error


def generator_state(seed: int) -> Any:
    return {
        "bit_generator": "PCG64",
        "state": {"state": seed, "inc": _INCREMENT},
        "has_uint32": 0,
        "uinteger": 0,
    }


def padded(obs: np.ndarray, width: int) -> np.ndarray:
    """Dou Dizhu's landlord observes fewer values than its peasants."""
    return np.concatenate([obs, np.zeros(width - obs.size, obs.dtype)])


def plain(value: Any) -> Any:
    """As lists, dicts and numbers, with cards and enums as text."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, enum.Enum):
        return value.name.lower()
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return value.get_str() if hasattr(value, "get_str") else value
