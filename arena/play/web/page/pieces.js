// What drawings are made of. Text only ever enters the page as text.

/** An element: `make("span.card.red", "A")`. Children that are false or null are left out. */
export function make(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes);
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

export const part = (id) => document.getElementById(id);
export const fill = (id, ...children) => part(id).replaceChildren(...children.flat().filter(Boolean));

/** Marks an element with each class whose condition holds. */
export function marked(element, conditions) {
  for (const [name, holds] of Object.entries(conditions)) element.classList.toggle(name, !!holds);
  return element;
}

export function labelled(element, label) {
  element.setAttribute("role", "img");
  element.setAttribute("aria-label", label);
  return element;
}

export const amount = (number) => number.toLocaleString("en", { maximumFractionDigits: 2 });
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const signed = (number) => (number > 0 ? "+" : number < 0 ? "−" : "") + amount(Math.abs(number));
export const payoff = (number) => marked(make("b.payoff", signed(number)), { up: number > 0, down: number < 0 });

const SIGNS = { c: "♣", d: "♦", h: "♥", s: "♠" };

/** `name` is as in "Td"; null lies face down. A game without suits gets the `decoration`. */
export function card(name, decoration = "s") {
  if (!name) return labelled(make(".card.back"), "a hidden card");
  const [rank, suit] = [name[0].replace("T", "10"), name[1]?.toLowerCase() ?? decoration];
  const face = make(`.card.suit-${suit}`, make("b", rank), make("i", `${SIGNS[suit]}\ufe0e`));
  return labelled(face, rank + SIGNS[suit]);
}

/** Makes a card of the person's hand a button. `words` gives what it types into the move's field. */
export function pickable(element, words) {
  const pick = () => {
    const field = document.querySelector("#controls:not([inert]) input:not([type])");
    if (!field) return;
    const [text, submit] = words();
    field.value = text;
    field.dispatchEvent(submit ? new KeyboardEvent("keydown", { key: "Enter" }) : new Event("input"));
    if (!submit && matchMedia("(pointer: fine)").matches) field.focus(); // Enter then plays it
  };
  element.addEventListener("click", pick);
  return marked(element, { pickable: true });
}

export const chips = (count) => make(".chips", make("i"), amount(count));

/** A player's name, with a second line, and what the player last said or won. */
export function plate(frame, game, seat, detail) {
  const name = Object.assign(make("b.name", game.names[seat]), { title: game.names[seat] });
  const won = frame.payoffs && payoff(frame.payoffs[seat]);
  const note = (won || frame.said.length > 0) && make(".said", won || frame.said[seat]);
  const element = make(".plate", name, detail && make("span", detail), note);
  return marked(element, { acting: frame.player === seat });
}
