// Cards: in the hand, face down, and small in a line of text.

import { button, html, unseen } from "./dom.js";

const ROOMY = 5; // cards that fit across a phone with their powers in full

export const short = (power) => power.replace("forward ", "+").replace("back ", "−");

/** `raised` is the place of the card that is picked, and `dull` says which places cannot be played. */
export function handOf(plan, cards, { raised, dull = () => false, choose, roomy = cards.length <= ROOMY } = {}) {
  return cards.map((card, slot) => {
    const powers = plan.faces[card].map((power) => html("span", {}, roomy ? power : short(power).replace("come ", "")));
    const face = [html("span", { class: card.length > 2 ? "rank long" : "rank" }, card), html("small", {}, powers)];
    return button([face, dull(slot) && unseen("cannot be played")], choose && (() => choose(card, slot)), {
      id: `card-${slot}`,
      class: dull(slot) ? "card dull" : "card",
      "data-card": card,
      "aria-pressed": String(slot === raised),
    });
  });
}

export function smallCards(cards) {
  const each = cards.map((card) => [html("span", { class: "small-card" }, card), " "]);
  return html("span", { class: "small-cards" }, each);
}

export function cardBacks(count) {
  const backs = Array.from({ length: count }, (_, n) => html("span", {}, n === count - 1 && count));
  return html("span", { class: "backs", role: "img", "aria-label": `${count} cards` }, backs);
}
