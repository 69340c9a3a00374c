// The lobby: choose a game, its options, a seat and the opponents.
import { amount, fill, make, part } from "./pieces.js";
import { fetched } from "./request.js";

const WATCH = "watch"; // in place of a seat
const ABOUT = { pretrained: "comes with arena", rule: "simple rules", random: "random moves", mcts: "tree search", ismcts: "tree search", resolve: "re-solving", call: "always calls", raise: "always raises" };

let games, chosen, offer;
let wanted; // the run that was clicked
let asked = 0; // only the answer to the latest question counts

const request = async (path, body, method) => (await fetched(`api/lobby/${path}`, body, method)).json();
const complain = (error) => fill("problem", error.message);
const button = (selector, children, onclick) => Object.assign(make(`button${selector}`, children), { type: "button", onclick });
const tableAt = (session) => `table.html?${new URLSearchParams({ session })}`;

function select(name, choices, value) {
  const element = make("select", choices.map(([each, caption]) => Object.assign(make("option", caption), { value: each })));
  return Object.assign(element, { name, value });
}

const textField = (name, value) => Object.assign(make("input"), { name, value, maxLength: 100, autocapitalize: "off" });

function typedOptions() {
  const fields = [...part("options").querySelectorAll("input, select")];
  if (games.has(chosen)) return Object.fromEntries(fields.map((field) => [field.name, field.value]));
  const pairs = (fields[0]?.value ?? "").split(",").filter((pair) => pair.trim());
  return Object.fromEntries(pairs.map((pair) => pair.split(/=(.*)/, 2)).map(([key, value]) => [key.trim(), value ?? "?"]));
}

function optionFields(values) {
  if (chosen.includes("(")) return []; // as a run was trained
  if (!games.has(chosen)) {
    return make("label.wide", "Options", textField("options", ""), make("small", "As its library names them, with commas between: players=3"));
  }
  return games.get(chosen).options.map(({ name, choices, description, default: usual }) => {
    const value = values[name] ?? usual;
    const field = choices.length ? select(name, choices.map((each) => [each, each]), value) : textField(name, value);
    return make("label", name, field, make("small", description));
  });
}

function choose(game, values = {}, run = null) {
  [chosen, wanted] = [game, run];
  for (const card of part("games").children) card.setAttribute("aria-pressed", card.dataset.game === game);
  part("outside").value = games.has(game) ? "" : game;
  fill("chosen", game);
  fill("options", optionFields(values));
  fill("players");
  fill("rules");
  part("start").disabled = true;
  return refresh();
}

function pick(...choice) {
  choose(...choice).then(() => part("choice").scrollIntoView({ block: "nearest" }));
}

/** Options change the seats, and who can play. Says whether the choice still stands. */
async function refresh() {
  const question = ++asked;
  const answer = await request("game", { game: chosen, options: typedOptions() }).catch((error) => error);
  if (question !== asked) return false;
  part("start").disabled = false;
  if (answer instanceof Error) return complain(answer);
  const lost = new FormData(document.forms[0]).getAll("opponent").filter((name) => !answer.opponents.includes(name));
  offer = answer;
  fill("problem", lost.length > 0 && `${lost[0]} cannot play with these options.`);
  fill("rules", offer.rules.map((paragraph) => make("p", paragraph)));
  showPlayers();
  return !lost.length;
}

/** What was chosen before stays, where it is still on offer. */
function showPlayers() {
  const before = new FormData(document.forms[0]);
  const numbered = Array.from({ length: offer.seats > 1 ? offer.seats : 0 }, (_, at) => [`${at}`, `Seat ${at}`]);
  const seats = [["", offer.seats > 1 ? "Each seat in turn" : "Play"], ...numbered, [WATCH, "None: just watch"]];
  const seat = seats.some(([each]) => each === before.get("seat")) ? before.get("seat") : "";
  const count = seat === WATCH ? offer.seats : Math.max(1, offer.seats - 1);
  const choices = offer.opponents.map((name) => [name, ABOUT[name] ? `${name} (${ABOUT[name]})` : name]);
  const opponents = Array.from({ length: count }, (_, at) => {
    const value = [before.getAll("opponent")[at], wanted, offer.usual].find((name) => offer.opponents.includes(name));
    const role = seat === WATCH ? "Player" : offer.seats > 1 ? "Opponent" : "Adviser";
    return make("label.wide", count > 1 ? `${role} ${at + 1}` : role, select("opponent", choices, value));
  });
  const ownSeat = Object.assign(select("seat", seats, seat), { onchange: showPlayers });
  const wasFocused = document.activeElement.name === "seat";
  fill("players", make("label.wide", "Your seat", ownSeat), opponents);
  if (wasFocused) ownSeat.focus();
}

async function start(event) {
  event.preventDefault();
  if (!(await refresh())) return;
  const form = new FormData(event.target);
  const [seat, watch] = [form.get("seat"), form.get("seat") === WATCH];
  const choice = { game: chosen, options: typedOptions(), opponents: form.getAll("opponent"), seat: seat && !watch ? Number(seat) : null, watch };
  showBusy(true);
  await request("tables", choice).then(({ session }) => location.assign(tableAt(session)), complain);
  showBusy(false);
}

function showBusy(isBusy) {
  document.querySelector("main").inert = isBusy;
  fill("start", isBusy ? "Setting the table…" : "Play");
}

async function showTables() {
  const tables = await request("tables");
  const rows = tables.map(({ session, game, names, games: played, noun }) => {
    const count = `${amount(played)} ${noun}${played === 1 ? "" : "s"}`;
    const close = () => (!played || confirm(`Close this table, and forget its ${count}?`)) && request(`tables/${session}`, undefined, "DELETE").then(showTables, complain);
    const about = make("span", make("b", game.split("(")[0]), make("small", `${names.join(", ")} · ${count}`));
    return make("li", about, Object.assign(make("a.button.small.next", "Go on"), { href: tableAt(session) }), button(".small", "Close", close));
  });
  fill("tables", rows);
  part("tables").parentElement.hidden = !rows.length;
}

async function load() {
  const { games: listed, outside, runs } = await request("games");
  games = new Map(listed.map((game) => [game.name, game]));
  fill("games", listed.map(({ name, summary }) => {
    const card = button(".offer", [make("b", name), make("small", summary)], () => pick(name));
    card.dataset.game = name;
    return card;
  }));
  fill("outside", [...select("", [["", "Choose…"], ...outside.map((name) => [name, name])]).children]);
  const own = runs.map(({ folder, game, options }) => button(".offer", [make("b", folder), make("small", game.split("(")[0])], () => pick(game, options, folder)));
  fill("runs", own.length ? own : make("p", "Agents that you train appear here, if they are in the folder where you started arena, or under its runs/."));
  await choose("nolimit-holdem");
}

part("outside").onchange = ({ target }) => target.value && pick(target.value);
part("options").onchange = refresh;
document.forms[0].onsubmit = start;
addEventListener("pageshow", () => showTables().catch(complain));
load().catch(complain);
