// Arrow keys among the buttons of a panel.

const WAYS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };
const SIDE_BY_SIDE = ".tools, .hand, .powers";

/** Left and Right go to the next button. Up and Down go to the next row, where the cards are one row. */
export function moveFocus(panel, event) {
  const way = WAYS[event.key];
  const buttons = [...panel.querySelectorAll("button")];
  if (!way || !buttons.length || event.altKey || event.metaKey) return;
  event.preventDefault();
  if (!buttons.includes(event.target)) return (panel.querySelector(".hand button") ?? buttons[0]).focus();
  const vertical = event.key === "ArrowUp" || event.key === "ArrowDown";
  const rowOf = (button) => (vertical && button.closest(SIDE_BY_SIDE)) || button;
  const rows = [...Map.groupBy(buttons, rowOf).values()];
  const here = rows.findIndex((row) => row.includes(event.target));
  const row = rows.at((here + way) % rows.length);
  (row.find((button) => button.matches("[aria-pressed=true]")) ?? row[0]).focus();
}
