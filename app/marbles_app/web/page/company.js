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

const notes = (texts) => texts.map((text) => html("em", {}, " ", text));

/** Teams go by their members, since people count from 1 and a record counts from 0. */
export function partnerWords(places, names, seat) {
  const { team } = places[seat];
  const partners = names.filter((_, other) => other !== seat && team !== null && places[other].team === team);
  return partners.length > 0 && `with ${partners.join(", ")}`;
}

export class Company {
  constructor(plan) {
    this.plan = plan;
    this.logged = [];
    this.latest = html("p", { class: "latest", "aria-live": "polite" });
    this.seats = html("ul", { class: "seats" });
    this.log = html("ol", { class: "log", reversed: true, tabindex: 0, "aria-label": "Log, latest first" });
    this.panels = [
      html("section", { class: "panel", "aria-label": "Players" }, this.seats),
      html("section", { class: "panel history" }, html("h2", {}, "What happened"), this.log),
    ];
  }

  /** Say what the last turn was, and what came of it. */
  tell(view) {
    const entry = view.log.at(-1);
    const told = JSON.stringify(entry ?? view.opening);
    if (told === this.told) return;
    this.told = told;
    if (!entry) return fill(this.latest, html("span", {}, view.opening.join(" ")));
    const words = html("span", {}, person(view, entry.seat), " ", entry.text, ".", notes(entry.notes));
    fill(this.latest, badge(this.plan.places[entry.seat].colour), smallCards(entry.cards), words);
  }

  show(view) {
    this.tell(view);
    fill(
      this.seats,
      view.seats.map((seat, number) => this.seat(view, seat, number)),
    );
    this.showLog(view);
  }

  /** A long game has thousands of turns, so only the lines that have changed are made anew. */
  showLog(view) {
    const entries = [{ number: 0, notes: view.opening }, ...view.log];
    const texts = entries.map((entry) => `${entry.text} ${entry.notes}`);
    const differs = texts.findIndex((text, n) => text !== this.logged[n]);
    const same = differs < 0 ? texts.length : differs;
    while (this.log.children.length > same) this.log.firstChild.remove();
    for (const { number, seat, text, notes: after } of entries.slice(same)) {
      const turn = number > 0 && [person(view, seat), " ", text];
      this.log.prepend(html("li", { value: number, class: !number && "opening" }, turn, notes(after)));
    }
    this.logged = texts;
  }

  seat(view, seat, number) {
    const { colour } = this.plan.places[number];
    const names = view.seats.map(({ name }) => name);
    const facts = [
      partnerWords(this.plan.places, names, number),
      seat.player,
      seat.dealer && "dealer",
      seat.sitsOut && "sits out",
      view.winners.includes(number) && "won",
    ];
    const open = seat.hand && number !== view.viewer;
    return html(
      "li",
      { "aria-current": number === view.toMove && "true" },
      badge(colour),
      html("span", { class: "who" }, person(view, number), html("small", {}, facts.filter(Boolean).join(" · "))),
      !seat.folded && (open ? labelled("holds", seat.hand) : cardBacks(seat.holds)),
      (seat.folded || !open) && labelled(seat.folded ? "folded" : "last", seat.shown),
    );
  }
}
