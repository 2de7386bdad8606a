// Who sits where, as the host chooses it before a game or during one, and the invitation for guests.

import { html, listed, select, svg } from "./drawing/dom.js";
import { badge } from "./drawing/wood.js";

const BORDER = 4; // light modules round a QR code

export const guestsOf = ({ devices }) => devices.filter(({ id }) => id !== "host");

/** A row for each of `seats`, which are {player, name, device}. `change` gets a seat's number and what is new of it. */
export function seatRows(places, seats, start, state, change) {
  const guests = guestsOf(state).filter((guest) => !guest.screen);
  const agents = [...new Set([...start.levels, ...start.agents])];
  const offered = [
    ["person host", state.share ? "A person here" : "A person"],
    ...guests.map(({ id, name }) => [`person ${id}`, `${name}'s device`]),
    ...(state.share ? [["person ", "Free for a guest"]] : []),
    ...agents.map((agent) => [`agent ${agent}`, start.labels[agent]]),
  ];
  return places.map(({ colour, team }, n) => {
    const { player, name, device = "host" } = seats[n];
    const chosen = player === "person" ? `person ${device ?? ""}` : `agent ${player}`;
    const options = offered.some(([value]) => value === chosen) ? offered : [...offered, [chosen, player]];
    const onchange = ({ target }) => {
      const [, kind, who] = target.value.match(/^(\w+) (.*)$/s);
      change(n, kind === "agent" ? { player: who } : { player: "person", device: who || null });
    };
    const field = html("input", {
      value: name === colour.name ? "" : name,
      placeholder: (player === "person" && guests.find(({ id }) => id === device)?.name) || colour.name,
      maxlength: start.longestName,
      "aria-label": `${colour.name}'s name`,
      oninput: ({ target }) => change(n, { name: target.value }),
    });
    return html(
      "div",
      { class: "seat-row" },
      badge(colour),
      field,
      select({ "aria-label": `${colour.name}'s player`, onchange }, options, chosen),
      team !== null && html("small", { class: "team" }, `team ${"ABCD"[team]}`),
    );
  });
}

export function invitation(state) {
  const { link, qr, warning } = state.share;
  const here = guestsOf(state)
    .filter(({ online }) => online)
    .map(({ name }) => name);
  const size = qr.length + 2 * BORDER;
  const dark = qr.flatMap((row, y) => [...row].map((bit, x) => (bit === "1" ? `M${x} ${y}h1v1h-1z` : "")));
  const about = {
    viewBox: `${-BORDER} ${-BORDER} ${size} ${size}`,
    role: "img",
    "aria-label": "The link as a QR code",
  };
  const words = [
    html("h2", {}, "Scan to join"),
    html("p", { class: "link" }, link),
    html("small", {}, warning),
    here.length > 0 && html("p", {}, `Here: ${listed(here)}`),
  ];
  return html(
    "div",
    { class: "invitation" },
    svg("svg", about, svg("path", { d: dark.join("") })),
    html("div", {}, words),
  );
}
