// How fast moves are shown, in milliseconds: `step` for each hole, and `pause` before an agent's turn.

import { byId } from "./dom.js";

const SPEEDS = {
  slow: { step: 260, pause: 1400 },
  normal: { step: 120, pause: 700 },
  fast: { step: 45, pause: 220 },
  instant: { step: 0, pause: 0 },
};
const select = byId("speed");

try {
  select.value = localStorage.speed in SPEEDS ? localStorage.speed : "normal";
  select.addEventListener("change", () => (localStorage.speed = select.value));
} catch {
  // The browser forbids storage, so the choice lasts until the page is reloaded.
}

export function speed() {
  const still = matchMedia("(prefers-reduced-motion: reduce)").matches;
  return { ...SPEEDS[select.value], ...(still && { step: 0 }) };
}
