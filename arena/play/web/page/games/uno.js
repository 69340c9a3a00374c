// UNO: the other seats in the order of play, the two piles, and the person's hand.
import { card, labelled, make, marked, pickable, plate } from "../pieces.js";

const SIGNS = { skip: "⊘", reverse: "⇄", "draw two": "+2", wild: "✦", "wild draw four": "+4" };
const MOST_BACKS = 12;

/** `named` is the colour that a wild was given. The letter is for those who cannot tell colours. */
function face(name, named) {
  const wild = name.startsWith("wild");
  const [colour, value] = wild ? [named, name] : name.split(/ (.*)/);
  const element = make(`.card.uno.is-${colour ?? "wild"}`, make("b", SIGNS[value] ?? value), colour && make("u", colour[0].toUpperCase()));
  return labelled(element, wild && named ? `${name}, named ${named}` : name);
}

export function draw(frame, game) {
  const { hands, left, top, colour, direction, pile, drawn } = frame.scene;
  const seats = game.names.length;
  const name = (seat) => plate(frame, game, seat, left[seat] === 1 ? "UNO!" : `${left[seat]} cards`);
  const backs = (seat) => Array.from({ length: Math.min(left[seat], MOST_BACKS) }, () => card(null));
  const rival = (seat) => make(".hand", name(seat), make(hands[seat] ? ".spread.wraps" : ".spread", hands[seat]?.map((each) => face(each)) ?? backs(seat)));
  const mayPlay = frame.player === game.seat;
  const own = hands[game.seat].map((each, at) => {
    const shown = marked(face(each), { raised: each === drawn && hands[game.seat].indexOf(each) === at });
    return mayPlay ? pickable(shown, () => [each, !each.startsWith("wild")]) : shown;
  });
  const stock = labelled(card(null), `the pile of ${pile} cards`);
  const others = Array.from({ length: seats - 1 }, (_, at) => (game.seat + 1 + at) % seats);
  return make(
    ".felt.rows.shedding",
    marked(make(".rivals", others.map(rival)), { crowded: seats > 3 }),
    make(
      ".hand",
      make(".cards.piles", mayPlay ? pickable(stock, () => ["draw", true]) : stock, face(top, colour)),
      make(".motto", colour ?? "name a colour", seats > 2 && (direction > 0 ? " · play goes →" : " · play goes ←")),
    ),
    make(".hand", make(".spread.own.wraps", own), name(game.seat)),
  );
}

export const typed = true;
export const digitsAreCards = true;

/** What a move's button shows. */
export function caption(label) {
  const colour = label.match(/red|green|blue|yellow/);
  return colour && make("span.swatched", make(`i.is-${colour}`), label);
}
