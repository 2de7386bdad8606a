// What all screens share: the frame, sheets over it, and going from one to another.

import { button, fill, html, ownPress, update } from "./drawing/dom.js";
import { badge } from "./drawing/wood.js";

/** Go to another screen, which finds `draft` in `history.state`, also after a reload. */
export function go(hash, draft = null) {
  history.pushState(draft, "", `#${hash}`);
  dispatchEvent(new Event("popstate"));
}

function show(kind, ...parts) {
  const main = document.querySelector("main");
  for (const sheet of main.querySelectorAll("dialog")) sheet.close();
  fill(main, parts).className = kind;
  document.title = "Marbles";
  scrollTo(0, 0);
}

/** A screen with no board. */
export function showCard(title, ...parts) {
  const heading = html("h1", {}, html("img", { src: "drawing/icon.svg", alt: "" }), title);
  show("alone", html("section", { class: "panel" }, heading, parts));
}

/** A header with `controls`, the board, a `panel` that is always in view, and the `rest`. */
export class Frame {
  constructor(kind, { controls, board, panel, rest, sheets = [] }) {
    this.prompt = html("h1", { class: "prompt", "aria-live": "polite" });
    this.header = html("header", {}, this.prompt, controls);
    const stage = html("div", { class: "stage" }, this.header, board, panel);
    const dialogs = sheets.map((sheet) => sheet.element);
    show(kind, stage, rest && html("div", { class: "rest" }, rest), dialogs);
  }

  say(title, detail, colour) {
    const lines = html("span", {}, html("span", {}, title), " ", html("small", {}, detail));
    update(this.prompt, lines, colour && badge(colour));
  }
}

/** A dialog. Close lies over the header, so that a second press of it finds nothing that acts. */
export class Sheet {
  constructor(label) {
    this.title = html("h2", {}, label);
    this.body = html("div", { class: "body", tabindex: 0, autofocus: true, role: "group", "aria-label": label });
    const close = button("Close", () => this.element.close());
    const head = html("div", { class: "head" }, this.title, close);
    this.element = html("dialog", { class: "panel", "aria-label": label }, head, this.body);
    this.element.addEventListener("close", () => this.opener.focus({ preventScroll: true }));
    this.opener = button(label, () => this.element.showModal(), { "aria-haspopup": "dialog" });
    // Close may come up under the press that opened the sheet.
    close.onclick = ownPress(close.onclick);
  }
}
