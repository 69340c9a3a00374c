"""Kuhn and Leduc poker: one card each, from a few ranks."""

from collections.abc import Mapping
from itertools import product
from typing import Any

from arena.core.errors import ArenaError
from arena.games.builtin import kuhn, leduc
from arena.games.cards import read_cards
from arena.play.moves import Move
from arena.play.table import PlayTable, View
from arena.play.ui.base import ChartPanel, Scene, SituationText
from arena.play.ui.poker import PokerUI, calling, folding, raising, stacked
from arena.play.ui.pots import ShownHand, payout

_MOST_ROWS = 100
_RANKS = kuhn.ranks_for(kuhn.MAX_SEATS)


class KuhnUI(PokerUI):
    def moves(self, view: View, legal: list[int]) -> list[Move]:
        if "bet" in view["history"]:
            return [folding(kuhn.PASS, "pass", "p"), calling(kuhn.BET, 1, "bet", "b")]
        return [calling(kuhn.PASS, 0, "pass", "p"), raising(kuhn.BET, 1, opens=True)]

    def scene(self, views: Mapping[int, View]) -> Scene:
        view, seats = next(iter(views.values())), self.spec.seats
        bets, folded = [0] * seats, [False] * seats
        for turn, action in enumerate(view["history"]):
            folded[turn % seats] = action == "pass" and any(bets)
            bets[turn % seats] = int(action == "bet")
        return _scene(views, bets, folded, [1 + bet for bet in bets], 0)

    def dealt(self, situation: SituationText, view: View) -> dict[str, Any]:
        ranks, hand = kuhn.ranks_for(self.spec.seats), read_cards(situation.hand, "hand", "K")
        if situation.board:
            raise ArenaError("Kuhn poker has no board. Leave it out.")
        if len(hand) != 1 or hand[0][0] not in ranks:
            raise ArenaError(f"The hand is one card of {', '.join(ranks)}. {_got(situation.hand)}")
        known = {view["seat"]: ranks.index(hand[0][0])}
        return {"card": stacked(len(ranks), self.spec.seats, known)}

    def chart(self, table: PlayTable) -> list[ChartPanel]:
        ranks, histories = kuhn.ranks_for(self.spec.seats), list(_histories(self, table))
        cells = [[[SituationText(rank, "", history)] for rank in ranks] for history in histories]
        return [ChartPanel("By the betting so far and the card", _rows(histories), ranks, cells)]


class LeducUI(PokerUI):
    def moves(self, view: View, legal: list[int]) -> list[Move]:
        bets, size = _bets(view), int(leduc.RAISE_SIZES[len(view["history"]) - 1])
        moves = (
            folding(leduc.FOLD),
            calling(leduc.CALL, max(bets) - bets[view["seat"]]),
            raising(leduc.RAISE, max(bets) + size, opens=not any(bets)),
        )
        return [moves[action] for action in legal]

    def scene(self, views: Mapping[int, View]) -> Scene:
        view = next(iter(views.values()))
        return _scene(views, _bets(view), view["folded"], view["stakes"], 1)

    def dealt(self, situation: SituationText, view: View) -> dict[str, Any]:
        if bool(situation.board) != bool(view["board"]):
            raise ArenaError(
                "The first round's betting is over, so there is a board card. Name it."
                if view["board"]
                else "The board card comes after the first round's betting, which this history "
                "does not finish. Leave out the board, or give the moves."
            )
        seats, meant = self.spec.seats, {view["seat"]: self._meant("hand", situation.hand)}
        if view["board"]:
            meant[seats] = self._meant("board", situation.board)
        for cards in product(*meant.values()):
            if len(set(cards)) == len(cards):
                known = dict(zip(meant, cards, strict=True))
                return {"card": stacked(leduc.deck_size(seats), seats + 1, known)}
        raise ArenaError(f"The hand and the board cannot both be {situation.hand}.")

    def chart(self, table: PlayTable) -> list[ChartPanel]:
        """Suits decide nothing, so a cell is the mean over them."""
        deck, histories = leduc.deck_for(self.spec.seats), _histories(self, table)
        ranks = [card[0] for card in deck[::2]]
        pairs = [(board, own) for board in ranks for own in ranks]

        def cell(own: str, board: str, history: tuple[str, ...]) -> list[SituationText]:
            boards = [card for card in deck if card[0] == board] or [""]
            ways = product((card for card in deck if card[0] == own), boards)
            return [SituationText(*cards, history) for cards in ways if cards[0] != cards[1]]

        early = [history for history, view in histories.items() if not view["board"]]
        late = [history for history, view in histories.items() if view["board"]]
        return [
            ChartPanel(
                "Before the board",
                _rows(early),
                ranks,
                [[cell(own, "", history) for own in ranks] for history in early],
            ),
            ChartPanel(
                "With the board",
                [_by_round(history, len(histories[history]["history"][0])) for history in late],
                [f"{own} on {board}" for board, own in pairs],
                [[cell(own, board, history) for board, own in pairs] for history in late],
            ),
        ]

    def _meant(self, part: str, text: str) -> list[int]:
        """The cards that it may stand for."""
        deck, cards = leduc.deck_for(self.spec.seats), read_cards(text, part, "K or Kh")
        meant = [at for at, card in enumerate(deck) if cards in ([card], [card[0]])]
        if not meant:
            raise ArenaError(f"The {part} is one card of {', '.join(deck)}. {_got(text)}")
        return meant


