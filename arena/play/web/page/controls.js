// Buttons, the bet slider and their keys.
import { amount, capital, make } from "./pieces.js";

const MOST_BUTTONS = 8; // with more, a move can also be typed
const MOST_LISTED = 60; // the rest come on request, or as typing narrows them down
const SIZE_KEYS = { min: "m", "½ pot": "h", "¾ pot": "t", pot: "p", "all-in": "a" }; // digits are for the amount

/** A button that `key` presses too. The second click of a double click does nothing. */
export function button(selector, caption, key, press) {
  const shown = { Enter: "↵", Escape: "Esc", ArrowLeft: "←", ArrowRight: "→" }[key] ?? key;
  const element = make(`button${selector}`, caption, key && make("kbd", shown));
  element.type = "button";
  if (key) element.setAttribute("aria-keyshortcuts", key);
  element.addEventListener("click", (event) => (event.detail > 1 && !selector.includes(".again")) || press());
  return element;
}

/** Take-back and the opponent's level, where the game has them. */
export function boardControls(state, send) {
  const undo = state.undo !== null && Object.assign(button(".quiet.again", "Take back", "u", () => send("undo")), { disabled: !state.undo });
  const [level, top] = state.level ?? [];
  const levels = Array.from({ length: top ?? 0 }, (_, at) => {
    const element = button(".small", `${at + 1}`, "", () => send("level", { level: at + 1 }));
    element.setAttribute("aria-label", `Level ${at + 1}`);
    element.setAttribute("aria-pressed", at + 1 === level);
    return element;
  });
  return [undo, level && make(".levels", make("span", "Level"), levels)];
}

export function moveControls(state, drawing, play, hint, more) {
  const moves = state.moves.filter((move) => !(state.amounts && move.amount) && !drawing.onTable?.(move));
  const hasDigits = moves.some((move) => !move.key && /\d/.test(move.label)); // so a digit can be no key
  const typed = moves.length > MOST_BUTTONS || hasDigits || drawing.typed;
  const digits = moves.every((move) => move.action < 10);
  const buttons = moves.map((move, at) => {
    const caption = drawing.caption?.(move.label) || (move.key ? capital(move.label) : move.label);
    const key = move.key || (typed ? "" : `${digits ? move.action : at + 1}`);
    const element = button(`.move.key-${move.key}`, caption, key, () => play(`#${move.action}`));
    element.dataset.label = move.label;
    return element;
  });
  const named = buttons.filter((_, at) => !typed || moves[at].key);
  const many = buttons.filter((each) => !named.includes(each));
  const idle = (drawing.idle?.(moves) ?? []).map((name) => Object.assign(make("button.move", name), { disabled: true }));
  const [sizer, raise] = state.amounts ? raising(state.amounts, play) : [];
  const [list, showOnly] = listing(many);
  const field = typed && typing(many, showOnly, drawing, play, hint);
  const row = make(".row", field, idle, named, drawing.controls?.(state, play, field), raise, button(".quiet.hint", "Hint", "?", hint), more);
  return [sizer, row, many.length > 0 && list];
}

/** The buttons of many moves, and a function that shows only some of them. */
function listing(buttons) {
  const rest = button(".small", "", "", () => showOnly(matching, Infinity));
  let matching;
  function showOnly(wanted, most = MOST_LISTED) {
    matching = wanted;
    const shown = new Set(wanted.slice(0, most));
    for (const each of buttons) each.hidden = !shown.has(each);
    Object.assign(rest, { hidden: wanted.length <= most, textContent: `Show all ${amount(wanted.length)} moves` });
  }
  showOnly(buttons);
  return [make(".many", buttons, rest), showOnly];
}

