// The panel under the board: the hand, a tray for choices and news, and the button that confirms.
//
// Cards, chips and the board only pick. A move is made by the one button that confirms, which is dead again until
// something else has been picked. Each row keeps its place and its size, so nothing comes up under a finger, and the
// focus never goes by itself to anything that acts. So a slip does no harm, and no press needs to be dropped.

import { button, capital, html, ownPress, update } from "./dom.js";
import { moveFocus } from "./keys.js";

const LONG = 70; // characters, beyond which a move is written smaller

function confirmButton(confirm) {
  const about = { id: "confirm", class: "primary" };
  if (!confirm) return button(html("span", {}, "Confirm"), null, about);
  const words = html(
    "span",
    { class: confirm.label.length > LONG && "long" },
    html("b", {}, "Confirm: "),
    confirm.label,
  );
  return button(words, ownPress(confirm.run), { ...about, title: capital(confirm.label) });
}

export class TurnPanel {
  /** `putBack` is called for Escape. The keys are listened to until `signal` is aborted. */
  constructor(putBack, signal) {
    this.hand = html("div", { class: "hand", role: "group", "aria-label": "Your cards" });
    this.tray = html("div", { class: "tray", role: "group", "aria-label": "Choices and news", tabindex: 0 });
    this.bar = html("div", { class: "bar" });
    this.element = html("section", { class: "panel turn", "aria-label": "Your turn" }, this.hand, this.tray, this.bar);
    const onkey = (event) => {
      if (event.target !== document.body && !this.element.contains(event.target)) return;
      if (event.key === "Escape") putBack();
      else if (event.target !== this.tray || /Left|Right/.test(event.key))
        moveFocus([this.hand, this.tray, this.bar], event);
    };
    addEventListener("keydown", onkey, { signal });
  }

  /** `confirm` is {label, run}, or null while there is nothing to confirm. */
  show({ hand, tray, tools, confirm }) {
    const focused = document.activeElement;
    const row = [this.hand, this.tray].find((part) => part.contains(focused));
    const before = this.tray.textContent;
    update(this.hand, hand);
    update(this.tray, tray);
    update(this.bar, tools, confirmButton(confirm));
    if (this.tray.textContent !== before) this.tray.scrollTop = 0;
    if (!row || focused.isConnected) return;
    const harmless = [".chip[aria-pressed=true]", ".chip", ".card[aria-pressed=true]", ".card:not(.dull)", ".card"];
    const near = [row, this.hand].flatMap((part) => harmless.map((selector) => part.querySelector(selector)));
    (near.find(Boolean) ?? this.tray).focus({ preventScroll: true });
  }
}