def _got(text: str) -> str:
    return f"It cannot be {text!r:.40}." if text else "Name it."


def _bets(view: View) -> list[int]:
    """Leduc's, in this round."""
    raises = view["history"][0].count("raise") if view["board"] else 0
    before = leduc.ANTE + raises * int(leduc.RAISE_SIZES[0])
    return [max(0, stake - before) for stake in view["stakes"]]


def _scene(
    views: Mapping[int, View], bets: list[int], folded: list[bool], stakes: list[int], places: int
) -> Scene:
    view = next(iter(views.values()))
    board, shown = view.get("board") or "", view.get("shown") or [None] * len(bets)
    cards: list[Any] = [views[at]["card"] if at in views else card for at, card in enumerate(shown)]
    hands = ["pair" if card and board and card[0] == board[0] else "" for card in cards]
    scene = {
        "seats": [
            {"cards": [card], "hand": hand, "stack": None, "bet": bet, "folded": out}
            for card, hand, bet, out in zip(cards, hands, bets, folded, strict=True)
        ],
        "board": [board] if board else [],
        "board_places": places,
        "round": "board",
        "pot": sum(stakes),
        "button": None,
        "showdown": "shown" in view,
    }
    live = {seat: ShownHand(0) for seat, out in enumerate(folded) if not out}
    if scene["showdown"]:
        for seat in live:
            strength = bool(hands[seat]), _RANKS.index(cards[seat][0])
            held = [cards[seat], board] if hands[seat] else [cards[seat]]
            live[seat] = ShownHand(strength, "a pair" if hands[seat] else "the high card", held)
    return scene | payout(stakes, live) if scene["showdown"] or len(live) == 1 else scene


def _histories(ui: PokerUI, table: PlayTable) -> dict[tuple[str, ...], View]:
    """Each way that the betting can come to a decision, with a view of that."""
    found: dict[tuple[str, ...], View] = {}
    waiting: list[tuple[str, ...]] = [()]
    while waiting:
        history = waiting.pop()
        table.deal(0)
        for word in history:
            table.play(ui.read(word, table.decision))
        if not table.over:
            found[history] = table.decision.view
            waiting += [(*history, move.label.split()[0]) for move in table.decision.moves[::-1]]
        if len(found) > _MOST_ROWS:
            raise ArenaError(
                f"{table.spec.name} has more than {_MOST_ROWS} ways to bet, which is the limit "
                "of a chart. Use `arena ask` for single situations."
            )
    return found


def _by_round(history: tuple[str, ...], first: int) -> str:
    return f"{', '.join(history[:first])} / {', '.join(history[first:])}".rstrip()


def _rows(histories: list[tuple[str, ...]]) -> list[str]:
    return [", ".join(history) or "first to act" for history in histories]
