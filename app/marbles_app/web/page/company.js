// What everybody at the table can see: the seats, the latest turns and the log.

import { cardBacks, smallCards } from "./drawing/cards.js";
import { fromTo } from "./drawing/choices.js";
import { html, listed, update } from "./drawing/dom.js";
import { badge } from "./drawing/wood.js";

const labelled = (label, cards) =>
  cards.length > 0 && html("span", { class: "shown" }, html("small", {}, label), smallCards(cards));

const person = (view, seat) => html("bdi", {}, view.seats[seat].name);

const notes = (texts) => texts.map((text) => html("em", {}, " ", text));

/** Teams go by their members, since people count from 1 and a record counts from 0. */
function partnerWords(places, names, seat) {
  const { team } = places[seat];
  const partners = names.filter((_, other) => other !== seat && team !== null && places[other].team === team);
  return partners.length > 0 && `with ${listed(partners)}`;
}

export const told = (...words) => html("p", { class: "told" }, words);

/** A turn in a few signs, such as "7: 3→5, 20→25". Steps of one marble are one stretch. */
function brief(plan, { cards, moves, text }) {
  if (!moves[0].route) return text;
  const stretches = [];
  for (const move of moves) {
    const last = stretches.at(-1);
    const goesOn = last?.colour === move.colour && last.route.at(-1) === move.origin;
    stretches.push(goesOn ? { ...stretches.pop(), route: move.route } : move);
  }
  return `${cards[0]}: ${stretches.map((move) => fromTo(plan, move)).join(", ")}`;
}

/** The turns from the log's entry `since` on: the latest first and in full, and the others briefly, so that all fit. */
export function news(plan, view, since) {
  const line = (entry, age) => {
    const words = age
      ? [brief(plan, entry), entry.ends_round && notes(entry.notes)]
      : [entry.text, ".", notes(entry.notes)];
    const said = html("span", {}, person(view, entry.seat), " ", words);
    return html("p", { class: age ? "told brief" : "told" }, badge(plan.places[entry.seat].colour), said);
  };
  return [view.log.slice(since).reverse().map(line), since === 0 && told(html("em", {}, view.opening.join(" ")))];
}

/** What `Board.show` needs of a view. */
export const sceneOf = (view) => ({
  marbles: view.marbles,
  guarded: view.guarded,
  names: view.seats.map((seat) => seat.name),
  waiting: view.waitingFor ?? [view.toMove],
  card: view.log.findLast((entry) => entry.cards.length)?.cards[0],
});

export class Company {
  logged = [];

  constructor() {
    this.seats = html("ul", { class: "seats" });
    this.log = html("ol", { class: "log", reversed: true, tabindex: 0, "aria-label": "Log, latest first" });
    this.panels = [
      html("section", { class: "panel", "aria-label": "Players" }, this.seats),
      html("section", { class: "panel history" }, html("h2", {}, "What happened"), this.log),
    ];
  }

  show(plan, view) {
    const seats = view.seats.map((seat, number) => this.seat(plan, view, seat, number));
    update(this.seats, seats);
    this.showLog(view);
  }

  /** A long game has thousands of turns, so only the lines that have changed are made anew. */
  showLog(view) {
    const entries = [{ number: 0, notes: view.opening }, ...view.log];
    const texts = entries.map((entry) => `${view.seats[entry.seat]?.name} ${entry.text} ${entry.notes}`);
    const differs = texts.findIndex((text, n) => text !== this.logged[n]);
    const same = differs < 0 ? texts.length : differs;
    while (this.log.children.length > same) this.log.firstChild.remove();
    for (const { number, seat, text, notes: after } of entries.slice(same)) {
      const turn = number > 0 && [person(view, seat), " ", text];
      this.log.prepend(html("li", { value: number, class: !number && "opening" }, turn, notes(after)));
    }
    this.logged = texts;
  }

  seat(plan, view, seat, number) {
    const { names, waiting } = sceneOf(view);
    const facts = [
      partnerWords(plan.places, names, number),
      seat.player,
      seat.free ? "free seat" : seat.person && !seat.online && "away",
      seat.dealer && "dealer",
      seat.sitsOut && "sits out",
      view.winners.includes(number) && "won",
    ];
    const open = seat.hand && number !== view.viewer;
    return html(
      "li",
      { "aria-current": waiting.includes(number) && "true" },
      badge(plan.places[number].colour),
      html("span", { class: "who" }, person(view, number), html("small", {}, facts.filter(Boolean).join(" · "))),
      !seat.folded && (open ? labelled("holds", seat.hand) : cardBacks(seat.holds)),
      (seat.folded || !open) && labelled(seat.folded ? "folded" : "last", seat.shown),
    );
  }
}
