// Gets in, and then chooses the screen from the address, so that a reload comes back to the same place.

import { enter, keyInAddress, patiently, report } from "./api.js";
import { button, html } from "./drawing/dom.js";
import { showEditor } from "./editor.js";
import { Feed } from "./feed.js";
import { showGame } from "./game.js";
import { join } from "./join.js";
import { showReplay } from "./replay.js";
import { go, showCard } from "./screen.js";
import { showSetup } from "./setup.js";

let screen = new AbortController();

async function route(signal, feed, start) {
  const [, kind, name] = location.hash.match(/^#(game|review|new|position)(?:\/([\w-]+))?$/) ?? [];
  const { you, game } = feed.state;
  if (kind === "review" && name) {
    feed.watch(signal, (state) => state.game?.name !== game?.name && go("game"));
    return showReplay(`games/${name}/replay`, signal, you.host);
  }
  const playing = kind ? kind === "game" && game : game?.waitingFor.length;
  if (!you.host || playing) return showGame(feed, start, signal);
  const show = kind === "position" ? showEditor : showSetup;
  return show(feed, await patiently(signal, "start"), signal);
}

function stop(error) {
  if (error.name === "AbortError") return;
  screen.abort();
  report();
  const again = button("Try again", () => location.replace(location.pathname), { class: "primary" });
  showCard("Marbles", html("p", { role: "alert" }, error.message), again);
  if (!error.status) throw error;
}

async function main() {
  let start = await enter(screen.signal);
  if (start.role === "invited") start = await join(start);
  if (start.replay) return showReplay("replay", screen.signal, false);
  const feed = new Feed();
  const open = () => {
    screen.abort();
    screen = new AbortController();
    route(screen.signal, feed, start).catch(stop);
  };
  const seated = new AbortController();
  feed.reach(0).then(() => {
    addEventListener("popstate", () => keyInAddress() || open(), { signal: seated.signal });
    open();
  });
  await feed.follow().finally(() => seated.abort());
}

addEventListener("hashchange", () => keyInAddress() && location.reload());
addEventListener("unhandledrejection", (event) => {
  if (event.reason?.name === "AbortError") event.preventDefault();
  report(event.reason);
});
main().catch(stop);
