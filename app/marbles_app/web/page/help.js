// How to use the table, and the rules in force, in a dialog over any screen.

import { byId, fill, html } from "./dom.js";

const USE = [
  "Race your marbles from your base, once round the track and into your home. Cards move them.",
  "On your turn pick a card. The holes that it can reach light up: pick one, or pick the move from the list.",
  "A card with a dashed edge cannot be played. Pick it to learn why.",
  "Hint shows the best moves. After the game, the review shows which of yours cost most, and why.",
];

const section = ({ heading, text }) => [
  html("h3", {}, heading),
  Array.isArray(text) ? html("dl", {}, text.map(cardLine)) : html("p", {}, text),
];

function cardLine(line) {
  const [, card, powers] = line.match(/^(\S+)\s*(.*)$/);
  return [html("dt", {}, card), html("dd", {}, powers)];
}

/** Make the Rules button show the rules of this board. */
export function offerRules(plan) {
  const steps = USE.map((step) => html("li", {}, step));
  const seats = plan.places.map((place, seat) => `${seat} is ${place.colour.name}`).join(", ");
  fill(
    byId("rulebook"),
    html("h3", {}, "At this table"),
    html("ol", {}, steps),
    plan.rulebook.map(section),
    html("small", {}, `Seat ${seats}.`),
  );
  fill(byId("rules-title"), plan.title);
  byId("rules").hidden = false;
}

byId("rules").addEventListener("click", () => byId("help").showModal());
byId("close").addEventListener("click", () => byId("help").close());
