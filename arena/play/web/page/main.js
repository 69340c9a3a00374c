// The page: it asks the server, shows what has happened move by move, and offers what comes next.
import { boardControls, button, moveControls } from "./controls.js";
import { bars, chart } from "./panels.js";
import { amount, capital, fill, make, part, payoff } from "./pieces.js";
import { SILENT, fetched } from "./request.js";

const PAUSE = matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : 450; // ms after a move
const WATCHING_PAUSE = 1000;
const CHECK_PAUSE = 3000; // between two checks that the game still exists
const PATIENCE = 300; // before the page says who it is waiting for
const [STALE, GONE] = [409, 410];

const sleep = (time) => new Promise((resolve) => setTimeout(resolve, time));

let state, drawing;
let busy = false; // with a request, or with showing its moves
let running = true; // for a watcher: the agents play on by themselves
let timer;
const named = new URLSearchParams(location.search).get("session"); // by the lobby
let session = named; // which every request names, so that none reaches another game
let gone = false;

const pauseAfter = (frame) => (state.match && !frame.lines.length ? 0 : PAUSE * (drawing.patience?.(frame) ?? 1));
const format = () => drawing.historyFormat ?? "text";
const address = (path, query) => `api/${path}?${new URLSearchParams({ ...query, ...(session && { session }) })}`;

async function request(path, body) {
  const response = await fetched(address(path), body);
  session ??= response.headers.get("Arena-Session");
  return response.json();
}

/** If the answer is slow to come, the status line says that `who` is thinking. */
async function awaited(who, answer) {
  const before = [...part("status").childNodes];
  const slow = setTimeout(() => fill("status", thinking(who)), PATIENCE);
  try {
    return await answer;
  } finally {
    clearTimeout(slow);
    fill("status", before);
  }
}

const thinking = (who) => make("span.thinking", `${who} is thinking…`);

