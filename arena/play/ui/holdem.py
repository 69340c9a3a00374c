"""Limit and no-limit hold'em."""

import re
from collections.abc import Mapping, Sequence
from itertools import combinations
from types import SimpleNamespace
from typing import Any, ClassVar, cast

from arena.core.errors import ArenaError, IllegalAction
from arena.core.streams import stream
from arena.games.builtin.holdem.cards import NAMES, RANKS, bit_of, strength
from arena.games.builtin.holdem.game import Holdem
from arena.games.builtin.holdem.table import CALL, FIRST_RAISE, FOLD, amount_of
from arena.games.cards import read_cards, spelled
from arena.play.moves import Move, find_move
from arena.play.table import DecisionPoint, PlayTable, View
from arena.play.ui.base import ChartPanel, Scene, SituationText
from arena.play.ui.poker import RAISES, PokerUI, calling, folding, raising, stacked
from arena.play.ui.pots import ShownHand, payout
from arena.poker.odds import equity

_ALL_IN = ("all-in", "all in", "allin", "a", "shove", "jam", "max", "raise all-in", "raise all in")
_VERB = f"(?:{'|'.join(RAISES)})"
_NUMBER = r"[0-9]{0,4}\.?[0-9]{1,4}"
_AMOUNT = re.compile(rf"{_VERB} ?(to |by )?\$?([0-9]{{1,3}}(?:,[0-9]{{3}}){{1,3}}|[0-9]{{1,12}})")
_MULTIPLE = re.compile(rf"{_VERB} (?:to )?({_NUMBER}) ?(x|bb)")
_SHARE = re.compile(rf"(?:{_VERB} (?:to )?)?(half|{_NUMBER}%?|[1-9]/[1-9])?x?[ -]?pot(?: {_VERB})?")
_LEAST = re.compile(rf"min[ -]?{_VERB}?|{_VERB} min")
_BOARD = 5
_SAMPLES = 1_000_000  # an equity is then within 0.1 points, 95 times in 100


