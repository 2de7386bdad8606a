// An adviser's best turns, as chips.

import { told } from "./company.js";
import { chip, fromTo } from "./drawing/choices.js";
import { capital, html, percent } from "./drawing/dom.js";

function brief(plan, [first, ...more]) {
  if (!first.route) return [first.kind, first.card].join(" ");
  return `${first.card}: ${fromTo(plan, first)}${more.length ? "…" : ""}`;
}

export function hintChips(plan, { adviser, hints, note }, chosen, choose) {
  const one = (hint, n) => {
    const face = [html("b", {}, percent(hint.chance)), html("small", {}, brief(plan, hint.moves))];
    return chip(`hint:${n}`, face, () => choose(hint), `${percent(hint.chance)}: ${hint.text}`, hint === chosen);
  };
  return [
    note && html("p", { class: "note", role: "status" }, note),
    hints.length > 0 && told(`Your chance of winning, as ${adviser} sees it`),
    hints.map(one),
    chosen && told(capital(chosen.text)),
  ];
}
