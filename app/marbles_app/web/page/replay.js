// Stepping through a record.

import { patiently } from "./api.js";
import { Board } from "./board.js";
import { Company } from "./company.js";
import { button, byId, fill, html, sleep } from "./dom.js";
import { offerRules } from "./help.js";
import { Review } from "./review.js";
import { speed } from "./speed.js";

class Replay {
  constructor(main, path, signal, opening) {
    Object.assign(this, { path, signal, turns: opening.turns, wanted: opening.turn, trip: 0 });
    this.board = new Board(opening.board, signal);
    this.company = new Company(opening.board);
    this.review = opening.over && new Review(path, opening, signal, (turn) => this.visit(turn));
    this.status = html("h2", { class: "prompt" });
    const oninput = () => this.jump(this.slider.valueAsNumber);
    this.slider = html("input", { type: "range", min: 0, max: this.turns, "aria-label": "Turn", oninput });
    this.player = button("Play", () => this.toggle(), { class: "primary" });
    const tools = [
      button("Start", () => this.jump(0)),
      button("Back", () => this.jump(this.wanted - 1)),
      this.player,
      button("Next", () => this.jump(this.wanted + 1)),
      button("End", () => this.jump(this.turns)),
    ];
    const hidden = !opening.over && html("small", {}, "This game is unfinished, so its hands are not shown.");
    const controls = html(
      "section",
      { class: "panel stepper" },
      this.status,
      this.slider,
      html("div", { class: "tools" }, tools),
      hidden,
    );
    const side = html(
      "div",
      { class: "side" },
      this.company.latest,
      controls,
      this.review?.element,
      this.company.panels[0],
      this.company.panels[1],
    );
    fill(main, html("div", { class: "table" }, this.board.element, side));
    addEventListener("keydown", (event) => this.key(event), { signal });
  }

  key(event) {
    const way = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if (way && !event.altKey && !event.target.closest("input, select, dialog")) this.jump(this.wanted + way);
  }

  show(frame) {
    this.shown = this.slider.value = frame.turn;
    this.board.show(frame);
    this.board.trace(frame.played);
    this.company.show(frame);
    fill(this.status, frame.status);
    if (this.review) this.review.mark(frame.turn);
  }

  /** Go to a turn. A later call overtakes an earlier one. */
  async go(turn) {
    const trip = ++this.trip;
    this.wanted = Math.max(0, Math.min(turn, this.turns));
    const frame = await patiently(this.signal, `${this.path}/turns/${this.wanted}`);
    if (trip === this.trip && frame.turn === this.shown + 1) {
      this.shown = NaN; // until the marbles have arrived, the board is no turn's
      this.company.tell(frame);
      await this.board.animate(frame.played);
    }
    if (trip === this.trip) this.show(frame);
  }

  jump(turn) {
    this.stop();
    return this.go(turn);
  }

  /** On a phone the review is far below the board. */
  visit(turn) {
    this.board.element.scrollIntoView({ block: "nearest" });
    return this.jump(turn);
  }

  stop() {
    this.run = null;
    fill(this.player, "Play");
  }

  async toggle() {
    if (this.run) return this.stop();
    const run = (this.run = {});
    fill(this.player, "Pause");
    if (this.wanted === this.turns) await this.go(0);
    while (this.run === run && this.wanted < this.turns) {
      await this.go(this.wanted + 1);
      await sleep(speed().pause);
    }
    if (this.run === run) this.stop();
  }
}

export async function showReplay(main, path, signal) {
  const opening = await patiently(signal, path);
  fill(byId("title"), opening.board.title);
  offerRules(opening.board);
  const replay = new Replay(main, path, signal, opening);
  replay.show(opening);
  if (replay.review) await replay.review.load();
}
