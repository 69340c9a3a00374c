// Blackjack: the dealer above, and the hands below. The game has no suits, so these are for looks.
import { card, chips, make, marked, plate } from "../pieces.js";

export function draw(frame, game) {
  const { dealer, hands, playing } = frame.scene;
  const fan = (hand, shift) => [
    make(".cards.fan", hand.cards.map((name, at) => card(name, "shcd"[(game.number + shift + at) % 4]))),
    make(".total", hand.total),
  ];
  const held = hands.map((hand, at) =>
    marked(make(".hand", fan(hand, 1 + at), chips(hand.bet)), { waiting: playing !== null && at !== playing }),
  );
  return make(
    ".felt.rows",
    make(".hand", fan(dealer, 0)),
    make(".motto", "Blackjack pays 3 to 2"),
    make(".hands", held),
    plate(frame, game, 0),
  );
}
