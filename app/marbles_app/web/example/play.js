// A whole game against the exported opponent. worker.js has the engine, screen.js shows it, and this file takes turns.

import { byId, fill } from "./drawing/dom.js";
import { Screen } from "./screen.js";

const query = new URLSearchParams(location.search);
const PAUSE = Number(query.get("pause") ?? 1000); // milliseconds to watch each turn
const SEED = Number(query.get("seed") ?? Math.floor(Math.random() * 2 ** 31));

const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
const complain = (message) => fill(byId("trouble"), message);
worker.onerror = () => complain("worker.js or marbles.js could not be loaded.");
addEventListener("error", ({ error }) => complain(error.message));
addEventListener("unhandledrejection", ({ reason }) => complain(reason.message));

/** Call one of the worker's `requests`. */
function ask(name, argument) {
  return new Promise((resolve, reject) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = ({ data }) => (data.error ? reject(new Error(data.error)) : resolve(data.answer));
    worker.postMessage([name, argument], [port2]);
  });
}

/** The game and the level outlast a reload, unless the browser forbids storage. */
function kept(value) {
  try {
    if (value) localStorage[`marbles ${about.version}`] = JSON.stringify(value);
    return JSON.parse(localStorage[`marbles ${about.version}`]);
  } catch {
    return {};
  }
}

let latest = 0; // so that the opponents stop when a new game is begun

/** Send one request, and then let the opponents play until it is your turn. */
async function advance(name, argument) {
  const run = ++latest;
  const state = await ask(name, argument);
  if (run !== latest) return;
  screen.adopt(state, PAUSE);
  kept({ saved: state.saved, level: screen.level });
  if (state.toMove === null || state.toMove === about.you) return;
  setTimeout(() => run === latest && advance("think", screen.level), PAUSE);
}

const about = await ask("open", SEED);
const { saved, level = 2 } = kept();
const screen = new Screen(about, level, { play: (turn) => advance("play", turn), restart: () => advance("begin") });
advance("begin", saved);
navigator.serviceWorker?.register("offline.js").catch(console.warn);
