// What everybody at the table can see: the seats, the last turn and the log.

import { fill, html } from "./dom.js";
import { badge } from "./wood.js";

const smallCards = (cards) =>
  html(
    "span",
    { class: "small-cards" },
    cards.map((card) => [html("span", { class: "small-card" }, card), " "]),
  );

export const cardBacks = (count) =>
  html(
    "span",
    { class: "backs", role: "img", "aria-label": `${count} cards` },
    Array.from({ length: count }, (_, n) => html("span", {}, n === count - 1 && count)),
  );

const labelled = (label, cards) =>
  cards.length > 0 && html("span", { class: "shown" }, html("small", {}, label), smallCards(cards));

const person = (view, seat) => html("bdi", {}, view.seats[seat].name);

export class Company {
  constructor(plan) {
    this.plan = plan;
    this.latest = html("p", { class: "latest", "aria-live": "polite" });
    this.seats = html("ul", { class: "seats" });
    this.log = html("ol", { class: "log", reversed: true, tabindex: 0, "aria-label": "Log, latest first" });
    this.panels = [
      html("section", { class: "panel", "aria-label": "Players" }, this.seats),
      html("section", { class: "panel history" }, html("h2", {}, "What happened"), this.log),
    ];
  }

  /** Say what the last turn was. */
  tell(view) {
    const entry = view.log.at(-1);
    if (entry && entry.number === this.told) return;
    this.told = entry?.number;
    if (!entry) return fill(this.latest, "The cards are dealt.");
    fill(
      this.latest,
      badge(this.plan.places[entry.seat].colour),
      smallCards(entry.cards),
      html("span", {}, person(view, entry.seat), " ", entry.text),
    );
  }

  show(view) {
    this.tell(view);
    fill(
      this.seats,
      view.seats.map((seat, number) => this.seat(view, seat, number)),
    );
    const item = (entry) => html("li", { value: entry.number }, person(view, entry.seat), " ", entry.text);
    fill(this.log, view.log.map(item).reverse());
  }

  seat(view, seat, number) {
    const { colour, team } = this.plan.places[number];
    const notes = [
      team && `team ${team}`,
      seat.player,
      seat.dealer && "dealer",
      view.winners.includes(number) && "won",
    ];
    const open = seat.hand && number !== view.viewer;
    return html(
      "li",
      { "aria-current": number === view.toMove && "true" },
      badge(colour),
      html("span", { class: "who" }, person(view, number), html("small", {}, notes.filter(Boolean).join(" · "))),
      !seat.folded && (open ? labelled("holds", seat.hand) : cardBacks(seat.holds)),
      (seat.folded || !open) && labelled(seat.folded ? "folded" : "last", seat.shown),
    );
  }
}
