// Discs on a grid. A button with `data-action` is a move, which the page enables when it is legal.
import { make, marked, plate } from "../pieces.js";

const same = (one, other) => one?.[0] === other[0] && one?.[1] === other[1];

function target(action, label, key, ...children) {
  const element = Object.assign(make("button.target", ...children, make("span.outlook")), { type: "button", disabled: true });
  element.dataset.action = action;
  element.setAttribute("aria-label", label);
  if (key) element.setAttribute("aria-keyshortcuts", key);
  return element;
}

export function draw(frame, game) {
  const { grid, rows, row_names: rowNames, columns, last, line, colours, details } = frame.scene;
  const colourAt = (row, column) => colours["xo".indexOf(rows[row][column])];
  const cell = (row, column) => {
    const colour = colourAt(row, column);
    const marks = { last: same(last, [row, column]), winning: line.some((each) => same(each, [row, column])) };
    return make("span.cell", colour && marked(make(`i.disc.${colour}`), marks));
  };
  const inColumn = (name, column) => {
    const discs = rows.map((_, row) => colourAt(row, column)).filter(Boolean).reverse();
    return target(column, `Column ${name}: ${discs.join(", ") || "empty"}`, name, rows.map((_, row) => cell(row, column)));
  };
  const inCell = (row, column) => {
    const label = `${columns[column]}${rowNames[row]}: ${colourAt(row, column) ?? "empty"}`;
    const element = target(row * columns.length + column, label, "", cell(row, column));
    element.style.setProperty("--row", row);
    return element;
  };
  const targets = grid === "drops" ? columns.map(inColumn) : rows.flatMap((_, row) => columns.map((_, column) => inCell(row, column)));
  const names = (selector, list) => make(selector, list.map((name) => make("span", name)));
  const board = make(`.grid.${grid}`, names(".files", columns), names(".ranks", rowNames), make(".targets", targets));
  board.style.setProperty("--columns", columns.length);
  board.style.setProperty("--rows", rows.length);
  const side = (seat) => make(".side", make(`i.disc.${colours[seat]}`), plate(frame, game, seat, details[seat]));
  return make(".felt.boarded", side(game.seat), board, side(1 - game.seat));
}

/** Moves are made on the board, and need no buttons. */
export const onTable = () => true;

/** Writes each move's chance of winning on the board. Says whether it did. */
export function advise(table, choices) {
  const best = Math.max(...choices.map((choice) => choice.probability));
  const shown = choices.filter(({ action, win_chance: chance, probability }) => {
    const element = chance !== null && table.querySelector(`[data-action="${action}"] .outlook`);
    if (element) marked(element, { best: probability === best }).textContent = `${Math.round(100 * chance)}%`;
    return element;
  });
  return shown.length > 0;
}
