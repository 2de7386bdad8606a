// A game being played: sends what people choose, asks the agents to move, and shows what comes back.

import { patiently, report, request } from "./api.js";
import { Board } from "./board.js";
import { choicesFor } from "./choices.js";
import { Company } from "./company.js";
import { button, byId, fill, html, sleep } from "./dom.js";
import { offerRules } from "./help.js";
import { speed } from "./speed.js";
import { TurnPanel } from "./turn.js";

const STALE = 409;
const NOTHING_PICKED = { power: null, marble: null, shortlist: null, note: null };

class Game {
  constructor(main, name, signal, opening) {
    Object.assign(this, { name, signal, plan: opening.board, file: opening.file });
    this.board = new Board(this.plan, signal, (moves) => this.ask(moves, "That tap was close to more than one hole."));
    this.company = new Company(this.plan);
    this.panel = new TurnPanel(this.plan, this, signal);
    this.notices = html("div", { class: "notices" });
    const side = html(
      "div",
      { class: "side" },
      this.company.latest,
      this.panel.element,
      this.notices,
      this.company.panels,
    );
    this.element = html("div", { class: "table" }, this.board.element, side);
    fill(main, this.element);
    addEventListener("keydown", ({ key }) => key === "Escape" && !byId("help").open && this.unpick(), { signal });
  }

  /** Take a view from the server. What was picked lasts only while the game stands still. */
  adopt(view, note = null) {
    if (view.stamp !== this.view?.stamp || view.viewer !== view.toMove) {
      Object.assign(this, NOTHING_PICKED, { card: view.laid, hints: null });
    }
    Object.assign(this, { view, note });
    this.board.show(view);
    this.company.show(view);
    this.showNotices(view);
    this.show();
  }

  showNotices({ notices }) {
    fill(
      this.notices,
      notices.map((notice) => html("p", {}, notice)),
    );
  }

  show() {
    const { view } = this;
    const mover = view.seats[view.toMove]?.name;
    this.board.offer([]);
    if (view.toMove === null) {
      const review = html("a", { class: "button primary", href: `#review/${this.name}` }, "Review the game");
      this.panel.showWaiting(
        { ...view, viewer: null },
        view.status,
        review,
        html("small", {}, `Saved in ${this.file}`),
      );
    } else if (view.agentToMove) {
      this.panel.showWaiting(
        view,
        `${mover} is playing`,
        this.stuck && button("Try again", () => this.send("advance"), { class: "primary" }),
      );
    } else if (view.viewer !== view.toMove) {
      const look = button(`Show ${mover}'s cards`, () => this.send("look"), { class: "primary uncover" });
      this.panel.showWaiting(view, `Pass the screen to ${mover}`, look);
    } else {
      const choices = choicesFor(this);
      this.board.offer(choices.spots);
      this.panel.showTurn(view, choices);
    }
  }

  /** The ways to play a card, or to give it. */
  movesOf(card) {
    return this.view.moves.filter((move) => move.card === card && (move.kind === "play" || move.kind === "give"));
  }

  async pickCard(card, slot) {
    if (this.busy) return;
    if (this.movesOf(card).length) return this.pick({ card, slot });
    Object.assign(this, NOTHING_PICKED, { card: this.view.laid, slot });
    this.board.trace();
    await this.send("lay", { card });
  }

  /** Pick anew: whatever `picked` leaves out is put back, but for the card. */
  pick(picked) {
    if (this.busy) return;
    Object.assign(this, NOTHING_PICKED, picked);
    this.show();
    this.traceShortlist();
  }

  /** Put back the last thing that was picked. */
  unpick() {
    const { power, marble, shortlist } = this;
    if (shortlist) this.pick({ power, marble });
    else if (marble) this.pick({ power });
    else this.pick(power ? {} : { card: this.view.laid });
  }

  /** Narrow the choice to some moves, and play none until it is picked from the list. */
  ask(shortlist, why) {
    this.pick({ power: this.power, marble: this.marble, shortlist, note: `${why} Pick your move from the list.` });
    this.panel.choices.scrollIntoView({ block: "nearest" });
  }

  traceShortlist() {
    this.board.trace(this.shortlist ?? []);
  }

  /** In strict mode a card's moves are not on offer until it is laid, so there a hint is only traced. */
  pickHint(moves) {
    const shortlist = this.view.moves.filter((move) => move.action === moves[0].action && move.kind !== "discard");
    if (shortlist[0]?.card) this.pick({ card: shortlist[0].card, shortlist });
    this.board.trace(moves);
  }

  play(move) {
    return this.send("play", { action: move.action });
  }

  /** Play may go on while the adviser thinks, and then its answer is dropped. */
  async hint() {
    if (this.busy || this.hints) return;
    const asking = (this.hints = { card: this.card });
    this.panel.showHints();
    const answer = await request(`games/${this.name}/hint`, { stamp: this.view.stamp }).catch((error) => ({ error }));
    if (this.hints !== asking || this.signal.aborted) return;
    this.hints = answer.error ? null : answer;
    this.panel.showHints();
    if (answer.error) return this.recover("hint", answer.error);
    this.showNotices(answer);
    // Not under the hand of somebody who has gone on to a move.
    if (this.card === asking.card) this.panel.hints.scrollIntoView({ block: "nearest" });
  }

  /** One request, then the agents' turns until a person is wanted. Clicks are ignored meanwhile. */
  async send(act, details) {
    if (this.busy) return;
    this.busy = true;
    this.element.setAttribute("aria-busy", true);
    this.stuck = false;
    try {
      if (act) await this.exchange(act, details);
      while (this.view.agentToMove && !this.stuck) {
        await sleep(speed().pause);
        await this.exchange("advance");
      }
    } finally {
      this.busy = false;
      this.element.removeAttribute("aria-busy");
    }
  }

  async exchange(act, details) {
    this.signal.throwIfAborted();
    let answer;
    try {
      answer = await request(`games/${this.name}/${act}`, { stamp: this.view.stamp, ...details });
    } catch (error) {
      return this.recover(act, error);
    }
    this.signal.throwIfAborted();
    report();
    if (act === "take-back") this.board.trace();
    if (answer.played) {
      this.hints = null;
      this.board.offer([]);
      this.company.tell(answer);
      this.panel.showWaiting(
        answer.stepsLeft ? this.view : answer,
        `${this.view.seats[this.view.toMove].name} is playing`,
      );
      await this.board.animate(answer.played);
      this.signal.throwIfAborted();
    }
    this.adopt(answer, answer.why);
  }

  async recover(act, error) {
    if (error.status === 0 || error.status === STALE) {
      this.adopt(await patiently(this.signal, `games/${this.name}`));
      if (act === "advance") return;
      this.note = "The table is up to date again. Check the board, then go on.";
    } else if (error.status === 400 && act !== "advance") {
      this.note = error.message;
    } else {
      Object.assign(this, { stuck: true, note: null });
      report(error);
    }
    this.show();
  }
}

export async function showGame(main, name, signal) {
  const opening = await patiently(signal, `games/${name}`);
  fill(byId("title"), opening.board.title, opening.strict && ", strict");
  offerRules(opening.board);
  const game = new Game(main, name, signal, opening);
  game.adopt(opening);
  await game.send();
}
