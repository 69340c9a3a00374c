// Liar's dice: a cup at each end, and the bids between them.
import { labelled, make, marked, plate } from "../pieces.js";

const PIPS = [[4], [2, 6], [2, 4, 6], [0, 2, 6, 8], [0, 2, 4, 6, 8], [0, 2, 3, 5, 6, 8]];
const BIDS_SHOWN = 4;

function die(face) {
  if (!PIPS[face - 1]) return marked(make(".die.numeral", face ?? "?"), { back: !face });
  const pips = Array.from({ length: 9 }, (_, at) => marked(make("i"), { pip: PIPS[face - 1].includes(at) }));
  return labelled(make(".die", pips), `${face}`);
}

const bid = (count, face) => make(".bid", `${count} ×`, die(face));

export function draw(frame, game) {
  const { dice, bids, wild, found } = frame.scene;
  const counts = (face) => found === null || face === wild || face === bids.at(-1)[1];
  const cup = (seat) => make(".cards", dice[seat].map((face) => marked(die(face), { waiting: !counts(face) })));
  const [own, other] = [game.seat, 1 - game.seat];
  return make(
    ".felt.rows",
    make(".hand", cup(other), plate(frame, game, other)),
    make(
      ".hand",
      make(".bids", bids.slice(-BIDS_SHOWN).map((each) => bid(...each))),
      make(".motto", found === null ? `${wild} is wild` : `The dice have ${found}`),
    ),
    make(".hand", cup(own), plate(frame, game, own)),
  );
}

/** A move can be typed, however few there are. */
export const typed = true;

/** What a move's button shows. */
export function caption(label) {
  return label.includes("-") && bid(...label.split("-").map(Number));
}
