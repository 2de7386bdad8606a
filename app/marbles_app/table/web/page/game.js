// A game being played: sends what people choose, asks the agents to move, and shows what comes back.

import { patiently, report, request } from "./api.js";
import { Board } from "./board.js";
import { choicesFor } from "./choices.js";
import { Company } from "./company.js";
import { button, byId, fill, html, sleep } from "./dom.js";
import { speed } from "./speed.js";
import { TurnPanel } from "./turn.js";

const STALE = 409;

class Game {
  constructor(main, name, signal, opening) {
    Object.assign(this, { name, signal, plan: opening.board, file: opening.file });
    this.board = new Board(this.plan, signal);
    this.company = new Company(this.plan);
    this.panel = new TurnPanel(this.plan, this);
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
    addEventListener("keydown", (event) => this.key(event), { signal });
  }

  key(event) {
    if (event.key === "Escape") this.unpick();
    // The focus moves on by itself, so a key held down would play a card, or uncover the next hand.
    if (event.key === "Enter" && event.repeat) event.preventDefault();
  }

  /** Take a view from the server. What was picked lasts only while the game stands still. */
  adopt(view) {
    if (view.stamp !== this.view?.stamp)
      Object.assign(this, { card: view.laid, marble: null, note: null, hints: null });
    this.view = view;
    this.board.show(view);
    this.company.show(view);
    fill(
      this.notices,
      view.notices.map((notice) => html("p", {}, notice)),
    );
    this.show();
  }

  show() {
    const { view, plan } = this;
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
      // The second half of a double click belongs to the player before.
      const look = button(`Show ${mover}'s cards`, (event) => event.detail < 2 && this.send("look"), {
        class: "primary",
      });
      this.panel.showWaiting(view, `Pass the screen to ${mover}`, look);
    } else {
      const moves = view.moves.filter((move) => move.kind === "play" && move.card === this.card);
      const choices = choicesFor(moves, this.marble, {
        plan,
        view,
        pick: (...how) => this.pickMarble(...how),
        play: (move) => this.play(move),
      });
      this.board.offer(choices.spots);
      this.panel.showTurn(view, choices);
    }
  }

  async pickCard(card, slot) {
    if (this.busy) return;
    Object.assign(this, { slot, marble: null, note: null });
    this.board.trace();
    if (this.view.moves.some((move) => move.kind === "play" && move.card === card)) {
      this.card = card;
      return this.show();
    }
    this.card = this.view.laid;
    await this.send("lay", { card });
  }

  pickMarble(marble, note = null) {
    if (this.busy) return;
    Object.assign(this, { marble, note });
    this.show();
  }

  unpick() {
    if (this.busy) return;
    if (!this.marble) this.card = this.view.laid;
    this.pickMarble(null);
  }

  play(move) {
    return this.send("play", { action: move.action });
  }

  hint() {
    if (!this.busy) fill(this.panel.note, "Thinking…");
    return this.send("hint");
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
      this.board.offer([]);
      this.company.tell(answer);
      this.panel.showWaiting(
        answer.stepsLeft ? this.view : answer,
        `${this.view.seats[this.view.toMove].name} is playing`,
      );
      await this.board.animate(answer.played);
      this.signal.throwIfAborted();
    }
    if (answer.hints) this.hints = answer;
    this.note = answer.why;
    this.adopt(answer);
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
  const game = new Game(main, name, signal, opening);
  game.adopt(opening);
  await game.send();
}
