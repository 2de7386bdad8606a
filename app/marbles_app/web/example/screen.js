// Shows the worker's states, and lets you pick a turn. It knows no rule.

import { Board, holeNumber } from "./drawing/board.js";
import { handOf } from "./drawing/cards.js";
import { chip, choicesFor } from "./drawing/choices.js";
import { button, byId, capital, fill, html, listed, update } from "./drawing/dom.js";
import { TurnPanel } from "./drawing/turn.js";
import { badge } from "./drawing/wood.js";
import { inWords, nextParts, partsOf } from "./parts.js";

export class Screen {
  turns = []; // those that you may play now
  news = []; // the events since your last turn, the latest first
  choice = {}; // what you have picked: {card, slot, taken, picked, passes, restart}

  /** `play` is called with the turn that you confirm, and `restart` for a new game. */
  constructor({ plan, levels, you }, level, { play, restart }) {
    Object.assign(this, { plan, you, play, restart });
    this.names = plan.places.map(({ colour }, seat) => (seat === you ? "You" : colour.name));
    this.board = new Board(plan);
    this.panel = new TurnPanel(() => this.pick({}));
    const options = levels.map((name, n) => html("option", { value: n + 1 }, `${n + 1}. ${name}`));
    const section = ({ heading, text }) => [html("h3", {}, heading), [text].flat().map((line) => html("p", {}, line))];
    fill(byId("level"), options).value = level;
    fill(byId("rules"), html("h2", {}, plan.title), plan.rulebook.map(section));
    byId("stage").append(this.board.element, this.panel.element);
  }

  get level() {
    return Number(byId("level").value);
  }

  /** The marbles travel for at most `time` milliseconds. */
  adopt(state, time) {
    const { plan, names } = this;
    const { event, position, turns, toMove } = state;
    const earlier = event?.seat === this.you ? [] : this.news;
    Object.assign(this, { state, turns, news: event ? [event, ...earlier] : [] });
    const marbles = position.marbles.map((holes, seat) => holes.map((hole) => holeNumber(plan, seat, hole)));
    const scene = { marbles, names, waiting: [toMove], card: event?.face_up[0] };
    this.board.show(scene, event && partsOf(plan, event), time);
    this.show();
  }

  pick(choice) {
    this.choice = choice;
    this.show();
  }

  /** Something to confirm, after which nothing can be picked until the next state. */
  final(label, act) {
    const run = () => {
      this.turns = [];
      this.pick({});
      act();
    };
    return { label, run };
  }

  /** For the card that is picked: the board's spots, the chips, the parts to trace, and what to confirm. */
  offers() {
    const { choice } = this;
    const { card, taken = [], picked } = choice;
    if (choice.restart) return { confirm: this.final("begin a new game", this.restart) };
    const turns = this.turns.filter((turn) => card && (turn.card === card || turn.kind === "fold"));
    const plays = turns.filter((turn) => turn.kind === "play");
    const pass = turns.find((turn) => turn.kind !== "play");
    const passing = pass && this.final(`${pass.kind} ${pass.card ?? "your hand"}`, () => this.play(pass));
    if (!plays.length || choice.passes) return { confirm: passing };
    const narrow = (picked) => this.pick({ ...choice, picked });
    const { spots, chips, asks, move } = choicesFor(this.plan, nextParts(this.plan, plays, taken), picked, narrow);
    if (pass) chips.push(chip("other", capital(passing.label), () => this.pick({ ...choice, passes: true })));
    if (!move) return { spots, chips, asks, parts: taken };
    const goOn = { label: move.label, run: () => this.pick({ ...choice, taken: move.parts, picked: null }) };
    const confirm = move.turn ? this.final(move.label, () => this.play(move.turn)) : goOn;
    return { spots, chips, asks, parts: move.parts, confirm };
  }

  heading(asks = "a card") {
    const { plan, names } = this;
    const { toMove, winner } = this.state;
    const passes = this.turns.length > 0 && !this.turns.some(({ kind }) => kind === "play");
    if (toMove === this.you) return ["Your turn", passes ? `Pick a card, to ${this.turns[0].kind}` : `Pick ${asks}`];
    if (toMove !== null) return [`${names[toMove]}'s turn`, plan.title];
    const winners = names.filter((_, seat) => (plan.places[seat].team ?? seat) === winner);
    return ["The game is over", winner === null ? "Nobody has won" : `${listed(winners)} won`];
  }

  told(event) {
    const { seat, kind, card, face_up: shown, received } = event;
    const parts = partsOf(this.plan, event);
    const words = kind === "play" ? `${card}, ${inWords(this.plan, parts)}` : `${kind} ${shown.join(" ") || "a card"}`;
    const hitsYou = seat !== this.you && parts.some(({ displaced }) => displaced.some(([hit]) => hit === this.you));
    const text = `${this.names[seat]}: ${words}.${received ? ` You got the ${received}.` : ""}`;
    return html("p", { class: hitsYou ? "told alarm" : "told" }, badge(this.plan.places[seat].colour), text);
  }

  show() {
    const { plan, turns, news } = this;
    const { spots = [], chips, asks, parts, confirm } = this.offers();
    const [title, detail] = this.heading(asks);
    update(
      byId("prompt"),
      html("span", {}, html("span", {}, title), " ", html("small", {}, confirm ? "Confirm, or pick again" : detail)),
    );
    byId("prompt").parentElement.classList.toggle("yours", turns.length > 0);
    this.board.offer(spots);
    this.board.trace(parts ? { chosen: parts } : { past: news.flatMap((event) => partsOf(plan, event)) });
    const cards = this.state.position.hands[this.you];
    const dull = (slot) =>
      turns.length > 0 && !turns.some(({ card, kind }) => card === cards[slot] && kind !== "discard");
    const choose = turns.length > 0 && ((card, slot) => this.pick({ card, slot, picked: {} }));
    this.panel.show({
      hand: handOf(plan, cards, { raised: this.choice.slot, dull, choose }),
      tray: chips ?? news.map((event) => this.told(event)),
      tools: button("New game", () => this.pick({ restart: true })),
      confirm,
    });
  }
}
