// How to use the table, and the rules in force, in a sheet over any screen.

import { fill, html } from "./drawing/dom.js";
import { Sheet } from "./screen.js";

const USE = [
  "Race your marbles from your base, once round the track and into your home. Cards move them.",
  "On your turn pick a card, and then a lit hole or a move under your hand. Nothing is played until you press Confirm.",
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

const item = (text) => html("li", {}, text);

export class RulesSheet extends Sheet {
  constructor() {
    super("Rules");
  }

  show({ title, houseRules, rulebook }) {
    const house = houseRules?.length > 0 && [html("h3", {}, "House rules"), html("ul", {}, houseRules.map(item))];
    fill(this.title, title);
    fill(this.body, html("h3", {}, "At this table"), html("ol", {}, USE.map(item)), house, rulebook.map(section));
    return this;
  }
}
