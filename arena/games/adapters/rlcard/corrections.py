"""Where RLCard's observation says something false. RLCard's own state is never changed."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from rlcard.games.uno.utils import encode_target

_PILE = 54  # values for a set of cards in Dou Dizhu
_NEWEST = 11  # the pile of the latest move. The move before it is in the pile before it.
_LANDLORDS, _PARTNERS = 14, 15  # a peasant's piles for their last moves
_BLINDS, _RAISES = 3, 52  # in limit hold'em: the chips of both blinds, and where raises are counted


def corrected_obs(layout: str, state: Mapping[str, Any]) -> np.ndarray:
    """The observation in a state that RLCard gives its agents, as arena's agents get it."""
    obs = np.asarray(state["obs"])
    correct = _CORRECTIONS.get(layout)
    return correct(obs.copy(), state) if correct and "raw_obs" in state else obs


def _last_moves(obs: np.ndarray, state: Mapping[str, Any]) -> np.ndarray:
    """RLCard shows a peasant the first moves of the landlord and its partner, as their last."""
    if seat := state["raw_obs"]["self"]:
        piles = obs[: (_PARTNERS + 1) * _PILE].reshape(-1, _PILE)
        moves = [_NEWEST, _NEWEST - 1] if seat == 1 else [_NEWEST - 1, _NEWEST]
        piles[[_LANDLORDS, _PARTNERS]] = piles[moves]
    return obs


def _top_card(obs: np.ndarray, state: Mapping[str, Any]) -> np.ndarray:
    """RLCard shows a wild in the colour that it was printed with, whatever colour was named."""
    top = state["raw_obs"]["target"]
    if "wild" in top:
        # Both lists have the named colour. The first is emptied when the deck is shuffled anew.
        named = [move for _, move in state.get("action_record", ()) if move != "draw"]
        latest = (state["raw_obs"]["played_cards"] or named or [top])[-1]
        obs[3] = 0
        encode_target(obs[3], latest if latest[1:] == top[1:] else top)
    return obs


def _no_old_raises(obs: np.ndarray, state: Mapping[str, Any]) -> np.ndarray:
    """RLCard's first observation of a limit hand counts the raises of the hand before."""
    if sum(state["raw_obs"]["all_chips"]) == _BLINDS:
        obs[_RAISES:] = 0
        obs[_RAISES::5] = 1
    return obs


_CORRECTIONS: dict[str, Callable[[np.ndarray, Mapping[str, Any]], np.ndarray]] = {
    "rlcard:doudizhu": _last_moves,
    "rlcard:uno": _top_card,
    "rlcard:limit-holdem": _no_old_raises,
}
