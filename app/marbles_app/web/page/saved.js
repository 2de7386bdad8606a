// The saved games, and the results against each opponent.

import { button, fill, html } from "./dom.js";

const AT_FIRST = 8;

function savedGame({ name, error, label, players, agents, turns, over, won, time }) {
  if (error) return html("li", {}, html("small", {}, error));
  const when = new Date(1000 * time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const facts = [when, `${turns} turns`, won !== null && (won ? "won" : "lost"), ...new Set(agents)];
  const about = html("small", {}, facts.filter(Boolean).join(" · "));
  return html(
    "li",
    {},
    html("span", { class: "who" }, `${label}: ${players.join(", ")}`, about),
    html("a", { class: "button", href: `#${over ? "review" : "game"}/${name}` }, over ? "Review" : "Go on"),
  );
}

export function savedGames(saved) {
  if (!saved.length) return null;
  const list = html("ul", {}, saved.slice(0, AT_FIRST).map(savedGame));
  const showAll = () => {
    fill(list, saved.map(savedGame));
    list.children[AT_FIRST].querySelector("a")?.focus();
    more.remove();
  };
  const more = saved.length > AT_FIRST && button(`Show all ${saved.length} games`, showAll);
  return html("section", { class: "panel saved" }, html("h2", {}, "Saved games"), list, more);
}

export function results(tallies) {
  if (!tallies.length) return null;
  const row = ({ label, text }) => [html("dt", {}, label), html("dd", {}, text)];
  return html("section", { class: "panel results" }, html("h2", {}, "Your results"), html("dl", {}, tallies.map(row)));
}
