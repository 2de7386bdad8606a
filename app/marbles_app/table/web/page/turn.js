// The panel of the person at the screen: the prompt, the hand, the choices and the hint.

import { cardBacks } from "./company.js";
import { button, capital, fill, html, percent, withArrows } from "./dom.js";

const FOCUS_ORDER = [".choices .move", ".hand button[aria-pressed=true]", ".primary", ".hand button", "button"];

export class TurnPanel {
  constructor(plan, game) {
    Object.assign(this, { plan, game });
    this.prompt = html("h2", { class: "prompt", "aria-live": "polite" });
    this.note = html("p", { class: "note", role: "status" });
    this.hand = withArrows(html("div", { class: "hand", role: "group", "aria-label": "Your cards" }));
    this.tools = html("div", { class: "tools" });
    this.choices = withArrows(html("div", { class: "choices", role: "group", "aria-label": "Moves" }));
    this.hints = html("div", { class: "hints", "aria-live": "polite" });
    const head = html("div", { class: "head" }, this.prompt, this.tools);
    this.element = html("section", { class: "panel turn" }, head, this.hand, this.note, this.choices, this.hints);
  }

  /** Between turns: the hand, if one may be shown, with nothing to press but `offers`. */
  showWaiting(view, prompt, ...offers) {
    const hand = view.seats[view.viewer]?.hand;
    const covered = !view.agentToMove && view.toMove !== null && cardBacks(view.seats[view.toMove].holds);
    this.refill(prompt, {
      hand: hand?.map((card) => html("span", { class: "card" }, this.face(card))) ?? covered,
      choices: offers,
    });
  }

  showTurn(view, { list, needsMarble }) {
    const { game } = this;
    const passes = view.moves.filter((move) => move.kind !== "play");
    const pass = (move) =>
      button(capital(move.card ? `${move.text} ${move.card}` : move.text), () => game.play(move), {
        class: "primary pass",
      });
    this.refill(this.promptFor(view, list, needsMarble, passes), {
      hand: this.cards(view),
      note: game.note,
      tools: [
        view.drawsByHand && button("Draw", () => game.send("draw"), { id: "draw" }),
        view.stepsLeft > 0 && button("Take back", () => game.send("take-back")),
        button("Hint", () => game.hint(), { id: "hint" }),
      ],
      choices: [list.map((choice) => this.choice(choice)), passes.map(pass)],
      hints: game.hints && this.ranking(game.hints),
    });
  }

  promptFor(view, list, needsMarble, passes) {
    const name = view.seats[view.toMove].name;
    if (view.stepsLeft) return `${view.stepsLeft} ${view.stepsLeft > 1 ? "steps" : "step"} of the 7 left`;
    if (list.length) return needsMarble ? "Pick a marble" : "Pick a move";
    return passes.length === view.moves.length && !view.strict
      ? `${name}, no card can be played`
      : `${name}, pick a card`;
  }

  face(card) {
    return [
      html("span", { class: card.length > 2 ? "rank long" : "rank" }, card),
      html("small", {}, this.plan.captions[card]),
    ];
  }

  cards(view) {
    const { game } = this;
    const hand = [...(view.stepsLeft ? [view.laid] : []), ...view.seats[view.viewer].hand];
    const raised = hand[game.slot] === game.card && !view.stepsLeft ? game.slot : hand.indexOf(game.card);
    return hand.map((card, slot) => {
      const playable = view.moves.some((move) => move.kind === "play" && move.card === card);
      const dull = view.laid ? slot !== raised : !view.strict && !playable;
      return button(this.face(card), () => game.pickCard(card, slot), {
        id: `card-${slot}`,
        class: dull ? "card dull" : "card",
        "data-card": card,
        "aria-label": dull ? `${card}, cannot be played` : card,
        "aria-pressed": String(slot === raised),
      });
    });
  }

  choice({ label, moves, choose, quiet }, attributes = {}) {
    const preview = () => this.game.board.trace(moves);
    const clear = () => this.game.board.trace();
    const onfocus = (event) => event.target.matches(":focus-visible") && preview();
    return button(label, choose, {
      class: quiet ? "quiet" : "move",
      onmouseenter: preview,
      onmouseleave: clear,
      onfocus,
      onblur: clear,
      ...attributes,
    });
  }

  ranking({ hints, adviser }) {
    const row = ({ chance, text, moves }) => {
      const label = [html("b", {}, percent(chance)), html("span", {}, capital(text))];
      return html(
        "li",
        {},
        this.choice({ label, moves, choose: () => this.game.board.trace(moves) }, { class: "quiet" }),
      );
    };
    return [html("h3", {}, `Your chance of winning, as ${adviser} sees it`), html("ol", {}, hints.map(row))];
  }

  /** Replacing a focused button would leave a keyboard nowhere, so the focus goes on to the next thing to do. */
  refill(prompt, parts) {
    const focused = document.activeElement;
    const ours = focused === document.body || this.element.contains(focused);
    if (this.prompt.textContent !== prompt) fill(this.prompt, prompt);
    for (const name of ["hand", "note", "tools", "choices", "hints"]) fill(this[name], parts[name]);
    if (!ours) return;
    const again =
      focused.id && !(focused.id.startsWith("card") && this.choices.querySelector(".move")) && `#${focused.id}`;
    const next = [again, ...FOCUS_ORDER].filter(Boolean).map((selector) => this.element.querySelector(selector));
    next.find(Boolean)?.focus({ preventScroll: true });
  }
}
