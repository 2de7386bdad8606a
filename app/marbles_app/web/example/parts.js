// The engine lists whole turns, and a 7 can have thousands. So a person picks one a part at a time.

import { holeNumber } from "./drawing/board.js";

/** A turn's or an event's `moved`, as moves for the board: each played marble, with those that it displaces. */
export function partsOf(plan, { moved }) {
  const parts = [];
  moved.forEach(({ seat, from, to }, n) => {
    const [origin, target] = [from, to].map((name) => holeNumber(plan, seat, name));
    const landedOn =
      n > 0 && moved[n - 1].to === from && moved[n - 1].seat !== seat && !String(from).startsWith("home");
    const part = parts.at(-1);
    if (to === "base" || (landedOn && !part.swap)) {
      part.displaced.push([seat, origin, target]);
      part.swap = landedOn && target === part.origin && to !== "base";
    } else parts.push({ colour: seat, origin, route: [target], displaced: [] });
  });
  return parts.map((part) => ({ ...part, action: JSON.stringify(part) }));
}

export function inWords(plan, parts) {
  const hit = ([colour]) => `, hitting ${plan.places[colour].colour.name}`;
  const words = ({ origin, route, swap, displaced }) => {
    const [from, to] = [plan.names[origin], plan.names[route[0]]];
    return swap ? `swap ${from} with ${to}` : `move from ${from} to ${to}${displaced.map(hit).join("")}`;
  };
  return parts.map(words).join(", then ");
}

/** The parts that can follow those `taken`, in any order. One that settles the whole turn has it as `turn`. */
export function nextParts(plan, turns, taken) {
  const ways = turns.flatMap((turn) => {
    const parts = partsOf(plan, turn);
    const rest = parts.filter((part) => !taken.some(({ action }) => action === part.action));
    return rest.length + taken.length === parts.length
      ? rest.map((part) => ({ part, turn, parts, last: rest.length === 1 }))
      : [];
  });
  const offer = ([{ part, turn, parts, last }, ...others]) =>
    last || !others.length
      ? { ...part, action: `${part.action} ends`, turn, parts, power: "whole turn", label: inWords(plan, parts) }
      : { ...part, parts: [...taken, part], power: "one part", label: `${inWords(plan, [part])}, then pick more` };
  return [...Map.groupBy(ways, ({ part, last }) => part.action + last).values()].map(offer);
}