class HoldemUI(PokerUI):
    asks_forced = False
    board_places = _BOARD
    typing_help = (
        "In no-limit, `raise 12` raises to 12; and there are min, half pot, pot and all-in."
    )
    chart_colours: ClassVar = {**PokerUI.chart_colours, "all-in": "#9b6bc4"}
    chart_scale = "YlOrRd", 0.3, 0.62

    @property
    def _limit(self) -> bool:
        return "all-in" not in self.spec.actions

    def moves(self, view: View, legal: list[int]) -> list[Move]:
        owed, broke = view["to_call"], view["to_call"] == view["stacks"][view["seat"]]
        moves = {FOLD: folding(FOLD), CALL: calling(CALL, owed, *(_ALL_IN if broke else ()))}
        for action, to in view["raise_to"].items():
            if self._limit:
                moves[action] = raising(action, to, opens=not any(view["bets"]))
            else:
                moves[action] = _raise(view, action, to)
        return [moves[action] for action in legal]

    def amounts(self, decision: DecisionPoint) -> dict[str, Any] | None:
        view = decision.view
        least, most = view["raise_range"]
        if self._limit or not most:
            return None
        sizes = {name: _by_share(view, share) for name, share in (("½", 0.5), ("¾", 0.75), ("", 1))}
        marks = {f"{name} pot".strip(): to for name, to in sizes.items() if least < to < most}
        return {
            "least": least,
            "most": most,
            "verb": _verb(view),
            "marks": [["min", least], *map(list, marks.items()), ["all-in", most]],
        }

    def nearest_action(self, decision: DecisionPoint) -> int:
        action, menu = super().nearest_action(decision), decision.view["raise_to"]
        amount = action - len(self.spec.actions)
        return action if amount < 0 else min(menu, key=lambda each: abs(menu[each] - amount))

    def read(self, text: str, decision: DecisionPoint) -> Move:
        view, words = decision.view, text.lower()
        least, most = view["raise_range"]
        if move := find_move(text, decision.moves):
            if move.amount and text.isdecimal():
                raise IllegalAction(
                    f"{text} could be chips or a number on the menu. Type `#{text}` for "
                    f"{move.label}, or an amount as in `raise {least}`."
                )
            return super().read(text, decision)
        if named := _AMOUNT.fullmatch(words):
            to = int(named[2].replace(",", "")) + max(view["bets"]) * (named[1] == "by ")
        elif share := _SHARE.fullmatch(words):
            fraction = (share[1] or "1").replace("half", "1/2").replace("%", "/100")
            above, _, below = fraction.partition("/")
            to = min(most, _by_share(view, float(above) / float(below or 1)))
        elif times := _MULTIPLE.fullmatch(words):
            unit = (times[2] == "x" and max(view["bets"])) or self.spec.big_blind
            to = int(float(times[1]) * unit + 0.5)
        elif _LEAST.fullmatch(words) or (words in RAISES and least == most):
            to = least
        elif least < most and (words.partition(" ")[0] in RAISES or words.isdecimal()):
            raise IllegalAction(
                f"Say how much, in whole chips: from `raise {least}` up to `raise {most}`."
            )
        else:
            return super().read(text, decision)
        if not most:
            raise IllegalAction("No raise is allowed here.")
        if not least <= to <= most:
            bounds = " up to ".join(dict.fromkeys((f"{least:,}", f"{most:,}")))
            raise IllegalAction(f"A raise here goes to {bounds}, not to {to:,}.")
        on_menu = (move for move in decision.moves if view["raise_to"].get(move.action) == to)
        return next(on_menu, _raise(view, len(self.spec.actions) + to, to))

    def equity(self, view: View) -> float | None:
        own, board = _as_set(view["cards"]), _as_set(view["board"])
        return equity(own, board, view["folded"].count(False) - 1, _SAMPLES, stream(0, "equity"))

    def scene(self, views: Mapping[int, View]) -> Scene:
        view = next(iter(views.values()))
        shown, over = view.get("shown") or [None] * self.spec.seats, "won" in view
        seats = []
        for seat in range(self.spec.seats):
            held = views.get(seat) or shown[seat] or {"cards": [None, None], "hand": ""}
            seats.append(
                {
                    "cards": held["cards"],
                    "hand": held["hand"] if view["board"] else "",
                    "stack": view["stacks"][seat] + (view["won"][seat] if over else 0),
                    "bet": 0 if over else view["bets"][seat],
                    "folded": view["folded"][seat],
                }
            )
        shared = {key: view[key] for key in ("board", "round", "pot", "button")}
        return shared | {
            "seats": seats,
            "board_places": self.board_places,
            "showdown": "shown" in view,
            **(self._payout(view) if over else {}),
        }

    def _payout(self, view: View) -> Scene:
        start: dict[str, Any] = cast(Holdem, self.game).start
        shown = view.get("shown")
        dead = [ante * start["dead_antes"] for ante in start["ante"]]
        paid = zip(start["bought"], view["stacks"], dead, strict=True)
        live = {
            seat: _best_five(shown[seat], view["board"]) if shown else ShownHand(0)
            for seat, out in enumerate(view["folded"])
            if not out
        }
        return payout([bought - stack - ante for bought, stack, ante in paid], live, sum(dead))

    def news(self, before: Scene | None, after: Scene, names: Sequence[str]) -> list[str]:
        if before:
            return super().news(before, after, names)
        posted = sorted((seat["bet"], at) for at, seat in enumerate(after["seats"]) if seat["bet"])
        return [f"{names[at]}: post {blind:,}" for blind, at in posted]

    def dealt(self, situation: SituationText, view: View) -> dict[str, Any]:
        hand = read_cards(_with_suits(situation), "hand", "AsKd")
        board = read_cards(situation.board, "board", "2c7d9h")
        if view["board"] and not situation.history:
            raise ArenaError("With these stacks and blinds, nobody ever has a decision.")
        if len(hand) != 2:
            raise ArenaError(f"A hand is two cards, as in AsKd, and this one has {len(hand)}.")
        if bare := [card for card in hand + board if card not in NAMES]:
            raise ArenaError(f"The card {bare[0]} needs a suit: c, d, h or s, as in {bare[0]}s.")
        if twice := [card for card in hand + board if (hand + board).count(card) > 1]:
            raise ArenaError(f"The {spelled(twice[:1])} is named twice, and the deck has one.")
        if len(board) != len(view["board"]):
            street = "before the flop" if not view["board"] else f"on the {view['round']}"
            raise ArenaError(
                f"This history ends {street}, where the board has {len(view['board']) or 'no'} "
                f"cards, not {len(board)}. Give every move so far, checks included."
            )
        places = [*range(len(board)), *(_BOARD + 2 * view["seat"] + at for at in (0, 1))]
        known = dict(zip(places, map(NAMES.index, board + hand), strict=True))
        return {"deck": stacked(len(NAMES), len(NAMES), known)}

    def chart(self, table: PlayTable) -> list[ChartPanel]:
        """The starting hands: suited above the diagonal, and offsuit below it."""
        table.deal(0)
        openings: dict[str, tuple[str, ...]] = {"First to act": ()}
        raises = [move for move in table.decision.moves if move.action >= FIRST_RAISE]
        for move in (raises[:-1] or raises)[-1:]:
            table.play(move)
            if not table.over and not table.decision.view["board"]:
                openings[f"Next to act, after a {move.label}"] = (move.label,)
        ranks, places = RANKS[::-1], range(len(RANKS))
        captions = [
            [ranks[min(r, c)] + ranks[max(r, c)] + "s" * (r < c) + "o" * (r > c) for c in places]
            for r in places
        ]
        panels = []
        for title, said in openings.items():
            cells = [[[SituationText(hand, "", said)] for hand in row] for row in captions]
            panels.append(ChartPanel(title, (), (), cells, captions))
        return panels


