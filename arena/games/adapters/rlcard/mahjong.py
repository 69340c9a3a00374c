"""RLCard's mahjong, in which a win takes four sets and a pair."""

from collections import Counter
from typing import Any

from rlcard.games.mahjong import Judger
from rlcard.games.mahjong.utils import card_encoding_dict

from arena.games.adapters.rlcard.table import RLCardTable

_SETS, _GONG = 4, card_encoding_dict["gong"]
Tiles = Counter[tuple[str, int]]
"""By suit and rank. Each wind and dragon is a suit of its own, so none is in a run."""


class MahjongTable(RLCardTable):
    def deal(self, seed: int) -> None:
        super().deal(seed)
        game = self._env.game
        game.judger = game.round.judger = MahjongJudger(game.np_random)

    def act(self, action: int) -> list[float] | None:
        if action == _GONG:  # RLCard deals no replacement, which leaves too few tiles for a pair
            game = self._env.game
            game.dealer.deal_cards(game.players[self.player], 1)
        return super().act(action)


class MahjongJudger(Judger):
    def judge_hu(self, player: Any) -> tuple[bool, int]:
        """Whether the player has four sets and a pair, and how many sets it has exposed.

        RLCard asks for no pair beside four exposed sets, and tries only one way to split a hand.
        """
        exposed = len(player.pile)
        if len(player.hand) != 3 * (_SETS - exposed) + 2:
            return False, exposed
        tiles = Counter(
            (tile.type, int(tile.trait)) if tile.trait.isdigit() else (tile.trait, 0)
            for tile in player.hand
        )
        pairs = (Counter({tile: 2}) for tile, count in tiles.items() if count >= 2)
        return any(_all_in_sets(tiles - pair) for pair in pairs), exposed

    def judge_chow(self, dealer: Any, players: Any, last_player: int) -> tuple[Any, Any, Any]:
        """RLCard takes 9, 1, 2 for a run, and lays down the 1 and the 2 as a set."""
        claim, player, tiles = super().judge_chow(dealer, players, last_player)
        return (claim, player, tiles) if claim and len(tiles) == 3 else (False, None, None)


def _all_in_sets(tiles: Tiles) -> bool:
    """The lowest tile is in three of a kind, or starts a run."""
    if not tiles:
        return True
    suit, rank = lowest = min(tiles)
    sets = Counter({lowest: 3}), Counter((suit, rank + step) for step in range(3))
    return any(each <= tiles and _all_in_sets(tiles - each) for each in sets)
