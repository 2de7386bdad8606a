// Chooses the screen from the address, so that a reload comes back to the same place.

import "./presses.js";
import { patiently, report } from "./api.js";
import { byId, fill } from "./dom.js";
import { showGame } from "./game.js";
import { showReplay } from "./replay.js";
import { showSetup } from "./setup.js";

let screen = new AbortController();

async function route(signal, main) {
  const [, kind, name] = location.hash.match(/^#(game|review|new)\/([\w:-]+)$/) ?? [];
  if (kind === "game") return showGame(main, name, signal);
  if (kind === "review") return showReplay(main, `games/${name}/replay`, signal);
  const start = await patiently(signal, "start");
  byId("new").hidden = Boolean(start.replay);
  if (start.replay) return showReplay(main, "replay", signal);
  if (start.resume && !location.hash) return location.replace(`#game/${start.resume}`);
  return showSetup(main, start, signal, name);
}

function open() {
  screen.abort();
  screen = new AbortController();
  report();
  fill(byId("title"));
  byId("help").close();
  scrollTo(0, 0);
  route(screen.signal, fill(document.querySelector("main"))).catch(report);
}

byId("zoom").addEventListener("click", () => {
  byId("zoom").setAttribute("aria-pressed", document.body.classList.toggle("zoomed"));
  dispatchEvent(new Event("zoom"));
});
addEventListener("hashchange", open);
addEventListener("unhandledrejection", (event) => {
  if (event.reason?.name === "AbortError") event.preventDefault();
  report(event.reason);
});
open();
