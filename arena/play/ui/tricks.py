"""Hearts and spades."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from arena.core.errors import ArenaError, IllegalAction
from arena.games.builtin.hearts.cards import DIRECTIONS, PASSED
from arena.games.builtin.spades.game import PENALISED_BAGS
from arena.games.builtin.tricks.play import CARDS, DECK, RANKS, SEATS, SPADES
from arena.games.cards import spelled
from arena.games.engines.compiled.cards import NO_TRUMP, trick_winner
from arena.games.engines.compiled.game import CompiledGame
from arena.play.match import MatchRules
from arena.play.moves import Move
from arena.play.table import DecisionPoint, PlayTable, View
from arena.play.ui.base import Scene, SituationText, beside_names
from arena.play.ui.cards import CardUI, typed_cards, whole_cards

_SUITS = {"C": "clubs", "D": "diamonds", "S": "spades", "H": "hearts"}  # as a hand is sorted
_PASSES_IN_TURN = ("left", "right", "across", "hold")
_WAYS = {"left": "to the left", "right": "to the right", "across": "across"}


class TricksUI(CardUI):
    game: CompiledGame
    drawing = "tricks"
    trump = NO_TRUMP

    def moves(self, view: View, legal: list[int]) -> list[Move]:
        return super().moves(view | {"hand": _sorted(view["hand"])}, legal)

    def rule_against(self, card: str, view: View) -> str:
        played = view["played"]
        led = played[-(len(played) % SEATS)][1] if len(played) % SEATS else ""
        if any(each[1] == led for each in view["hand"]):
            return f"The hand has {_SUITS[led]}, so it must follow suit"
        return super().rule_against(card, view)

    def scene(self, views: Mapping[int, View]) -> Scene:
        """A finished trick stays on the table until the next lead."""
        view = next(iter(views.values()))
        start = max(0, len(view["played"]) - 1) // SEATS * SEATS
        trick, seats = view["played"][start:], view["played_by"][start:]
        place = trick_winner(np.array(list(map(DECK.index, trick))), RANKS, self.trump)
        hands = {seat: self.with_actions(_sorted(each["hand"])) for seat, each in views.items()}
        return {
            "hands": list(map(hands.get, range(SEATS))),
            "left": [RANKS - view["played_by"].count(seat) for seat in range(SEATS)],
            "trick": list(zip(seats, trick, strict=True)),
            "winning": seats[place] if trick else None,
            "played": len(view["played"]),
            "details": [self.detail(view, seat) for seat in range(SEATS)],
            "motto": self.motto(view),
        }

    def detail(self, view: View, seat: int) -> str:
        """How the seat stands in this hand."""
        raise NotImplementedError

    def motto(self, view: View) -> str:
        """What holds for the whole table."""
        raise NotImplementedError

    def describe(self, scene: Scene, names: Sequence[str]) -> list[str]:
        width = max(map(len, scene["details"]))
        seats = zip(scene["details"], scene["hands"], strict=True)
        held = (f"{detail:{width}}  {_by_suit(hand or ())}" for detail, hand in seats)
        lines = [*beside_names(names, held), *filter(None, [scene["motto"].capitalize()])]
        if scene["trick"]:
            title = "Last trick" if len(scene["trick"]) == SEATS else "Trick"
            cards = (
                f"{names[seat]} {spelled([card])}" + " (highest)" * (seat == scene["winning"])
                for seat, card in scene["trick"]
            )
            lines.append(f"{title}: {', '.join(cards)}")
        return lines

    def news(self, before: Scene | None, after: Scene, names: Sequence[str]) -> list[str]:
        if before and after["played"] > before["played"] and len(after["trick"]) == SEATS:
            return [f"Trick {after['played'] // SEATS} goes to {names[after['winning']]}."]
        return []

    def stage_play(self, table: PlayTable, situation: SituationText, **fields: Any) -> None:
        """The hand is as it was dealt, or as it is now. Seat 0 begins, with these `fields`."""
        from scipy.optimize import linear_sum_assignment  # slow to import

        held = [DECK.index(card) for card in whole_cards(situation.hand, "hand")]
        played = self._played_blind(situation.history, fields)
        seat, hands = int(played["player"]), np.zeros((SEATS, CARDS), np.int8)
        hands[played["by"][: played["laid"]], played["plays"][: played["laid"]]] = 1
        hands[seat, held] = 1
        for card in np.flatnonzero(hands.sum(axis=0) > 1)[:1]:
            raise ArenaError(f"{spelled([DECK[card]])} is in the hand, and another seat played it.")
        if hands[seat].sum() != RANKS:
            raise ArenaError(
                f"Seat {seat} is to act. It was dealt {RANKS} cards, and this hand with its own "
                f"plays has {hands[seat].sum()}."
            )
        spare = np.flatnonzero(~hands.any(axis=0))
        owners = np.arange(SEATS).repeat(RANKS - hands.sum(axis=1))
        rows, columns = linear_sum_assignment(played["lacks"][owners, None] >> spare & 1)
        hands[owners[rows], spare[columns]] = 1
        table.deal(0)
        table.arrange({"hand": hands, "player": 0, **fields})
        self.follow(table, situation.history)

    def _played_blind(self, history: Sequence[str], fields: Mapping[str, Any]) -> Any:
        """A table without hands after these moves. It shows who played what, and lacks what."""
        state, model, made = self.game.blank.copy(), self.game.model(), set()
        for name, value in fields.items():
            state[name] = value
        for at, text in enumerate(history):
            action = self.action_in_history(text, state[0])
            if action is None or (action < CARDS and action in made):
                raise ArenaError(
                    f"Move {at + 1} of the history, {text!r:.40}, is impossible. Put commas "
                    "between the moves, and name each card once, with its suit."
                )
            made.add(action)
            model.act(state, np.array([action]), np.zeros(1, np.uint64))
            if state["laid"] == CARDS:
                raise ArenaError("The history has all 52 cards, so it leaves nobody a decision.")
        return state[0]

    def action_in_history(self, text: str, table: Any) -> int | None:
        cards = typed_cards(text)
        return self.spec.actions.index(cards[0]) if len(cards) == 1 and cards[0] in DECK else None


class HeartsUI(TricksUI):
    typing_help = f"{CardUI.typing_help}\nThe cards to pass can go on one line: QS AH KH."
    match_rules = MatchRules(100, lowest_wins=True)

    def prepare(self, table: PlayTable, hands: int) -> None:
        """In a match the directions take turns, unless the game has only one."""
        if self.game.blank["direction"] < 0:
            direction = DIRECTIONS.index(_PASSES_IN_TURN[hands % len(_PASSES_IN_TURN)])
            opener = next(seat for seat in range(SEATS) if "2C" in table.view(seat)["hand"])
            table.arrange(_passing(direction) | {"player": 0 if direction else opener})

    def read_line(self, text: str, decision: DecisionPoint) -> list[Move]:
        cards, left = typed_cards(text), PASSED - len(decision.view["passed"])
        if not (decision.view["passing"] and len(cards) > 1):
            return super().read_line(text, decision)
        moves = list(dict.fromkeys(self.read(card, decision) for card in cards))
        if len(moves) != len(cards) or len(moves) > left:
            raise IllegalAction(f"Pass at most {left} more, and name each card once.")
        return moves

    def is_open(self, decision: DecisionPoint) -> bool:
        return not decision.view["passing"]

    def told(self, decision: DecisionPoint) -> str:
        """A pass is news once all have passed."""
        return super().told(decision) * self.is_open(decision)

    def rule_against(self, card: str, view: View) -> str:
        played = len(view["played"])
        if not played:
            return "The two of clubs leads to the first trick"
        if not played % SEATS:
            return "Hearts cannot be led until a heart or the queen of spades has been played"
        if played < SEATS and not any(each[1] == "C" for each in view["hand"]):
            return "No points may be played on the first trick"
        return super().rule_against(card, view)

    def scene(self, views: Mapping[int, View]) -> Scene:
        view = next(iter(views.values()))
        passes = [(seat, each["passed"], each["received"]) for seat, each in sorted(views.items())]
        is_shot = "scores" in view and view["scores"] != view["points"]
        return super().scene(views) | {
            "to_pass": (PASSED - len(view["passed"])) * view["passing"],
            "direction": _WAYS[view["direction"]] if view["passing"] else None,
            "passes": passes,
            "new": view["received"] if view["seat"] not in view["played_by"] else [],
            "shooter": int(np.argmax(view["points"])) if is_shot else None,
        }

    def detail(self, view: View, seat: int) -> str:
        return f"{view['points'][seat]} point{'s' * (view['points'][seat] != 1)}"

    def motto(self, view: View) -> str:
        if view["passing"]:
            return f"pass three cards {_WAYS[view['direction']]}"
        if not view["played"] and view["direction"] == "hold":
            return "no passing in this hand"
        return "hearts are broken" * (view["broken"] and "scores" not in view)

    def news(self, before: Scene | None, after: Scene, names: Sequence[str]) -> list[str]:
        if before and before["direction"] and not after["direction"]:
            return [
                f"{names[seat]}: passed {spelled(given)}, and got {spelled(got)}"
                for seat, given, got in after["passes"]
            ]
        moon = [] if after["shooter"] is None else [f"{names[after['shooter']]} shot the moon!"]
        return super().news(before, after, names) + moon

    def stage(self, table: PlayTable, situation: SituationText) -> None:
        """With a direction as the board, the question is what to pass."""
        direction = situation.board.lower() or "hold"
        if direction not in DIRECTIONS:
            raise ArenaError("In hearts, the board is the way of a pass: left, right or across.")
        held = whole_cards(situation.hand, "hand")
        if direction == "hold":
            if not situation.history and "2C" not in held:
                raise ArenaError(
                    "The two of clubs leads, and this hand lacks it. Give the cards that have been "
                    "played as the history; or for a pass, left, right or across as the board."
                )
            return self.stage_play(table, situation, **_passing(0))
        if len(held) != RANKS or len(situation.history) >= PASSED:
            raise ArenaError(
                f"For a pass, give all {RANKS} cards as the hand, and as the history at most two "
                "that are passed already."
            )
        order = np.argsort([card not in held for card in DECK], kind="stable")
        hands = np.zeros((SEATS, CARDS), np.int8)
        hands[np.arange(SEATS).repeat(RANKS), order] = 1
        table.deal(0)
        table.arrange({"hand": hands, "player": 0} | _passing(DIRECTIONS.index(direction)))
        return self.follow(table, situation.history)


class SpadesUI(TricksUI):
    typing_help = f"A bid is typed as its number, or nil.\n{CardUI.typing_help}"
    trump = SPADES

    def __init__(self, game: CompiledGame) -> None:
        super().__init__(game)
        penalty = int(game.blank["bag_penalty"][0])
        self.match_rules = MatchRules(500, False, -200, PENALISED_BAGS * (penalty > 0), penalty)

    def other_move(self, view: View, action: int) -> Move:
        return Move(action, self.spec.actions[action], _bid_words(action - CARDS))

    def rule_against(self, card: str, view: View) -> str:
        if len(view["bids"]) < SEATS:
            return "The bids come first"
        if len(view["played"]) % SEATS:
            return super().rule_against(card, view)
        unless = " or one has been played" * bool(self.game.blank["breaking"])
        return f"Spades cannot be led until the hand has nothing else{unless}"

    def detail(self, view: View, seat: int) -> str:
        if seat >= len(view["bids"]):
            return "no bid yet"
        return f"bid {view['bids'][seat] or 'nil'}, won {view['tricks'][seat]}"

    def motto(self, view: View) -> str:
        if len(view["bids"]) < SEATS:
            return "bid your tricks"
        return "spades are broken" * (view["broken"] and "scores" not in view)

    def stage(self, table: PlayTable, situation: SituationText) -> None:
        if situation.board:
            raise ArenaError("Spades has no board. Leave it out.")
        self.stage_play(table, situation)

    def action_in_history(self, text: str, table: Any) -> int | None:
        if table["bids"] == SEATS:
            return super().action_in_history(text, table)
        bids = (bid for bid in range(RANKS + 1) if text.lower() in _bid_words(bid))
        return next((CARDS + bid for bid in bids), None)


def _passing(direction: int) -> dict[str, int]:
    return {"direction": direction, "to_pass": SEATS * PASSED * bool(direction)}


def _bid_words(bid: int) -> tuple[str, ...]:
    return (str(bid), f"bid {bid}", *("nil", "bid nil") * (bid == 0))


def _sorted(hand: Sequence[str]) -> list[str]:
    """Red and black suits take turns."""
    return sorted(hand, key=lambda card: (list(_SUITS).index(card[1]), DECK.index(card)))


def _by_suit(hand: Sequence[Sequence[Any]]) -> str:
    suits = (spelled(card for card, _ in hand if card[1] == suit) for suit in _SUITS)
    return "   ".join(filter(None, suits))
