// Gin rummy: the rival above, the two piles, and the person's hand with its melds apart.
import { card, labelled, make, marked } from "../pieces.js";
import { asButton, handCard, scoredPlate } from "./cards.js";

export { advise, onTable } from "./cards.js";

const [DRAW_UPCARD, DRAW_STOCK] = [52, 53];

/** Groups of cards in one row, with a gap after each. */
const inRow = (selector, groups) =>
  make(selector, groups.filter((group) => group.length).flatMap((group, at) => [at > 0 && make("i.gap"), ...group]));

export function draw(frame, game) {
  const { hands, upcard, stock, drawn, knocker, laid, laid_off: laidOff, motto, over } = frame.scene;
  const name = (seat) => {
    const { deadwood } = hands[seat];
    return scoredPlate(frame, game, seat, [knocker === seat && "knocked", deadwood && `deadwood ${deadwood}`].filter(Boolean).join(" · "));
  };
  const faces = (cards) => cards.map((each) => card(each));
  const melds = (seat) => inRow(".spread.melds", [...laid[seat].map(faces), seat === knocker ? faces(laidOff).map((each) => marked(each, { fresh: true })) : []]);
  const rival = 1 - game.seat;
  const held = [...hands[rival].groups.map((group) => group.map(([each]) => card(each))), Array.from({ length: hands[rival].hidden }, () => card(null))];
  const own = hands[game.seat].groups.map((group) => group.map(([each, action]) => marked(handCard(each, action), { fresh: each === drawn })));
  const piles = make(
    ".cards.piles",
    make(".hand", asButton(labelled(card(null), `the stock of ${stock} cards`), DRAW_STOCK), make("small", `stock ${stock}`)),
    make(".hand", upcard ? asButton(card(upcard), DRAW_UPCARD) : labelled(make(".card.slot"), "no upcard"), make("small", "upcard")),
  );
  const isLaying = laid.some((each) => each.length);
  return make(
    ".felt.rows.carded.rummy",
    make(".hand", name(rival), inRow(".spread.theirs", held)),
    make(".hand", isLaying ? [melds(rival), melds(game.seat)] : piles),
    make(".motto", (over || frame.player === game.seat) && motto),
    make(".hand", inRow(".spread.own", own), name(game.seat)),
  );
}
