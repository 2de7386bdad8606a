// The position editor: put marbles on the board, pick the hand, and get advice or play on from there.

import { patiently, request } from "./api.js";
import { Board, holeNumber } from "./drawing/board.js";
import { chip } from "./drawing/choices.js";
import { button, html, select, update } from "./drawing/dom.js";
import { badge } from "./drawing/wood.js";
import { hintChips } from "./hints.js";
import { RulesSheet } from "./rules.js";
import { Frame, go } from "./screen.js";
import { deal, draftOf } from "./setup.js";

class Editor {
  colour = 0;
  edits = 0;

  constructor(feed, draft, { board: plan }) {
    Object.assign(this, { feed, draft, plan });
    this.names = plan.places.map((place) => place.colour.name);
    const toMove = Math.max(
      0,
      draft.seats.findIndex((seat) => seat.player === "person"),
    );
    // The marbles that are left out are in base.
    this.position = history.state?.position ?? { toMove, marbles: plan.places.map(() => []), hand: [] };
    this.board = new Board(plan);
    this.fields = html("section", { class: "panel editor", "aria-label": "The position" });
    const rules = new RulesSheet().show(plan);
    const controls = [rules.opener, button("Set-up", () => go("new", draft))];
    const frame = new Frame("editing", { controls, board: this.board.element, rest: this.fields, sheets: [rules] });
    frame.say("A position", plan.title);
    const holes = Object.keys(plan.holes).map((hole) => ({
      hole: Number(hole),
      choose: () => this.toggle(Number(hole)),
    }));
    const bases = plan.places.map((_, colour) => ({ colour, hole: plan.base, choose: () => this.set({ colour }) }));
    this.board.offer([...holes, ...bases]);
  }

  set(changed) {
    Object.assign(this, changed);
    this.show();
  }

  /** Ask about the position as it is now. An answer that comes after another edit is dropped. */
  async ask(path, key) {
    const { edits } = this;
    const answer = await request(path, { rules: this.draft.rules, position: this.position }).then(
      (answer) => ({ [key]: answer }),
      (error) => ({ note: error.message }),
    );
    if (edits === this.edits) this.set({ thinking: false, ...answer });
  }

  edit(changed) {
    this.edits++;
    this.position = { ...this.position, ...changed };
    history.replaceState({ ...this.draft, position: this.position }, "");
    this.set({ note: null, read: null, advice: null, hint: null, thinking: false });
    return this.ask("position", "read");
  }

  place(colour, holes) {
    this.edit({ marbles: this.position.marbles.with(colour, holes) });
  }

  /** Send the marble in a hole to its base, or bring one there. */
  toggle(hole) {
    const { marbles } = this.position;
    const standing = marbles.findIndex((holes) => holes.includes(hole));
    if (standing >= 0)
      return this.place(
        standing,
        marbles[standing].filter((other) => other !== hole),
      );
    const owner = this.plan.places.findIndex((place) => place.home.includes(hole));
    const colour = owner >= 0 ? owner : this.colour;
    if (marbles[colour].length < this.plan.places[colour].base.length)
      return this.place(colour, [...marbles[colour], hole]);
    this.set({ note: `${this.names[colour]} has no marble left in base. Press one on the board to send it back.` });
  }

  type(text) {
    const { plan, colour } = this;
    const words = text
      .toLowerCase()
      .replace(/home\s+/g, "home")
      .split(/[\s,;]+/)
      .filter((word) => word && word !== "base");
    const holes = words.map((word) => holeNumber(plan, colour, /^\d+$/.test(word) ? Number(word) : word));
    const unknown = words[holes.findIndex(Number.isNaN)];
    const most = plan.places[colour].base.length;
    if (unknown) this.set({ note: `This board has no hole “${unknown}”. Type holes such as 3, 20, home1.` });
    else if (holes.length > most) this.set({ note: `${this.names[colour]} has only ${most} marbles.` });
    else this.place(colour, holes);
  }

  advise() {
    if (this.thinking) return;
    this.set({ thinking: true, note: null });
    this.ask("position/advice", "advice");
  }

  async play() {
    if (this.dealing) return;
    this.dealing = true;
    await deal(this.feed, { ...this.draft, position: this.position }).catch((error) =>
      this.set({ note: error.message }),
    );
    this.dealing = false;
  }

  marbleFields() {
    const { plan, names, colour, position } = this;
    const pen = ({ colour: paint }, n) =>
      chip(`pen:${n}`, badge(paint), () => this.set({ colour: n }), `place ${paint.name}'s marbles`, n === colour);
    const holes = html("input", {
      id: `holes-${colour}`,
      value: position.marbles[colour].map((hole) => plan.names[hole]).join(", "),
      placeholder: "press holes, or type them",
      autocapitalize: "off",
      onchange: ({ target }) => this.type(target.value),
    });
    return [
      html("div", { class: "chips", role: "group", "aria-label": "Colour" }, plan.places.map(pen)),
      html("label", { class: "line" }, `${names[colour]}'s marbles`, holes),
    ];
  }

  cardFields() {
    const { toMove, hand } = this.position;
    const seats = this.names.map((name, seat) => [seat, name]);
    const mover = select({ onchange: ({ target }) => this.edit({ toMove: Number(target.value) }) }, seats, toMove);
    const add = (card) =>
      chip(`add:${card}`, card, () => this.edit({ hand: [...hand, card] }), `add ${card} to the hand`);
    const held = (card, n) =>
      chip(`held:${n}`, card, () => this.edit({ hand: hand.toSpliced(n, 1) }), `take ${card} away`);
    return [
      html("label", { class: "line" }, "To move", mover),
      html("div", { class: "chips", role: "group", "aria-label": "Cards to add" }, this.plan.cards.map(add)),
      html("div", { class: "chips held", role: "group", "aria-label": "The hand" }, "Hand", hand.map(held)),
    ];
  }

  show() {
    const { plan, position, advice, hint } = this;
    const marbles = plan.places.map(({ base }, n) => base.map((_, slot) => position.marbles[n][slot] ?? plan.base));
    this.board.show({ marbles, names: this.names, guarded: this.read?.guarded, waiting: [position.toMove] });
    const shown = hint ?? advice?.hints[0];
    this.board.trace({ chosen: shown?.moves ?? [] });
    const tools = [
      button(this.thinking ? "Thinking…" : "Get advice", () => this.advise()),
      button("Play from here", () => this.play(), { class: "primary" }),
    ];
    const assumed = (advice ?? this.read)?.assumed ?? [];
    const answer = advice && hintChips(plan, advice, shown, (hint) => this.set({ hint }));
    update(
      this.fields,
      this.marbleFields(),
      this.cardFields(),
      html("div", { class: "line" }, tools),
      html("div", { class: "chips", "aria-live": "polite" }, answer),
      html("small", {}, position.hand.length > 0 && assumed.join(" ")),
      html("p", { class: "note", role: "alert" }, this.note),
    );
  }
}

export async function showEditor(feed, start, signal) {
  const draft = draftOf(start);
  await new Editor(feed, draft, await patiently(signal, "preview", { rules: draft.rules })).edit({});
}
