// One decision of the person at the screen: what they have picked so far, and what Confirm would do.

import { told } from "./company.js";
import { handOf } from "./drawing/cards.js";
import { chip, choicesFor, widened } from "./drawing/choices.js";
import { button, capital, ownPress } from "./drawing/dom.js";
import { hintChips } from "./hints.js";

const NOTHING = { card: null, slot: null, picked: null, hint: null, hinting: false, note: null };

const playing = (move) => ({ label: move.label, moves: [move], commands: [["play", { action: move.action }]] });

export class Decision {
  /** It lasts while `game` has the same viewer with the same stamp. */
  constructor(game) {
    Object.assign(this, NOTHING, { game, advice: null });
  }

  get view() {
    return this.game.view;
  }

  /** Pick anew: whatever is not given is put back. */
  pick(given = {}) {
    Object.assign(this, NOTHING, given);
    this.game.show();
  }

  narrow(picked) {
    this.pick({ card: this.card, slot: this.slot, picked });
  }

  putBack() {
    const wider = this.picked && widened(this.picked);
    if (wider) this.narrow(wider);
    else this.pick();
  }

  tell(note) {
    this.note = note;
    this.game.show();
  }

  playsOf(card) {
    return this.view.moves.filter((move) => move.card === card && move.kind === "play");
  }

  isDull(card) {
    const { laid, strict, giving } = this.view;
    return laid ? card !== laid : !strict && !giving && !this.playsOf(card).length;
  }

  /** Laying a card that cannot be played changes nothing, and gets the reason. */
  async pickCard(card, slot) {
    this.pick({ card, slot, picked: {} });
    if (!this.isDull(card)) return;
    const why = await this.game.ask("lay", { card }).then(
      ({ why }) => why,
      ({ message }) => message,
    );
    if (this.card === card) this.tell(why);
  }

  /** Play may go on while the adviser thinks. Its answer is shown only if nothing has been picked meanwhile. */
  async askForHint() {
    this.pick({ hinting: true });
    if (this.advice || this.asking) return;
    this.asking = true;
    try {
      this.advice = await this.game.ask("hint");
    } catch (error) {
      Object.assign(this, { hinting: false, note: error.message });
    }
    this.asking = false;
    this.game.show();
  }

  /** What can be confirmed besides a move on the board, each as {label, moves, commands}. */
  others(card) {
    const { moves, strict, laid, giving } = this.view;
    const fits = (move) => move.kind === "fold" || (move.kind !== "play" && move.card === card);
    const lay = strict && card && !laid && !giving && { label: `lay the ${card}`, commands: [["lay", { card }]] };
    return [lay, ...moves.filter(fits).map(playing)].filter(Boolean);
  }

  followed({ text, moves }) {
    const lay =
      this.view.strict && !this.view.laid && moves[0].kind === "play" ? [["lay", { card: moves[0].card }]] : [];
    return {
      label: moves[0].route ? `play ${text}` : text,
      moves,
      commands: [...lay, ...moves.flatMap((move) => playing(move).commands)],
    };
  }

  /** What is on offer: the board's `spots`, the `chips`, what the prompt `asks` for, and what is `ready` to confirm. */
  offers(plan) {
    const { view, picked, hint } = this;
    if (this.hinting) {
      const choose = (hint) => this.pick({ hinting: true, hint });
      const chips = this.advice ? hintChips(plan, this.advice, hint, choose) : [told("Thinking…")];
      return {
        spots: [],
        chips,
        asks: this.advice?.draw ? "Draw" : "Pick a hint or a card",
        ready: hint && this.followed(hint),
      };
    }
    const card = view.laid ?? this.card;
    const plays = this.playsOf(card);
    const others = this.others(card);
    const sole = this.card && !plays.length && others.length === 1 && others[0];
    const other = others.find(({ label }) => label === picked?.other) ?? sole;
    const otherChips = others.map((one) =>
      chip(`other:${one.label}`, capital(one.label), () => this.narrow({ other: one.label }), null, one === other),
    );
    if (!plays.length) return { spots: [], chips: otherChips, asks: this.cardWanted(), ready: other };
    const narrow = (picked) => this.pick({ card, slot: this.slot, picked });
    const { spots, chips, asks, move } = choicesFor(plan, plays, !other && this.card === card ? picked : null, narrow);
    const left = view.stepsLeft ? `${view.stepsLeft} of the 7 left: pick` : "Pick";
    return { spots, chips: [chips, otherChips], asks: `${left} ${asks}`, ready: other || (move && playing(move)) };
  }

  cardWanted() {
    const { view } = this;
    if (view.giving) return `Pick a card for ${view.seats[view.giveTo].name}`;
    const stuck = !view.strict && view.moves.every((move) => move.kind !== "play");
    if (!stuck) return "Pick a card";
    return view.moves[0].kind === "fold" ? "No card can be played: fold" : "No move: pick a card to discard";
  }

  hand(plan) {
    const { view } = this;
    const cards = [...(view.stepsLeft ? [view.laid] : []), ...view.seats[view.viewer].hand];
    const card = view.laid ?? this.hint?.moves[0].card ?? this.card;
    const raised = cards[this.slot] === card && !view.stepsLeft ? this.slot : cards.indexOf(card);
    const dull = (slot) => (view.laid ? slot !== raised : this.isDull(cards[slot]));
    const choose = (card, slot) => this.pickCard(card, slot);
    // Draw looks the same before and after, since remembering it is part of the game.
    const draw =
      view.drawsByHand &&
      button(
        "Draw",
        ownPress(() => this.game.send([["draw"]])),
        { id: "draw", class: "draw" },
      );
    return [draw, handOf(plan, cards, { raised, dull, choose, ...(draw && { roomy: false }) })];
  }
}
