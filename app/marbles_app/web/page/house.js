// The house rules of the set-up form. The server says which options there are, and checks them.

import { fill, html, select } from "./drawing/dom.js";

function field({ name, value, choices }, onchange) {
  if (choices.length) return select({ name, onchange }, choices, value);
  if (typeof value === "boolean") return html("input", { name, onchange, type: "checkbox", checked: value });
  if (Array.isArray(value)) return html("input", { name, onchange, value: value.join(", "), placeholder: "no rounds" });
  return html("input", { name, onchange, value, inputmode: "decimal" });
}

export class HouseRules {
  /** `change` is called with the options that were edited. */
  constructor(change) {
    this.change = change;
    this.options = html("div", { class: "options" });
    this.cards = html("div", { class: "options cards" });
    this.help = html("small");
    this.element = html(
      "div",
      {},
      html("details", {}, html("summary", {}, "Change the rules"), this.options),
      html("details", {}, html("summary", {}, "What the cards do"), this.help, this.cards),
    );
  }

  /** A default may follow from another option, so every field but the one in use takes the server's value. */
  show({ options, cards, cardsHelp }) {
    const option = (about) => {
      const dropped = Object.fromEntries(about.replaces.map((name) => [name, undefined]));
      const onchange = ({ target }) =>
        this.change({ ...dropped, [about.name]: target.type === "checkbox" ? target.checked : target.value });
      return [about.label, field(about, onchange)];
    };
    const card = ({ card, label, powers }) => {
      const onchange = ({ target }) => this.change({ cards: { [card]: target.value } });
      return [
        label,
        html("input", { name: `card-${card}`, value: powers.join(", "), autocapitalize: "off", onchange }),
      ];
    };
    this.update(this.options, options.map(option));
    this.update(this.cards, cards.map(card));
    fill(this.help, cardsHelp);
  }

  update(group, rows) {
    const names = [...group.querySelectorAll("[name]")].map((old) => old.name);
    if (names.join() !== rows.map(([, fresh]) => fresh.name).join()) {
      return fill(
        group,
        rows.map(([label, fresh]) => html("label", {}, html("span", {}, label), fresh)),
      );
    }
    for (const [, fresh] of rows) {
      const old = group.querySelector(`[name="${fresh.name}"]`);
      if (old !== document.activeElement) Object.assign(old, { value: fresh.value, checked: fresh.checked });
    }
  }

  /** Mark the fields that an error names by their labels. */
  blame(message = "") {
    for (const label of this.element.querySelectorAll("label")) {
      const named = message.includes(`“${label.firstChild.textContent}”`);
      label.lastChild.setAttribute("aria-invalid", named);
      if (named) label.closest("details").open = true;
    }
  }
}
