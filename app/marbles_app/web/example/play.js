// A whole game against the exported opponent. You are seat 0. worker.js has the engine, and this file only shows it.

import { Board, holeNumber } from "./drawing/board.js";
import { handOf } from "./drawing/cards.js";
import { chip, choicesFor } from "./drawing/choices.js";
import { button, byId, fill, html, listed, update } from "./drawing/dom.js";
import { TurnPanel } from "./drawing/turn.js";
import { badge } from "./drawing/wood.js";
import { inWords, nextParts, partsOf } from "./parts.js";

const YOU = 0;
const PAUSE = Number(new URLSearchParams(location.search).get("pause") ?? 1000); // milliseconds to watch each turn

const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
const prompt = document.querySelector(".prompt");
addEventListener("unhandledrejection", ({ reason }) => fill(prompt, reason.message));
worker.onerror = () => fill(prompt, "worker.js or marbles.js could not be loaded.");

const ask = (name, argument) =>
  new Promise((resolve, reject) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = ({ data }) => (data.error ? reject(new Error(data.error)) : resolve(data.answer));
    worker.postMessage([name, argument], [port2]);
  });

const { plan, levels, version } = await ask("about").catch((error) =>
  Promise.reject((fill(prompt, error.message), error)),
);
const names = plan.places.map(({ colour }, seat) => (seat === YOU ? "You" : colour.name));
const board = new Board(plan);
const panel = new TurnPanel(() => pick({}));
let state; // the worker's last answer
let news = []; // the turns since your last, the latest first
let choice = {}; // what you have picked: {card, slot, taken, picked, restart}
let round = 0; // counts the games, so that the opponents of an old one stop

/** The level and the game outlast a reload, unless the browser forbids storage. */
function kept(value) {
  try {
    if (value) localStorage[`marbles ${version}`] = JSON.stringify(value);
    return JSON.parse(localStorage[`marbles ${version}`]);
  } catch {
    return {};
  }
}

/** Send one request, and then let the opponents play until it is your turn. */
async function advance(name, argument) {
  const mine = ++round;
  choice = {};
  if (state) state.turns = [];
  for (let next = await ask(name, argument); mine === round; next = await ask("think", Number(byId("level").value))) {
    state = next;
    const { event, position, saved } = state;
    news = event ? [event, ...(event.seat === YOU ? [] : news)] : [];
    kept({ saved, level: byId("level").value });
    const marbles = position.marbles.map((holes, seat) => holes.map((hole) => holeNumber(plan, seat, hole)));
    board.show(
      { marbles, names, waiting: [state.toMove], card: event?.face_up[0] },
      event && partsOf(plan, event),
      PAUSE,
    );
    show();
    if (state.toMove === null || state.toMove === YOU) return;
    await new Promise((resolve) => setTimeout(resolve, PAUSE));
    if (mine !== round) return;
  }
}

function pick(picked) {
  choice = picked;
  show();
}

function told(event) {
  const { seat, kind, card, face_up: shown } = event;
  const words = { play: `${card}, ${inWords(plan, partsOf(plan, event))}`, give: "give a card" }[kind];
  const got = event.received ? ` You got the ${event.received}.` : "";
  const hitsYou =
    seat !== YOU && partsOf(plan, event).some(({ displaced }) => displaced.some(([colour]) => colour === YOU));
  const text = `${names[seat]}: ${words ?? `${kind} ${shown.join(" ")}`}.${got}`;
  return html("p", { class: hitsYou ? "told alarm" : "told" }, badge(plan.places[seat].colour), text);
}

/** The spots, the chips and the move to confirm, for the card that is picked. */
function offers() {
  const { card, taken = [], picked } = choice;
  if (choice.restart) return { confirm: { label: "begin a new game", run: () => advance("begin") } };
  const turns = state.turns.filter((turn) => card && (turn.card === card || turn.kind === "fold"));
  const pass = turns.find((turn) => turn.kind !== "play");
  const passing = pass && { label: `${pass.kind} ${pass.card ?? "your hand"}`, run: () => advance("play", pass) };
  const plays = turns.filter((turn) => turn !== pass);
  if (!plays.length || choice.passes) return { confirm: passing };
  const { spots, chips, asks, move } = choicesFor(plan, nextParts(plan, plays, taken), picked, (picked) =>
    pick({ ...choice, picked }),
  );
  if (pass) chips.push(chip("pass", passing.label, () => pick({ ...choice, passes: true })));
  const run = () => (move.turn ? advance("play", move.turn) : pick({ ...choice, taken: move.parts, picked: null }));
  return { spots, chips, asks, parts: move?.parts ?? taken, confirm: move && { label: move.label, run } };
}

function heading(asks) {
  const { toMove, winner, turns } = state;
  if (toMove === YOU)
    return ["Your turn", `Pick ${asks ?? (turns[0]?.kind === "play" ? "a card" : `a card, to ${turns[0]?.kind}`)}`];
  if (toMove !== null) return [`${names[toMove]}'s turn`, plan.title];
  const winners = names.filter((_, seat) => (plan.places[seat].team ?? seat) === winner);
  return ["The game is over", winner === null ? "Nobody has won" : `Won by ${listed(winners)}`];
}

function show() {
  const { spots = [], chips, asks, parts, confirm } = offers();
  const cards = state.position.hands[YOU];
  const yours = state.turns.length > 0;
  const dull = (slot) => yours && !state.turns.some(({ card, kind }) => card === cards[slot] && kind !== "discard");
  const choose = yours && ((card, slot) => pick({ card, slot, picked: {} }));
  const [title, detail] = heading(asks);
  update(prompt, html("span", {}, html("span", {}, title), " ", html("small", {}, detail)));
  prompt.parentElement.classList.toggle("yours", yours);
  board.offer(spots);
  board.trace(parts ? { chosen: parts } : { past: news.flatMap((event) => partsOf(plan, event)) });
  panel.show({
    hand: handOf(plan, cards, { raised: choice.slot, dull, choose }),
    tray: chips ?? news.map(told),
    tools: button("New game", () => pick({ restart: true }), { id: "new" }),
    confirm,
  });
}

const { saved, level = 2 } = kept();
const option = (name, n) => html("option", { value: n + 1 }, `${n + 1}. ${name}`);
fill(byId("level"), levels.map(option)).value = level;
const section = ({ heading, text }) => [html("h3", {}, heading), [text].flat().map((line) => html("p", {}, line))];
fill(byId("rules"), html("h2", {}, plan.title), plan.rulebook.map(section));
document.querySelector(".stage").append(board.element, panel.element);
navigator.serviceWorker?.register("offline.js").catch(console.warn);
await advance("begin", saved);
