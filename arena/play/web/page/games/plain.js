// Any game: its own text. A drawing is a module like this one, which a game's UI names.
import { make, plate } from "../pieces.js";

/** `frame` has `scene`, `player`, `said` and `payoffs`; `game` has `number`, `names` and `seat`. */
export function draw(frame, game) {
  const { text } = frame.scene;
  const plates = game.names.map((_, seat) => plate(frame, game, seat, `seat ${seat}`));
  const lines = text.split("\n");
  const isBoard = lines.length < 12 && lines.every((line) => line.length < 24);
  const blocks = (isBoard ? [text] : text.split(/\n{2,}/)).map((block) => {
    const element = make(isBoard ? "pre.board" : "pre", block);
    element.style.setProperty("--letters", Math.max(...block.split("\n").map((line) => line.length)));
    return element;
  });
  return make(".felt.rows.plain", make(".text", blocks), make(".hands", plates));
}
