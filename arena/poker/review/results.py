"""What a review says."""

from collections import Counter
from dataclasses import dataclass

from arena.core.display import Displayed, Rows
from arena.poker.histories.replay import RefusedHand
from arena.poker.review.verdicts import MoveValue


@dataclass(frozen=True)
class ReviewedDecision:
    """One of the hero's decisions, and what it cost."""

    player: str
    cards: str
    street: str
    board: str
    pot: float
    """In big blinds, before the move."""
    move: str
    """With its amount as the history counts it."""
    best: str | None
    loss: float | None
    """In big blinds, against the best move. Both are None where the decision is not judged."""
    reason: str
    """Why it is not judged."""
    doubtful: bool
    """A rival has made a move that is hardly ever right, so its range is a guess."""
    options: tuple[MoveValue, ...]


@dataclass(frozen=True)
class ReviewedHand:
    """One hand of a review."""

    file: str
    hand: str
    pot: float
    """In big blinds, at the end."""
    moves: list[str]
    """Of all players: a line of text for each street."""
    decisions: list[ReviewedDecision]
    """The hero's, in the order of play."""


@dataclass(frozen=True, repr=False)
class Review(Displayed):
    """What `arena.review` gives."""

    hands: list[ReviewedHand]
    """In the files' order."""
    refused: list[RefusedHand]
    waiting: int
    """The hands that could be judged, and for which no time was left."""
    assumptions: list[str]

    def costliest(self) -> list[tuple[ReviewedHand, ReviewedDecision]]:
        """The decisions that were judged, from the largest loss down."""
        judged = [(hand, each) for hand in self.hands for each in hand.decisions if each.best]
        return sorted(judged, key=lambda pair: -(pair[1].loss or 0))

    def unjudged(self) -> dict[str, int]:
        """How many decisions were not judged, by the reason."""
        reasons = (each.reason for hand in self.hands for each in hand.decisions if each.reason)
        return dict(Counter(reasons).most_common())

    def _headline(self) -> str:
        losses = [decision.loss or 0 for _, decision in self.costliest()]
        lost = f"{len(losses):,} decisions lose {sum(losses):.4g} big blinds"
        return f"{len(self.hands):,} hands; {lost}"

    def _rows(self) -> Rows:
        return [{"hand": hand.hand} | vars(decision) for hand, decision in self.costliest()]
