"""MazeWorld: collect the prizes of ten sites, at a cost and a risk for each cell on the way."""

from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from pydantic import Field

from arena.core.spec import GameSpec
from arena.core.step import OVER
from arena.games.engines.compiled.chance import Chance, draw
from arena.games.engines.compiled.game import CompiledGame
from arena.games.engines.compiled.rules import Table
from arena.games.presets import builtin as presets

if TYPE_CHECKING:
    from arena.games.world_model import WorldModel

SITES, START, MOVE_LIMIT = 10, 6, 200
STATES = SITES << SITES
RISK = 50  # one cell in so many ends the game
COST = 0.1  # of a cell
SIZES = np.array([2, 4, 8])  # of a prize. No map has the largest.
PRIZES = np.array([[2, 4, 4, 2, 2, 4, 2, 2, 4, 4], [4, 2, 2, 4, 4, 2, 4, 4, 2, 2]])
_TO_LATER_SITES = (
    *(17, 8, 8, 14, 18, 22, 29, 29, 28),
    *(19, 9, 21, 13, 13, 30, 36, 23),
    *(10, 12, 20, 24, 31, 27, 30),
    *(14, 10, 14, 25, 31, 24),
    *(10, 16, 19, 17, 18),
    *(6, 21, 27, 16),
    *(17, 23, 10),
    *(12, 15),
    21,
)
DISTANCES = np.zeros((SITES, SITES), np.int64)
DISTANCES[np.triu_indices(SITES, 1)] = _TO_LATER_SITES
DISTANCES += DISTANCES.T
_SURVIVAL = 1 - 1 / RISK
_ARRIVAL = _SURVIVAL ** np.maximum(DISTANCES, 1)  # staying has the risk of one cell
_CELLS = np.where(DISTANCES, (1 - _ARRIVAL) * (RISK - 1), 1)  # the mean number that is paid for
_BITS = 1 << np.arange(SITES)[::-1]
_LOST = -1

TABLE = np.dtype(
    [
        ("player", np.int8),
        ("site", np.int8),
        ("prize", np.int8, SITES),
        ("left", np.int8, SITES),  # whether each prize is still there
    ]
)


def deal(table: Table, chance: Chance) -> None:
    table.site = START
    table.left[:] = 1
    table.left[START] = 0


def legal(table: Table, mask: np.ndarray) -> None:
    mask[:] = True


def act(table: Table, action: int, chance: Chance, rewards: np.ndarray) -> None:
    distance = DISTANCES[table.site, action]
    rewards[0] = -COST * (distance == 0)
    for walked in range(max(distance, 1)):
        if draw(chance, RISK) == 0:
            rewards[0] -= COST * walked
            table.site, table.player = _LOST, OVER
            return
    rewards[0] += table.prize[action] * table.left[action] - COST * distance
    table.site, table.left[action] = action, 0
    if not table.left.any():
        table.player = OVER


def observe(table: Table, seat: int, obs: np.ndarray) -> None:
    if table.site != _LOST:
        obs[table.site] = 1
        for site in range(SITES):
            obs[SITES + site] = table.left[site]


def rule(blank: Table, obs: np.ndarray, legal: np.ndarray, weights: np.ndarray) -> None:
    """Go to the nearest prize."""
    here, nearest = obs[:SITES].argmax(), -1
    for site in range(SITES):
        if obs[SITES + site] and (nearest < 0 or DISTANCES[here, site] < DISTANCES[here, nearest]):
            nearest = site
    weights[nearest] = 1


def view(table: Table, seat: int) -> dict[str, Any]:
    if table.site == _LOST:
        return {"site": "none: the game ended on the way"}
    prizes = (
        f"site {site}: {table.prize[site]} points, {DISTANCES[table.site, site]} cells away"
        for site in np.flatnonzero(table.left)
    )
    return {"site": int(table.site), "prizes": "\n".join(prizes) or "none"}


def index_of(obs: np.ndarray) -> np.ndarray:
    """The site times 1024, and a bit for each prize. Without a site, the absorbing state."""
    here = obs[:, :SITES]
    return np.where(
        here.any(axis=1), (here.argmax(axis=1) << SITES) + (obs[:, SITES:] > 0) @ _BITS, STATES
    )


class Maze(CompiledGame):
    feature_names = ("cells", *(f"prize {size}" for size in SIZES))
    feature_bounds = (1, 0, 0, 0), (_CELLS.max(), 1, 1, 1)
    obs_bounds = np.zeros(2 * SITES), np.ones(2 * SITES)
    true_weights = (-COST, *SIZES)

    def features(self, obs: np.ndarray, action: np.ndarray) -> np.ndarray:
        """The cells that the move is expected to cost, and its chance of a prize of each size."""
        here, left = obs[:, :SITES].argmax(axis=1), obs[np.arange(len(obs)), SITES + action]
        sized = self.blank["prize"][0, action, None] == SIZES
        return np.column_stack(
            [_CELLS[here, action], sized * (left * _ARRIVAL[here, action])[:, None]]
        )

    @cached_property
    def world_model(self) -> "WorldModel":
        from arena.games.world_model import Outcomes, WorldModel  # scipy is slow to import

        site, left = np.divmod(np.arange(STATES + 1), 1 << SITES)
        obs = np.hstack([site[:, None] == np.arange(SITES), left[:, None] & _BITS > 0])
        state, action = np.divmod(np.arange(STATES * SITES), SITES)
        here, bit = site[state], _BITS[action]
        cells, arrives = np.maximum(DISTANCES, 1)[here, action], _ARRIVAL[here, action]
        prize = self.blank["prize"][0, action] * (left[state] & bit > 0)
        lost_after = (_CELLS[here, action] - arrives * cells) / (1 - arrives)  # cells, on average
        score = np.append(prize - COST * cells, -COST * lost_after)
        following = np.append((action << SITES) + (left[state] & ~bit), np.full(len(state), STATES))
        chance = np.append(arrives, 1 - arrives)
        return WorldModel.of(
            Outcomes(np.tile(state, 2), np.tile(action, 2), following, chance, score, score),
            left == 0,
            np.ones((STATES + 1, SITES), bool),
            spec=self.spec,
            start=1.0 * ((site == START) & (left == _BITS.sum() - _BITS[START])),
            obs=obs.astype(np.uint8),
            horizon=MOVE_LIMIT,
            locate=index_of,
        )


def maze(
    map: Annotated[int, Field(ge=0, le=1, description="0 or 1, which swaps the prizes.")] = 0,
) -> Maze:
    """MazeWorld, for one player: a tour of ten prizes that may end at any cell."""
    spec = GameSpec(
        name=f"maze(map={map})",
        seats=1,
        actions=tuple(f"site {site}" for site in range(SITES)),
        obs_shape=(2 * SITES,),
        observation="the site, and the prizes that are left",
        payoff_range=(-COST * DISTANCES.max() * MOVE_LIMIT, PRIZES[map].sum()),
        zero_sum=False,
        open_moves=True,
        perfect_information=True,
        **presets.maze(),
    )
    return Maze(
        spec,
        TABLE,
        deal=deal,
        act=act,
        observe=observe,
        legal=legal,
        start={"prize": PRIZES[map]},
        bots={"rule": rule},
        view=view,
        move_limit=MOVE_LIMIT,
        has_tree=False,
    )
