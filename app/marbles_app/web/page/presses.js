// One press does one thing. A press changes the page, and so the second of a pair would land on whatever came up under
// the pointer or the focus. That press is dropped here, for every screen and before any control hears of it.

const PAIR = 600; // milliseconds between two presses that are one gesture
const REACTION = 350; // nobody can have read a control that came up less than this long ago ...
const LATEST = 1500; // ... which counts until this long after the first press, since marbles take time to move
const SLACK = { touch: 32, pen: 16, mouse: 8 }; // pixels by which the second press may miss the first
const CONTROL = "button, a, summary, select, input";

let first = null;
let changed = 0;
let pointer = "mouse";

/** Whether the last press was made by something less exact than a mouse. */
export const byFinger = () => pointer !== "mouse";

function samePlace(press) {
  if (press.byKey || first.byKey) return press.byKey === first.byKey;
  return Math.hypot(press.x - first.x, press.y - first.y) <= (SLACK[pointer] ?? SLACK.mouse);
}

function isSecond(press) {
  // A control that is still there, such as Next in a replay, may be pressed as fast as anybody likes.
  if (!first || (press.control && press.control === first.control) || !samePlace(press)) return false;
  const gap = press.time - first.time;
  // `count` is the system's own opinion, and it knows of people who have slowed their double click.
  return press.count === 2 || gap < PAIR || (gap < LATEST && press.time - changed < REACTION);
}

function click(event) {
  if (!event.isTrusted) return;
  const press = {
    control: event.target.closest("label") ?? event.target.closest(CONTROL), // a label passes its click on
    byKey: event.detail === 0,
    count: event.detail,
    time: event.timeStamp,
    x: event.clientX,
    y: event.clientY,
  };
  if (isSecond(press)) {
    event.preventDefault();
    event.stopImmediatePropagation();
  } else {
    first = press;
  }
}

function keydown(event) {
  if (event.key !== "Enter" && event.key !== " ") first = null;
  else if (event.repeat && event.target.matches("button, a")) event.preventDefault();
}

addEventListener("click", click, true);
addEventListener("keydown", keydown, true);
addEventListener("pointerdown", (event) => (pointer = event.pointerType), true);
new MutationObserver(() => (changed = performance.now())).observe(document.querySelector("main"), {
  childList: true,
  subtree: true,
});
