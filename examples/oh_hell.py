"""A trick-taking game with a bot: arena train oh-hell --plugin examples/oh_hell.py --time 3m

Three seats get five cards each, and the next card shows the trumps. Each seat bids its tricks. A
trick earns 1, and a bid that is made exactly earns 10 more.
"""

import numpy as np

import arena
from arena import cards

SEATS, TRICKS, RANKS = 3, 5, 6
DECK = cards.names("9TJQKA")
BID = len(DECK)  # the first actions are the cards, and the rest are the bids
FIELDS = {"hand": (SEATS, BID), "played": BID, "trick": SEATS, "bid": SEATS, "won": SEATS}
FIELDS |= dict.fromkeys(("player", "up", "bids", "laid"), ())
TABLE = np.dtype([(name, np.int8, shape) for name, shape in FIELDS.items()])


def deal(table, chance):
    table.up = cards.deal(chance, table.hand, TRICKS)[0]


def legal(table, mask):
    if table.bids == SEATS:
        cards.follow_suit(table.hand[table.player], table.trick[: table.laid], RANKS, mask)
    else:
        for bid in range(TRICKS + 1):  # the last seat may not make the bids add up
            mask[BID + bid] = table.bids < SEATS - 1 or table.bid.sum() + bid != TRICKS


def act(table, action, chance, rewards):
    seat, table.player = table.player, (table.player + 1) % SEATS
    if action >= BID:
        table.bid[seat], table.bids = action - BID, table.bids + 1
        return
    table.hand[seat, action], table.played[action] = 0, 1
    table.trick[table.laid], table.laid = action, (table.laid + 1) % SEATS
    if table.laid == 0:
        place = cards.trick_winner(table.trick, RANKS, table.up // RANKS)
        table.player = (table.player + place) % SEATS
        table.won[table.player] += 1
    if table.won.sum() == TRICKS:
        rewards[:] = table.won + 10 * (table.won == table.bid)
        table.player = arena.OVER


def observe(table, seat, obs):
    """Rows: the hand, the trump card, the played cards, the trick, the bids and the tricks won."""
    obs[0], obs[1, table.up], obs[2] = table.hand[seat], 1, table.played
    for place in range(table.laid):
        obs[3 + place, table.trick[place]] = 1
    for other in range(SEATS):
        start = (other - seat) % SEATS * (TRICKS + 1)
        obs[5, start + table.bid[other]] = other < table.bids
        obs[6, start + table.won[other]] = 1


def view(table, seat):
    hand, played = cards.named(table.hand[seat], DECK), cards.named(table.played, DECK)
    trick = [DECK[card] for card in table.trick[: table.laid]]
    seen = {"seat": seat, "hand": hand, "trump": DECK[table.up], "trick": trick, "played": played}
    return seen | {"bids": table.bid[: table.bids].tolist(), "won": table.won.tolist()}


def rule(blank, obs, legal, weights):
    """Bids what its high cards should win. Plays high until it has that many tricks, then low."""
    rank, is_trump = np.arange(BID) % RANKS, np.arange(BID) // RANKS == obs[1].argmax() // RANKS
    chances = np.where(is_trump, 0.45 + 0.11 * rank, 0.7 * (rank == 5) + 0.3 * (rank == 4))
    bids = -np.abs(np.arange(TRICKS + 1) - (chances * obs[0]).sum())
    wants_tricks = obs[5, : TRICKS + 1].argmax() > obs[6, : TRICKS + 1].argmax()
    plays = (rank + 10.0 * is_trump) * (1 if wants_tricks else -1)
    weights[np.where(legal, np.concatenate((plays, bids)), -np.inf).argmax()] = 1


spec = arena.GameSpec(
    name="oh-hell",
    seats=SEATS,
    actions=(*DECK, *(f"bid {bid}" for bid in range(TRICKS + 1))),
    obs_shape=(7, len(DECK)),
    seats_alike=True,
    payoff_range=(0, 15),
    zero_sum=False,
    open_moves=True,
)
rules = {"deal": deal, "act": act, "observe": observe, "legal": legal, "view": view}
arena.register("game", "oh-hell", arena.CompiledGame(spec, TABLE, **rules, bots={"rule": rule}))
