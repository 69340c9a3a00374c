// Any game: its own text. A drawing is a module like this one, which a game's dialect names.
import { make, plate } from "../pieces.js";

/** `frame` has `scene`, `player`, `said` and `payoffs`; `game` has `number`, `names` and `seat`. */
export function draw(frame, game) {
  const { text } = frame.scene;
  const plates = game.names.map((_, seat) => plate(frame, game, seat, `seat ${seat}`));
  const lines = text.split("\n");
  const board = lines.length < 12 && lines.every((line) => line.length < 24);
  return make(".felt.rows", make(board ? "pre.board" : "pre", text), make(".hands", plates));
}
