"""An agent's verdict on a move before the flop, where no solver reaches."""

from dataclasses import replace

import numpy as np

from arena.agents.search.evaluators import PolicyRollouts
from arena.core.step import OVER
from arena.core.streams import stream
from arena.games.builtin.holdem.table import CALL, FIRST_RAISE, FOLD
from arena.games.model import new_streams
from arena.poker.ranges import COMBO_BITS, COMBO_OF, COMBOS, without
from arena.poker.review.actions import Action, PlayedHand
from arena.poker.review.agent_table import BIG_BLIND, AgentTable, Replayed
from arena.poker.review.verdicts import MoveValue, NotJudged, Verdict
from arena.poker.tracking import effective_stack, menu_of

SOUND = 0.1
"""In an equilibrium, all moves that are made are equally good. From this chance up, one counts."""
ROLLOUTS = 20_000
STACK_RATIO = 2
"""By which a stack may lie beyond those that the agent was trained for."""
_SIZE_RATIO = 1.4  # by which a raise may differ from one on the menu, and count as such


def judge_preflop(at: AgentTable, hand: PlayedHand, number: int) -> Verdict:
    """On the action with this number."""
    move, replayed = hand.actions[number], _replayed(at, hand, number)
    table, cards = replayed.table, hand.known[move.seat]
    made, chances = at.action(table, move, hand.big_blind), at.strategy(table)[:, COMBO_OF[cards]]
    menu, prices = menu_of(at.game, table)
    options = {
        action: MoveValue(_label(hand, move, action, price), float(chances[action]), None)
        for action, price in zip(menu.tolist(), prices.tolist(), strict=True)
    }
    label, (alike, factor) = move.label(hand.chip), at.alike(table, made)
    doubtful = bool(replayed.strayed - {int(table["player"][0])})
    if move.verb == "fold":  # also where a check is free
        made, alike = FOLD, [FOLD]
    if factor < _SIZE_RATIO and chances[alike].sum() >= SOUND:
        return Verdict(label, 0.0, tuple(options.values()), doubtful=doubtful)
    usual, dealt = int(chances.argmax()), _dealt(replayed, cards)
    options[made] = MoveValue(label, options[made].chance if made in options else 0.0, None)
    paid = {action: _payoffs(at, dealt, action) for action in (made, usual)}
    options |= {each: replace(options[each], ev=float(paid[each].mean())) for each in paid}
    gains = paid[usual] - paid[made]
    is_clear = gains.mean() > 2 * gains.std() / ROLLOUTS**0.5
    best, loss = (options[usual].move, float(gains.mean())) if is_clear else (label, 0.0)
    return Verdict(best, loss, tuple(options.values()), doubtful=doubtful)


def _replayed(at: AgentTable, hand: PlayedHand, number: int) -> Replayed:
    if hand.is_limit:
        raise NotJudged("the solver plays no-limit only")
    if any(hand.posted[2:]) or hand.posted[hand.seats > 2] != hand.big_blind:
        raise NotJudged("it has a straddle, a blind out of turn, or no full big blind")
    if not all(hand.actions[0].stacks.values()):
        raise NotJudged("a player is all-in for a blind or an ante")
    replayed = at.replayed(hand, number)
    table, place = replayed.table, replayed.places[hand.actions[number].seat]
    at.check_turn(table, place)
    (low, high), stack = at.stacks, effective_stack(table, place)
    if not low / STACK_RATIO <= stack / BIG_BLIND <= high * STACK_RATIO:
        raise NotJudged("the agent was not trained for such stacks")
    return replayed


def _label(hand: PlayedHand, move: Action, action: int, price: int) -> str:
    """Of one of the agent's moves, as the history would have it."""
    verb = {FOLD: "fold", CALL: "call" if move.owed else "check"}.get(action, "raise")
    to = round(price * hand.big_blind / BIG_BLIND) * (action >= FIRST_RAISE)
    return replace(move, verb=verb, to=to).label(hand.chip)


def _dealt(replayed: Replayed, cards: tuple[int, int]) -> np.ndarray:
    """Tables at which the seat to act holds these cards, and each live rival one of its range."""
    rng, table = stream(0, "rollouts"), replayed.table
    place, tables = table["player"][0], table.repeat(ROLLOUTS)
    live = [at for at in range(table["seats"][0]) if table["live"][0] >> at & 1]
    hands, clash = np.full((ROLLOUTS, len(live)), COMBO_OF[cards]), np.ones(ROLLOUTS, bool)
    while clash.any():
        for column, at in enumerate(live):
            if at != place:
                weights = without(replayed.ranges[at], cards)
                hands[clash, column] = rng.choice(
                    len(COMBOS), clash.sum(), p=weights / weights.sum()
                )
        clash = np.bitwise_count(np.bitwise_or.reduce(COMBO_BITS[hands], axis=1)) < 2 * len(live)
    holes, order = COMBOS[hands].reshape(ROLLOUTS, -1), rng.random((ROLLOUTS, 52))
    np.put_along_axis(order, holes, 1, axis=1)
    tables["deck"][:, :5] = order.argsort(axis=1)[:, :5]
    tables["deck"][:, [5 + 2 * at + card for at in live for card in (0, 1)]] = holes
    return tables


def _payoffs(at: AgentTable, tables: np.ndarray, action: int) -> np.ndarray:
    """In big blinds, from here on, if the agent then plays all seats."""
    if action == FOLD:
        return np.zeros(len(tables))
    model, place, states = at.game.model(), tables["player"][0], tables.copy()
    streams = new_streams(len(states), 0)
    paid = model.act(states, np.full(len(states), action), streams)
    if states["player"][0] != OVER:
        paid = PolicyRollouts(at.agent)(model, states, model.show(states), streams)[1]
    spent = (tables["bought"] - tables["stack"])[0, place]
    return (paid[:, place].astype(float) + spent) / BIG_BLIND
