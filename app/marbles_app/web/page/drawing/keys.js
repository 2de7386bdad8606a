// Arrow keys among rows of buttons.

const WAYS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };
const FIRST = ["[aria-pressed=true]", "#confirm:not([aria-disabled])", "#hint", ":not(.dull)", "*"];

/** Left and Right go along a row, and Up and Down to the next: to what is picked there, or most likely wanted. */
export function moveFocus(parts, event) {
  const way = WAYS[event.key];
  const rows = parts.map((part) => [...part.querySelectorAll("button")]).filter((row) => row.length);
  if (!way || !rows.length || event.altKey || event.metaKey) return;
  event.preventDefault();
  const here = rows.findIndex((row) => row.includes(event.target));
  if (here >= 0 && (event.key === "ArrowLeft" || event.key === "ArrowRight")) {
    const row = rows[here];
    return row.at((row.indexOf(event.target) + way) % row.length).focus();
  }
  const row = rows.at(here < 0 ? 0 : (here + way) % rows.length);
  const likely = FIRST.map((selector) => row.find((button) => button.matches(selector)));
  likely.find(Boolean).focus();
}
