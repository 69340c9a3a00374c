// Hearts and spades: a seat on each side, and the trick in the middle.
import { button } from "../controls.js";
import { card, make, marked } from "../pieces.js";
import { handCard, scoredPlate } from "./cards.js";

export { advise, onTable } from "./cards.js";

const SIDES = ["south", "west", "north", "east"];

export function draw(frame, game) {
  const { hands, left, trick, winning, details, motto, to_pass: toPass, new: received = [] } = frame.scene;
  const side = (seat) => SIDES[(seat - game.seat + 4) % 4];
  const quiet = { ...frame, said: [] }; // the moves lie on the table
  const name = (seat) => scoredPlate(quiet, game, seat, details[seat]);
  const rival = (seat) => {
    const held = hands[seat]?.map(([each]) => card(each)) ?? Array.from({ length: left[seat] }, () => card(null));
    return make(`.hand.${side(seat)}`, name(seat), marked(make(".spread", held), { open: hands[seat], wraps: hands[seat] }));
  };
  const own = hands[game.seat].map(([each, action]) => marked(handCard(each, action, !toPass), { fresh: received.includes(each) }));
  const laid = trick.map(([seat, each]) => marked(card(each), { [side(seat)]: true, highest: seat === winning }));
  const isOver = trick.length === 4;
  return make(
    ".felt.carded.tricks",
    [1, 2, 3].map((step) => rival((game.seat + step) % 4)),
    marked(make(".trick", laid), { over: isOver }),
    make(".motto", isOver ? `trick to ${game.names[winning]}` : motto),
    make(".hand.south", make(".spread.own", own), name(game.seat)),
  );
}

/** A full trick stays a while longer. */
export const patience = (frame) => (frame.scene.trick.length === 4 ? 2.5 : 1);

/** For a pass, cards are raised first, and then sent together. */
export function controls(state, play) {
  const { to_pass: toPass, direction } = state.frames.at(-1).scene;
  if (!toPass) return null;
  const cards = [...document.querySelectorAll("#table .own .card")];
  const raised = () => cards.filter((each) => each.matches(".raised"));
  const caption = make("span");
  const send = button(".move.next", caption, "p", () => play(raised().map((each) => each.dataset.card).join(" ")));
  const update = () => {
    const count = raised().length;
    caption.textContent = count ? `Pass ${count} card${count > 1 ? "s" : ""} ${direction}` : `Choose ${toPass} to pass`;
    send.disabled = !count;
    for (const each of cards) each.setAttribute("aria-pressed", each.matches(".raised"));
  };
  for (const each of cards) {
    each.disabled = false;
    each.onclick = () => {
      each.classList.toggle("raised", !each.matches(".raised") && raised().length < toPass);
      update();
    };
  }
  update();
  return send;
}

export const caption = (label) => label.replace("bid ", "").replace("nil", "Nil");
export const typed = true;
export const digitsAreCards = true;
export const matches = (label, text) => label.replace("bid ", "").startsWith(text);
