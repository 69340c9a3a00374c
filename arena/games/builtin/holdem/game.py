"""`nolimit-holdem` and `limit-holdem`: their options, and the game that those make."""

from collections.abc import Sequence
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import AfterValidator, Discriminator, Field, Tag

from arena.core.errors import ArenaError
from arena.core.spec import GameSpec
from arena.core.step import no_outcome
from arena.games.builtin.holdem import betting, bots, menus, observation, table
from arena.games.builtin.holdem import push_fold as pushing
from arena.games.engines.compiled.chance import CHANCE
from arena.games.engines.compiled.game import CompiledGame
from arena.games.engines.compiled.loops import PROGRESS
from arena.games.game import NAMED_IF_SET, GameHooks
from arena.games.presets import builtin as presets

MAX_CHIPS = 1_000_000  # so that every payoff is exact as a float32
_USUAL_FRACTIONS = 0.5, 1.0

Players = Annotated[int, Field(ge=2, le=table.MAX_SEATS, description="Seats, from 2 to 9.")]
Chips = Annotated[int, Field(ge=0, le=MAX_CHIPS)]
StackSize = Annotated[int, Field(ge=1, le=MAX_CHIPS)]
T = TypeVar("T")
PerSeat = Annotated[  # chosen by form, so that an error speaks of what was given
    Annotated[T, Tag("one")] | Annotated[tuple[T, ...], Tag("list")],
    Discriminator(lambda given: "list" if isinstance(given, list | tuple) else "one"),
]
StackSizes = Annotated[
    PerSeat[StackSize], Field(description="Chips for all seats, or a list by seat.")
]
Blinds = Annotated[tuple[Chips, StackSize], Field(description="The small and the big blind.")]
Antes = Annotated[
    PerSeat[Chips], Field(description="For all seats, or a list from the small blind on.")
]
Fractions = Annotated[
    tuple[Annotated[float, Field(gt=0, le=1000)], ...],
    Field(max_length=table.MAX_FRACTIONS, description="The menu's raises, as shares of the pot."),
    AfterValidator(lambda fractions: tuple(sorted(set(fractions)))),
]
PushFold = Annotated[
    bool, Field(description="The first seat to enter the pot goes all-in."), NAMED_IF_SET
]
Cap = Annotated[int, Field(ge=1, le=100, description="Bets and raises in a round, at most.")]


class Holdem(CompiledGame):
    def __init__(
        self,
        name: str,
        players: int,
        stacks: int | Sequence[int],
        blinds: tuple[int, int],
        antes: int | Sequence[int],
        fractions: Sequence[float],
        cap: int | None,
        pushes: bool = False,
    ) -> None:
        small, big = blinds
        if small > big:
            raise ArenaError(f"Give the small blind first: blinds=[{big},{small}].")
        stacks, antes = _by_seat("stacks", stacks, players), _by_seat("antes", antes, players)
        self.stakes: dict[str, Any] = {
            "stacks": stacks,
            "antes": antes,
            "blinds": [small, big] + [0] * (players - 2),
            "min_bets": (big, 2 * big if cap else big),
            "cap": cap,
            "dead_antes": len(set(antes)) > 1,
        }
        self.effective_stack = sorted(stacks)[-2] / big
        """The most that two seats can play for, in big blinds."""
        self.push_fold, layout = pushes, table.layout(players)
        self.fractions = tuple(fractions)
        self.start = start = betting.stakes(**self.stakes) | {
            "bought": stacks,
            "big_blind": big,
            "fraction": fractions,
            "fractions": len(fractions),
            "deck": range(52),
        }
        raises = ["raise"] if cap else [*(f"raise {each:g} pot" for each in fractions), "all-in"]
        at_risk = [
            min(stack, max(antes) + big * (1 + 6 * cap)) if cap else stack for stack in stacks
        ]
        learner = presets.holdem_learner(players, self.effective_stack, fractions, cap)
        solvable = pushes and players == 2
        spec = GameSpec(
            name=name,
            seats=players,
            actions=("fold", "call", *raises),
            obs_shape=(observation.length(players),),
            obs_dtype="float32",
            payoff_range=(-max(at_risk), sum(at_risk) - min(at_risk)),
            payoff_unit="chips",
            big_blind=big,
            open_moves=True,
            layout=f"{name}-push-fold" * pushes,
            adapt_policy=None if cap or pushes else menus.adapted,
            **presets.holdem(
                players, big, bool(cap), bool(fractions), "cfr" if solvable else learner
            ),
        )
        judged = players == 2 and not pushes
        super().__init__(
            spec,
            layout,
            deal=table.deal,
            act=table.act,
            observe=observation.observe,
            legal=pushing.legal if pushes else table.legal,
            amounts=None if pushes else table.amounts,
            resample=table.resample,
            start={field: _padded(start[field], layout[field].shape) for field in start},
            bots={"rule": bots.rule, "call": bots.always_call, "raise": bots.always_raise},
            view=pushing.view if pushes else table.view,
            move_limit=2**31,
            has_tree=False,
            hooks=GameHooks(
                ui="arena.play.ui.holdem:HoldemUI",
                luck="arena.poker.luck:HoldemLuck",
                history_writer="arena.poker.histories.writer:PHHWriter",
                exploiters=("lbr",) * judged,
                resolver="arena.poker.resolve.entrant:resolve" * judged,
                dominated_moves="arena.poker.dominated:count_dominated" * judged,
                tree="arena.poker.push_fold:push_fold_tree" * solvable,
            ),
        )

    def after(self, records: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """A copy of these tables after a legal action at each."""
        after, count = records.copy(), len(records)
        unused = np.zeros(count, PROGRESS), np.zeros(1, CHANCE)  # all cards are dealt at the start
        outcome = no_outcome(count, self.spec.seats)
        self.loops.act(after, *unused, self.move_limit, actions, *outcome)
        return after


def nolimit_holdem(
    players: Players = 2,
    stacks: StackSizes = 200,
    blinds: Blinds = (1, 2),
    antes: Antes = 0,
    fractions: Fractions = _USUAL_FRACTIONS,
    push_fold: PushFold = False,
) -> Holdem:
    """No-limit Texas hold'em. Learners choose from a menu of raises."""
    if push_fold and (tuple(fractions) != _USUAL_FRACTIONS or blinds[0] == blinds[1]):
        raise ArenaError("push_fold takes no fractions, and needs a small blind below the big one.")
    menu = () if push_fold else fractions
    return Holdem("nolimit-holdem", players, stacks, blinds, antes, menu, None, push_fold)


def limit_holdem(
    players: Players = 2,
    stacks: StackSizes = 200,
    blinds: Blinds = (1, 2),
    antes: Antes = 0,
    raise_cap: Cap = 4,
) -> Holdem:
    """Limit Texas hold'em. A bet is the big blind, and twice that from the turn on."""
    return Holdem("limit-holdem", players, stacks, blinds, antes, (), raise_cap)


def _by_seat(option: str, chips: int | Sequence[int], players: int) -> list[int]:
    listed = [chips] * players if isinstance(chips, int) else list(chips)
    if len(listed) != players:
        raise ArenaError(
            f"The option {option} lists {len(listed)} seats, and players is {players}. Give one "
            f"number for all seats, or a list with one for each."
        )
    return listed


def _padded(value: Any, shape: tuple[int, ...]) -> Any:
    return np.pad(np.array(value, float), (0, shape[0] - len(value))) if shape else value