/** Through a request of the page's own, so that a failure is a message and no page of JSON. */
function downloading(link, query) {
  const save = async () => {
    const response = await fetched(address("hands", query));
    const [, name] = response.headers.get("Content-Disposition").match(/"(.*)"/);
    const href = URL.createObjectURL(await response.blob());
    Object.assign(make("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  };
  const onclick = (event) => {
    event.preventDefault();
    save().catch(complain);
  };
  return Object.assign(link, { href: "#", onclick });
}

const complain = (error) => (error.status === GONE ? abandon(error.message) : fill("problem", error.message));

/** The server has lost this game. Nothing more is sent, and a new one starts only on request. */
function abandon(reason) {
  gone = true;
  clearTimeout(timer);
  fill("status", reason);
  fill("controls", make(".row", button(".move.next", "Start a new game", "", () => (named ? location.assign("lobby.html") : location.reload()))));
  fill("problem");
  fill("advice");
  document.body.classList.add("gone");
  part("table").inert = document.querySelector("aside").inert = true;
  part("status").scrollIntoView({ block: "nearest" });
}

/** So that a page which is left open learns of a restart before the next click. */
async function check() {
  if (busy || gone || !session || document.hidden) return;
  const error = await request("session").then(() => null, (failure) => failure);
  if (busy || gone) return;
  if (error) complain(error);
  else if (part("problem").textContent === SILENT) fill("problem");
}

/** One task at a time. A page that has fallen behind, as in a second tab, catches up. */
async function attempt(task) {
  if (busy || gone) return;
  const focused = document.activeElement;
  clearTimeout(timer);
  busy = part("controls").inert = true;
  fill("problem");
  try {
    await task().catch(async (error) => {
      if (error.status !== STALE) throw error;
      await arrive(await request("sit", {}));
      fill("problem", "The game had moved on. This is where it stands.");
    });
  } catch (error) {
    complain(error);
  }
  busy = part("controls").inert = false;
  if (focused.isConnected && focused.matches("input")) focused.select();
  else if (focused.matches("input:not([type])")) part("controls").querySelector("input:not([type])")?.focus();
}

function send(path, more) {
  const { player } = state.frames.at(-1);
  const who = state.moves.length || player === null ? "An agent" : state.names[player];
  return attempt(async () => arrive(await awaited(who, request(path, { turn: state.turn, ...more }))));
}

const play = (move) => send("move", { move });
const goOn = () => send("go");

const hint = () =>
  attempt(async () => {
    const { turn, choices } = await awaited(state.adviser, request("hint"));
    if (turn !== state.turn) throw Object.assign(new Error(), { status: STALE });
    const onBoard = drawing.advise?.(part("table"), choices);
    const legend = `Your chance of winning after each move, with a draw as half. Gold is what ${state.adviser} would play.`;
    fill("advice", onBoard ? make("p.legend", legend) : bars(`${state.adviser} would play`, choices));
    part("advice").scrollIntoView({ block: "nearest" });
  });

async function arrive(next) {
  drawing ??= await import(`./games/${next.drawing}.js`);
  const first = !state;
  if (state && next.number !== state.number && !next.watching) scrollTo({ top: 0 });
  state = next;
  if (first) showScore();
  fill("advice");
  const log = [...state.log];
  for (const frame of state.frames) {
    log.push(...frame.lines);
    showFrame(frame, state, log);
    if (frame === state.frames.at(-1)) break;
    fill("status", "…");
    await sleep(pauseAfter(frame));
  }
  Object.assign(state, { log: log.slice(0, log.length - state.frames.at(-1).lines.length), frames: state.frames.slice(-1) });
  showScore();
  offer();
}

function showFrame(frame, game, log) {
  fill("table", drawing.draw(frame, game));
  fill("outcome", drawing.outcome?.(frame, game));
  fill("number", `${capital(state.noun)} ${amount(game.number)}`);
  fill("log", log.map((line) => make("li", line)));
  part("log").scrollTop = part("log").scrollHeight;
}

function offer() {
  const frame = state.frames.at(-1);
  const mover = state.names[frame.player];
  fill("status", frame.ending || (state.moves.length ? "Your move." : state.watching ? `${mover} is to act.` : thinking(mover)));
  for (const { action } of state.moves) {
    const target = part("table").querySelector(`[data-action="${action}"]`);
    if (target) Object.assign(target, { disabled: false, onclick: (event) => event.detail > 1 || play(`#${action}`) });
  }
  if (state.moves.length) return fill("controls", moveControls(state, drawing, play, hint, boardControls(state, send)));
  const toggle = () => {
    running = !running;
    clearTimeout(timer);
    offer();
  };
  fill("controls", make(
    ".row",
    button(".move.next", frame.payoffs ? (state.match?.over ? "New match" : `Next ${state.noun}`) : "Next move", "Enter", goOn),
    state.watching && button(".quiet", running ? "Pause" : "Play on", "p", toggle),
    frame.payoffs && button(".quiet", "Review", "v", () => openReview(state.number)),
    frame.payoffs ? boardControls(state, send) : [],
  ));
  if (part("outcome").hasChildNodes() && !state.watching) part("outcome").scrollIntoView({ block: "nearest" });
  if (state.watching ? running : !frame.payoffs) {
    timer = setTimeout(goOn, state.watching ? WATCHING_PAUSE * (frame.payoffs ? 2.5 : 1) : pauseAfter(frame));
  }
}

function showScore() {
  const [[name, total]] = state.totals;
  const short = state.game.split("(")[0];
  const games = state.match?.hands ?? state.games;
  document.title = `${short} · arena`;
  fill("game", short);
  part("game").title = state.game;
  fill("standing", make("span.name", name), payoff(total), make("span", `in ${amount(games)} ${state.noun}${games === 1 ? "" : "s"}`));
  fill("unit", state.match ? `a match ${state.match.terms}` : `in ${state.unit}`);
  fill("chart", chart(state.scores));
  fill("totals", state.totals.flatMap(([each, sum]) => [make("dt.name", each), make("dd", payoff(sum))]));
  const past = state.past.toReversed().map(([number, won]) => button(".small", [make("span", `${number}`), payoff(won)], "", () => openReview(number)));
  fill("past", past.length ? past : make("p", `Finished ${state.noun}s appear here.`));
  document.body.classList.toggle("unsigned", !state.signed);
  fill("download", `Download ${state.games > 1 ? `all ${amount(state.games)} ` : ""}as ${format()}`);
  part("download").hidden = !(state.histories && past.length);
}

function openReview(number) {
  return attempt(async () => {
    showStep(await awaited(state.adviser, request(`games/${number}`)), 0);
    part("table").scrollIntoView({ block: "nearest" });
  });
}

function showStep(game, at) {
  const { frame, made, agent, choices } = game.steps[at];
  const last = game.steps.length - 1;
  showFrame(frame, game, game.steps.slice(0, at + 1).flatMap((step) => step.frame.lines));
  const event = frame.ending || `${game.names[frame.player]} ${made ? `chose ${made}` : "moved"}.`;
  fill("status", make("span.tag", `Review ${at + 1}/${last + 1}`), event);
  drawing.advise?.(part("table"), choices);
  const own = game.names[frame.player] === agent;
  fill("advice", agent && bars(own ? `${agent}'s probabilities` : `${agent} would have played`, choices, made));
  const step = (caption, key, to) =>
    Object.assign(button(".quiet.again", caption, key, () => showStep(game, to)), { disabled: !game.steps[to] });
  const file = state.histories && downloading(make("a.button.quiet", format()), { number: game.number });
  const leave = button(".move.next", "Back to play", "Escape", () => attempt(() => arrive(state)));
  fill("controls", make(".row", step("Back", "ArrowLeft", at - 1), step("Forward", "ArrowRight", at + 1), file, leave));
}

async function sit() {
  const first = await request("sit", {});
  const { rules, lobby } = await request("about");
  const options = first.game.match(/\((.*)\)$/)?.[1].replaceAll(/,(?=\w+=)/g, ", ");
  fill("rules-title", `The rules of ${first.game.split("(")[0]}`);
  fill("rules", rules.map((paragraph) => make("p", paragraph)), options && make("p.legend", `The options at this table: ${options}`));
  part("show-rules").hidden = false;
  part("lobby").hidden = !lobby;
  await arrive(first);
}

downloading(part("download"));
part("show-rules").onclick = () => document.querySelector("dialog").showModal();
attempt(sit);
setInterval(check, CHECK_PAUSE);
document.addEventListener("visibilitychange", check);
