// The score chart and the bars of a hint.
import { labelled, make, marked, signed } from "./pieces.js";

const MOST_BARS = 8;
const [WIDTH, HEIGHT, LEFT, MARGIN] = [300, 110, 44, 8];

function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** The running total after each game. */
export function chart(scores) {
  const [low, high] = [Math.min(0, ...scores), Math.max(0, ...scores)];
  const x = (at) => LEFT + ((WIDTH - LEFT - MARGIN) * at) / Math.max(10, scores.length - 1);
  const y = (score) => MARGIN + (HEIGHT - 2 * MARGIN) * (high > low ? (high - score) / (high - low) : 0.5);
  const points = scores.map((score, at) => `${x(at)},${y(score)}`).join(" ");
  const last = scores.length - 1;
  const levels = [0, ...[low, high].filter((level) => Math.abs(y(level) - y(0)) > 12)];
  const picture = shape(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, class: scores[last] < 0 ? "down" : "up" },
    ...levels.flatMap((level) => [
      shape("line", { x1: LEFT, x2: WIDTH, y1: y(level), y2: y(level), class: level ? "" : "zero" }),
      shape("text", { x: LEFT - 6, y: y(level) + 4 }, signed(level)),
    ]),
    shape("polygon", { points: `${x(0)},${y(0)} ${points} ${x(last)},${y(0)}` }),
    shape("polyline", { points }),
    shape("circle", { cx: x(last), cy: y(scores[last]), r: 3.5 }),
  );
  return labelled(picture, `The score, now ${signed(scores[last])}`);
}

/** An agent's probabilities. The move that was `made` stands out. */
export function bars(title, choices, made) {
  const likeliest = choices.toSorted((one, other) => other.probability - one.probability).slice(0, MOST_BARS);
  const shown = choices.length > MOST_BARS ? [...new Set([...likeliest, ...choices.filter((c) => c.label === made)])] : choices;
  const rows = shown.map(({ label, probability, value, win_chance: chance }) => {
    const bar = make("i");
    bar.style.width = `${100 * probability}%`;
    const outlook = chance !== null ? `wins ${Math.round(100 * chance)}%` : value !== null && `earns ${signed(value)}`;
    const row = make(".bar", make("span", label, outlook && make("small", outlook)), make(".track", bar), make("b", `${(100 * probability).toFixed(1)}%`));
    return marked(row, { made: label === made });
  });
  return make("section", make("h2", title), rows);
}
