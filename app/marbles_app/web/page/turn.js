// The panel of the person at the screen: the prompt, the hand, the choices and the hint.

import { cardBacks } from "./company.js";
import { button, capital, fill, html, percent } from "./dom.js";
import { moveFocus } from "./keys.js";

const MOST_NEWS = 4;

/** What has happened without a move since the mover's last turn or the deal, which may have gone by too fast to read. */
function news(view) {
  const since = view.log.findLastIndex((entry) => entry.seat === view.toMove || entry.ends_round);
  const notes = view.log.slice(Math.max(since, 0)).flatMap((entry) => entry.notes);
  return [...(since < 0 ? view.opening : []), ...notes].slice(-MOST_NEWS).join(" ");
}

export class TurnPanel {
  constructor(plan, game, signal) {
    Object.assign(this, { plan, game });
    this.prompt = html("h2", { class: "prompt", "aria-live": "polite", tabindex: -1 });
    this.news = html("p", { class: "news" });
    this.note = html("p", { class: "note", role: "status" });
    this.hand = html("div", { class: "hand", role: "group", "aria-label": "Your cards" });
    this.tools = html("div", { class: "tools" });
    this.powers = html("div", { class: "powers", role: "group", "aria-label": "What to use the card for" });
    this.choices = html("div", { class: "choices", role: "group", "aria-label": "Moves" });
    this.hints = html("div", { class: "hints", "aria-live": "polite" });
    const head = html("div", { class: "head" }, this.prompt, this.tools);
    const body = [this.hand, this.news, this.note, this.powers, this.choices, this.hints];
    this.element = html("section", { class: "panel turn" }, head, body);
    addEventListener("keydown", (event) => this.holds(event.target) && moveFocus(this.element, event), { signal });
  }

  /** Whether the focus is here, or nowhere. */
  holds(element) {
    return element === document.body || this.element.contains(element);
  }

  /** Between turns: the hand, if one may be shown, with nothing to press but `offers`. */
  showWaiting(view, prompt, ...offers) {
    const seat = view.seats[view.viewer];
    const covered = !view.agentToMove && view.toMove !== null && cardBacks(view.seats[view.toMove].holds);
    const parts = {
      hand: seat?.hand.map((card) => html("span", { class: "card" }, this.face(card))) ?? covered,
      news: seat?.sitsOut && "You have no cards, and sit out until the next deal.",
      choices: offers,
    };
    // Never the button that uncovers a hand: whoever pressed Enter last is still at the keyboard.
    this.refill(prompt, parts, [".primary:not(.uncover)"]);
  }

  showTurn(view, { list, powers, needsMarble }) {
    const { game } = this;
    const passes = view.moves.filter((move) => move.kind === "fold" || move.kind === "discard");
    const pass = (move) => button(capital(move.label), () => game.play(move), { class: "primary pass" });
    const stuck = passes.length === view.moves.length && !view.strict;
    const told = [news(view), view.exchange, stuck && this.whatNow(passes[0])];
    const parts = {
      hand: this.cards(view),
      note: game.note,
      news: game.card ? null : told.filter(Boolean).join(" ") || null,
      tools: [
        view.drawsByHand && button("Draw", () => game.send("draw"), { id: "draw" }),
        view.canTakeBack && button("Take back", () => game.send("take-back"), { id: "take-back" }),
        button("Hint", () => game.hint(), { id: "hint" }),
      ],
      powers: powers.map(({ label, pressed, choose }) =>
        button(capital(label), choose, { "aria-pressed": String(pressed) }),
      ),
      choices: [list.map((choice) => this.choice(choice)), passes.map(pass)],
    };
    const focusOrder = [
      view.undrawn && !view.laid && "#draw",
      ".choices .move",
      ".hand button[aria-pressed=true]",
      stuck && passes.length === 1 && ".pass",
      ".hand button:not(.dull)",
      ".hand button",
    ];
    this.refill(this.promptFor(view, { list, powers, needsMarble }, stuck), parts, focusOrder);
    this.showHints();
  }

  whatNow(pass) {
    return pass.kind === "fold"
      ? "Fold: show your cards, and sit out until the next deal. Pick a card to learn why it cannot be played."
      : "Discard one card, face up. Pick a card to learn why it cannot be played.";
  }

  promptFor(view, { list, powers, needsMarble }, stuck) {
    const name = view.seats[view.toMove].name;
    if (view.giveTo != null) return `${name}, pick a card for ${view.seats[view.giveTo].name}`;
    if (view.stepsLeft) return `${view.stepsLeft} ${view.stepsLeft > 1 ? "steps" : "step"} of the 7 left`;
    const byPower = powers.length > 0 && !this.game.power;
    if (list.length) return `Pick ${byPower ? "a power or " : ""}${needsMarble ? "a marble" : "a move"}`;
    return stuck ? `${name}, no card can be played` : `${name}, pick a card`;
  }

  face(card) {
    const powers = this.plan.faces[card].map((power) => html("span", {}, power));
    return [html("span", { class: card.length > 2 ? "rank long" : "rank" }, card), html("small", {}, powers)];
  }

  cards(view) {
    const { game } = this;
    const hand = [...(view.stepsLeft ? [view.laid] : []), ...view.seats[view.viewer].hand];
    const raised = hand[game.slot] === game.card && !view.stepsLeft ? game.slot : hand.indexOf(game.card);
    return hand.map((card, slot) => {
      const dull = view.laid ? slot !== raised : !view.strict && !game.movesOf(card).length;
      return button(this.face(card), () => game.pickCard(card, slot), {
        id: `card-${slot}`,
        class: dull ? "card dull" : "card",
        "data-card": card,
        "aria-label": dull ? `${card}, cannot be played` : card,
        "aria-description": this.plan.faces[card].join(", or "),
        "aria-pressed": String(slot === raised),
      });
    });
  }

  choice({ label, moves, choose, quiet }, attributes = {}) {
    const preview = () => this.game.board.trace(moves);
    const clear = () => this.game.traceShortlist();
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

  /** Apart from the rest, since a hint may arrive while a move is being pressed. */
  showHints() {
    const { game } = this;
    if (!game.hints?.hints) return fill(this.hints, game.hints && html("small", {}, "Thinking…"));
    const row = ({ chance, text, moves }) => {
      const label = [html("b", {}, percent(chance)), html("span", {}, capital(text))];
      return html("li", {}, this.choice({ label, moves, choose: () => game.pickHint(moves) }, { class: "quiet" }));
    };
    const heading = html("h3", {}, `Your chance of winning, as ${game.hints.adviser} sees it`);
    fill(this.hints, heading, html("ol", {}, game.hints.hints.map(row)));
  }

  /** Replacing a focused button would leave a keyboard nowhere, so the focus goes on to the next thing to do. */
  refill(prompt, parts, focusOrder) {
    const focused = document.activeElement;
    const ours = this.holds(focused);
    if (this.prompt.textContent !== prompt) fill(this.prompt, prompt);
    for (const name of ["hand", "note", "news", "tools", "powers", "choices", "hints"]) fill(this[name], parts[name]);
    this.choices.scrollTop = 0;
    if (!ours) return;
    const stays = focused.id.startsWith("card") && !this.choices.querySelector(".move");
    const candidates = [stays && `#${focused.id}`, ...focusOrder].filter(Boolean);
    const next = candidates.map((selector) => this.element.querySelector(selector)).find(Boolean);
    (next ?? this.prompt).focus({ preventScroll: true });
  }
}
