// Hold'em, Leduc and Kuhn: seats round an oval, with the person's at the bottom.
import { amount, card, chips, make, marked, plate } from "../pieces.js";

export const historyFormat = "PHH";

export function draw(frame, game) {
  const { seats, board, board_places: places, pot, button } = frame.scene;
  const slots = Array.from({ length: places }, (_, at) => (board[at] ? card(board[at]) : make(".card.slot")));
  const parts = [make(".middle", make(".pot", "Pot ", make("b", amount(pot))), make(".cards", slots))];
  seats.forEach((seat, at) => {
    const detail = [seat.stack !== null && amount(seat.stack), !seat.folded && seat.hand];
    const player = make(
      ".seat",
      make(".cards", seat.cards.map((name) => card(name))),
      plate(frame, game, at, detail.filter(Boolean).join(" · ")),
      at === button && make(".dealer", "D"),
    );
    const pieces = [marked(player, { folded: seat.folded, own: at === game.seat })];
    if (seat.bet && !frame.payoffs) pieces.push(make(".bet", chips(seat.bet)));
    const angle = (2 * Math.PI * (at - game.seat)) / seats.length;
    for (const piece of pieces) {
      piece.style.setProperty("--x", rounded(-Math.sin(angle)));
      piece.style.setProperty("--y", rounded(Math.cos(angle)));
    }
    parts.push(...pieces);
  });
  return marked(make(".poker", make(".felt"), parts), { crowded: seats.length > 3, packed: seats.length > 6 });
}

/** Buttons that keep their place while they do nothing, so that Fold never lands where Check was. */
export const idle = (moves) => (moves.some((move) => move.key === "f") ? [] : ["Fold"]);

/** Pushes a circle out toward a square, which leaves more room in the middle. */
const rounded = (along) => (Math.sign(along) * Math.abs(along) ** 0.75).toFixed(3);
