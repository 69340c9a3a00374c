// Hold'em, Leduc and Kuhn: seats round an oval, with the person's at the bottom.
import { amount, card, chips, make, marked, plate } from "../pieces.js";

export const historyFormat = "PHH";

export function draw(frame, game) {
  const { seats, board, board_places: places, pot, button, pots } = frame.scene;
  const winners = pots?.flatMap((each) => each.seats);
  const drawn = (_, step) => {
    const at = (game.seat + step) % seats.length;
    const seat = seats[at];
    const detail = [seat.stack !== null && amount(seat.stack), !seat.folded && seat.hand];
    const element = make(
      ".seat",
      make(".holding", make(".cards", seat.cards.map((name) => card(name))), at === button && make(".dealer", "D")),
      plate(frame, game, at, detail.filter(Boolean).join(" · ")),
      make(".bet", seat.bet > 0 && !frame.payoffs && chips(seat.bet)),
    );
    return marked(element, { folded: seat.folded, own: !step, winner: winners?.includes(at) });
  };
  // Play goes clockwise: up the left side, along the top, and down the right.
  const [own, ...rivals] = seats.map(drawn);
  const aSide = rivals.length > 5 ? 2 : rivals.length > 2 ? 1 : 0;
  const [left, right] = [rivals.splice(0, aSide).reverse(), rivals.splice(rivals.length - aSide)];
  const slots = Array.from({ length: places }, (_, at) => (board[at] ? card(board[at]) : make(".card.slot")));
  const middle = make(".middle", make(".pot", "Pot ", make("b", amount(pot))), make(".cards", slots));
  const table = make(".poker", make(".felt"), make(".across", rivals), make(".flank.left", left), middle, make(".flank.right", right), own);
  return marked(table, { crowded: aSide > 0, packed: aSide > 1 });
}

/** Each pot, who takes it and with what; and the chips that nobody called. */
export function outcome(frame, game) {
  const { pots, returned } = frame.scene;
  if (!pots) return null;
  const row = (title, count, ...rest) => make("li", make("span", title, make("b", amount(count))), ...rest);
  const taken = pots.map(({ name, chips: count, seats, hand, cards }, at) => {
    const who = make("b", seats.map((seat) => game.names[seat]).join(" and "));
    const how = `${seats.length > 1 ? "split, " : ""}${hand ? `with ${hand}` : "all others folded"}`;
    const isNew = `${cards}` !== `${pots[at - 1]?.cards}`;
    return row(name, count, make("span", who, how), isNew && make(".cards", cards.map((each) => card(each))));
  });
  const back = returned.map(([seat, count]) => row("Uncalled", count, make("span", make("b", game.names[seat]), "returned, not won")));
  return make("section", make("ul.pots", taken, back.map((each) => marked(each, { returned: true }))));
}

/** Buttons that keep their place while they do nothing, so that Fold never lands where Check was. */
export const idle = (moves) => (moves.some((move) => move.key === "f") ? [] : ["Fold"]);
