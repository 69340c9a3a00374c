// What the games share whose moves are mostly cards from the hand.
import { card, make, plate } from "../pieces.js";

const CARDS = 52;

/** A face as a button. The page enables one with `data-action` when that move is legal. */
export function asButton(face, action) {
  const element = Object.assign(make("button", ...face.children), { className: face.className, type: "button", disabled: true });
  element.setAttribute("aria-label", face.getAttribute("aria-label"));
  if (action !== null) element.dataset.action = action;
  return element;
}

/** Unless it `plays`, a click does not make its move. */
export function handCard(name, action, plays = true) {
  const element = asButton(card(name), plays ? action : null);
  Object.assign(element.dataset, { card: name, advised: action });
  return element;
}

function matchScore(frame, seat) {
  const { totals, bags } = frame.scene.match;
  const gathered = bags?.[seat] > 0 && make("span", `(${bags[seat]} bag${bags[seat] === 1 ? "" : "s"})`);
  return make("span.score", make("span", `score ${totals[seat]}`), gathered);
}

/** With the score of the match. */
export function scoredPlate(frame, game, seat, detail) {
  const element = plate(frame, game, seat, detail);
  element.append(matchScore(frame, seat));
  return element;
}

/** Such a move needs no button of its own. */
export const onTable = (move) => move.action < CARDS;

/** Marks the likeliest card. The bars are shown as well. */
export function advise(table, choices) {
  const best = choices.reduce((one, other) => (other.probability > one.probability ? other : one), choices[0]);
  table.querySelector(`[data-advised="${best?.action}"]`)?.classList.add("advised");
}
