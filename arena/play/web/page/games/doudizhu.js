// Dou Dizhu: the other two seats above, each with its last move, and the person's hand below.
import { button } from "../controls.js";
import { card, labelled, make, marked, pickable, plate } from "../pieces.js";

const JOKERS = { B: "the black joker", R: "the red joker" };

function face(rank) {
  const element = make(".card.rank", make("b", JOKERS[rank] ? "★" : rank.replace("T", "10")), JOKERS[rank] && make("u", rank));
  element.dataset.rank = rank;
  return labelled(marked(element, { "suit-h": rank === "R" }), JOKERS[rank] ?? rank.replace("T", "10"));
}

const spread = (cards) => make(".spread", cards);

function lastMove(move) {
  return make(".laid", move === "pass" ? make(".motto", "pass") : move && spread([...move].map(face)));
}

/** A click raises a card, and the raised cards are typed for the person. */
function ownHand(ranks, mayPlay) {
  const cards = [...ranks].map(face);
  const toggle = (picked) => () => {
    picked.classList.toggle("raised");
    return [cards.filter((each) => each.matches(".raised")).map((each) => each.dataset.rank).join(""), false];
  };
  return marked(spread(mayPlay ? cards.map((each) => pickable(each, toggle(each))) : cards), { own: true });
}

export function draw(frame, game) {
  const { hands, left, last, to_beat: toBeat, stake, over } = frame.scene;
  const quiet = { ...frame, said: [] }; // the moves lie on the table
  const name = (seat) => plate(quiet, game, seat, `${seat ? "peasant" : "landlord"} · ${left[seat]}`);
  const held = (seat) => (hands[seat] === null ? spread(Array.from({ length: left[seat] }, () => card(null))) : make(".spread.wraps", [...hands[seat]].map(face)));
  const other = (step) => (game.seat + step) % 3;
  const motto = [!over && (toBeat ? `to beat: ${toBeat}` : "a free lead"), stake > 1 && `stake ${stake}`];
  return make(
    ".felt.rows.shedding",
    make(".rivals", [2, 1].map(other).map((seat) => make(".hand", name(seat), held(seat), lastMove(last[seat])))),
    make(".motto", motto.filter(Boolean).join(" · ")),
    make(".hand", lastMove(last[game.seat]), ownHand(hands[game.seat], frame.player === game.seat), name(game.seat)),
  );
}

/** Plays the cards that are raised, or typed. */
export function controls(state, play, field) {
  const send = button(".move.next", "Play", "", () => play(field.value));
  const update = () => (send.disabled = !field.value.trim());
  field.addEventListener("input", update);
  update();
  return send;
}

export const typed = true;
export const digitsAreCards = true;

/** Whether a move has all the cards that were typed. */
export function matches(label, text) {
  const cards = text.replaceAll("10", "t").replace(/[\s,]/g, "");
  return [...cards].every((rank) => label.split(rank).length >= cards.split(rank).length);
}
