// The saved games, and the results against each opponent.

import { button, fill, html, ownPress } from "./drawing/dom.js";
import { go } from "./screen.js";

const AT_FIRST = 8;

function savedGame({ name, error, label, players, agents, turns, over, won, time, houseRules, again }, resume) {
  if (error) return html("li", {}, html("small", {}, error));
  const when = new Date(1000 * time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const facts = [
    when,
    houseRules && "house rules",
    `${turns} turns`,
    won !== null && (won ? "won" : "lost"),
    ...new Set(agents),
  ];
  const about = html("small", {}, facts.filter(Boolean).join(" · "));
  return html(
    "li",
    {},
    html("span", { class: "who" }, `${label}: ${players.join(", ")}`, about),
    button(
      "Play again",
      ownPress(() => go("new", again)),
    ),
    button(
      over ? "Review" : "Go on",
      ownPress(() => (over ? go(`review/${name}`) : resume(name))),
    ),
  );
}

export function savedGames(saved, resume) {
  if (!saved.length) return null;
  const row = (game) => savedGame(game, resume);
  const list = html("ul", {}, saved.slice(0, AT_FIRST).map(row));
  const showAll = () => {
    fill(list, saved.map(row));
    list.children[AT_FIRST].querySelector("button")?.focus();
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