function typing(buttons, showOnly, drawing, play, hint) {
  const field = Object.assign(make("input"), { placeholder: "Type a move  /", maxLength: 200, autocapitalize: "off" });
  field.setAttribute("aria-label", "Type a move");
  field.setAttribute("aria-keyshortcuts", "/");
  field.addEventListener("input", () => {
    const text = field.value.trim().toLowerCase();
    const matches = drawing.matches ?? ((label) => label.includes(text));
    const matching = buttons.filter((each) => matches(each.dataset.label.toLowerCase(), text));
    showOnly(matching.length ? matching : buttons);
  });
  onEnter(field, () => {
    const text = field.value.trim();
    const left = buttons.filter((each) => !each.hidden);
    if (/^(hint|\?)$/i.test(text)) return hint();
    if (text && drawing.digitsAreCards) return play(text);
    // The page shows no numbers of moves, so digits alone are a name, or the start of one.
    if (!/^\d*$/.test(text) || buttons.some((each) => each.dataset.label === text)) return play(text);
    if (text && left.length === 1 && left[0].dataset.label.includes(text)) left[0].click();
  });
  return field;
}

function raising({ least, most, verb, marks }, play) {
  // The slider's steps grow, because most bets are small beside a stack.
  const STEPS = 1000;
  const slider = Object.assign(make("input"), { type: "range", min: 0, max: STEPS, disabled: least === most });
  const field = Object.assign(make("input"), { type: "number", min: least, max: most, id: "amount" });
  slider.setAttribute("aria-label", "Size of the bet");
  field.setAttribute("aria-label", "Chips");
  const caption = make("span");
  const submit = () => play(`raise ${field.value}`);
  const tell = () => {
    const to = Number(field.value);
    caption.textContent = `${to === most ? "All-in" : capital(verb)} ${to ? amount(to) : "…"}`;
    slider.setAttribute("aria-valuetext", `${to} chips`);
  };
  const follow = () => {
    slider.value = (STEPS * Math.log(Math.max(least, field.value) / least)) / (Math.log(most / least) || 1);
    tell();
  };
  const set = (to) => {
    field.value = Math.min(most, Math.max(least, to));
    if (field === document.activeElement) field.select(); // digits then start a new amount
    follow();
  };
  slider.addEventListener("input", () => {
    field.value = Math.round(least * (most / least) ** (slider.value / STEPS));
    tell();
  });
  field.addEventListener("input", follow);
  field.addEventListener("click", () => field.select());
  for (const input of [slider, field]) onEnter(input, submit);
  const step = (by, sign, key) => button(".small.again.step", sign, key, () => set(Number(field.value) + by));
  const sizes = marks.map(([name, to]) => button(".small", capital(name), SIZE_KEYS[name], () => set(to)));
  for (const size of sizes) size.addEventListener("click", (event) => event.detail && slider.focus()); // Enter then bets
  set(least);
  return [
    make(".sizer", make(".row", sizes), make(".row.slide", step(-1, "−", "ArrowLeft"), slider, step(1, "+", "ArrowRight"), field)),
    button(".move.key-r", caption, "r", submit),
  ];
}

function onEnter(input, press) {
  input.addEventListener("keydown", (event) => event.key === "Enter" && !event.repeat && press());
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (key === "Escape" && target.matches("input")) return target.blur();
  const typing = target.matches("input:not([type])") || (target.matches("[type=number]") && !/^[a-z?]$/i.test(key));
  const pressing = target.matches("button, a, input") && key === "Enter";
  if (typing || pressing || document.querySelector("dialog[open]") || event.ctrlKey || event.metaKey || event.altKey) return;
  const bound = [...document.querySelectorAll("#controls:not([inert]) [aria-keyshortcuts], #table :enabled[aria-keyshortcuts]")].find(
    (element) => element.getAttribute("aria-keyshortcuts").toLowerCase() === key.toLowerCase(),
  );
  if (!bound) {
    // A digit starts an amount or a move. The browser types it into the field that this selects.
    if (/^\d$/.test(key)) document.querySelector("#controls:not([inert]) :is(#amount, input:not([type]))")?.select();
    return;
  }
  event.preventDefault();
  if (bound.matches("input")) bound.focus();
  else if (!event.repeat || bound.matches(".again")) bound.click();
});