class FlopHoldemUI(HoldemUI):
    board_places = 3
    typing_help = ""

    def equity(self, view: View) -> None:
        """That of hold'em counts on a turn and a river."""


def _as_set(cards: Sequence[str]) -> int:
    return sum(bit_of(NAMES.index(card)) for card in cards)


def _best_five(holding: View, board: list[str]) -> ShownHand:
    """In the order in which they count: a pair before its kickers, and the ace of a wheel last."""
    five = max(combinations(holding["cards"] + board, 5), key=lambda each: strength(_as_set(each)))
    ranks, name = [card[0] for card in five], holding["hand"]
    order = "A" + RANKS if "straight" in name and "2" in ranks else RANKS
    cards = sorted(five, key=lambda card: (-ranks.count(card[0]), -order.index(card[0])))
    article = "the " if name == "high card" else "" if name.startswith(("t", "four")) else "a "
    return ShownHand(strength(_as_set(five)), article + name, cards)


def _with_suits(situation: SituationText) -> str:
    """Before the flop, AKs, AKo and AA say all that matters."""
    kind = re.fullmatch(r"([2-9tjqka])(?:\1|(?!\1)([2-9tjqka])([so]))", situation.hand.lower())
    if situation.board or not kind:
        return situation.hand
    return f"{kind[1]}s{kind[2] or kind[1]}{'s' if kind[3] == 's' else 'h'}"


def _verb(view: View) -> str:
    return "raise to" if any(view["bets"]) else "bet"


def _raise(view: View, action: int, to: int) -> Move:
    if to == view["raise_range"][1]:
        return Move(action, f"all-in {to}", (*_ALL_IN, f"all in {to}"), amount=to)
    return Move(action, f"{_verb(view)} {to}", amount=to)


def _by_share(view: View, share: float) -> int:
    """What the raise would go to if the menu had this share of the pot."""
    chips = {"pot": view["pot"], "bet": view["bets"], "price": max(view["bets"])}
    table = SimpleNamespace(**chips, player=view["seat"], fraction=[share], fractions=1)
    return amount_of(table, FIRST_RAISE, *view["raise_range"])
