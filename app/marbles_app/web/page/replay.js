// Stepping through a record.

import { patiently, sleep } from "./api.js";
import { Company, news, sceneOf, told } from "./company.js";
import { Board } from "./drawing/board.js";
import { smallCards } from "./drawing/cards.js";
import { button, fill, html, select, update } from "./drawing/dom.js";
import { Review } from "./review.js";
import { RulesSheet } from "./rules.js";
import { Frame } from "./screen.js";

const PACES = [
  [2600, "Slow"],
  [1400, "Normal"],
  [450, "Fast"],
]; // milliseconds for each turn

class Replay {
  trip = 0;

  constructor(path, signal, opening, host) {
    Object.assign(this, { path, signal, plan: opening.board, turns: opening.turns, wanted: opening.turn });
    this.board = new Board(this.plan);
    this.company = new Company();
    this.review = opening.over && new Review(path, opening, signal, host, (...where) => this.visit(...where));
    const oninput = () => this.jump(this.slider.valueAsNumber);
    this.slider = html("input", { type: "range", min: 0, max: this.turns, "aria-label": "Turn", oninput });
    this.pace = select({ "aria-label": "Speed of moves" }, PACES, PACES[1][0]);
    this.player = button("Play", () => this.toggle(), { class: "primary" });
    const tools = [
      button("Start", () => this.jump(0)),
      button("Back", () => this.jump(this.wanted - 1)),
      this.player,
      button("Next", () => this.jump(this.wanted + 1)),
      button("End", () => this.jump(this.turns)),
    ];
    this.words = html("div", { class: "tray", role: "status", tabindex: 0 });
    const lines = [html("div", { class: "line" }, this.slider, this.pace), html("div", { class: "line" }, tools)];
    const rules = new RulesSheet().show(this.plan);
    this.frame = new Frame("replay", {
      controls: [
        rules.opener,
        path !== "replay" && html("a", { class: "button", href: host ? "#new" : "#game" }, host ? "Games" : "Table"),
      ],
      board: this.board.element,
      panel: html("section", { class: "panel stepper", "aria-label": "Turns" }, this.words, lines),
      rest: [this.review && this.review.element, this.company.panels],
      sheets: [rules],
    });
    addEventListener("keydown", (event) => this.key(event), { signal });
  }

  key(event) {
    const way = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if (way && !event.altKey && !event.target.closest("input, select, dialog")) this.jump(this.wanted + way);
  }

  /** With a `mistake` of the review, the frame is the one before it, and shows both it and the better move. */
  show(frame, mistake) {
    const time = frame.turn === this.shown + 1 && !mistake ? 0.8 * this.pace.value : 0;
    this.shown = this.slider.value = frame.turn;
    this.board.show(sceneOf(frame), frame.played, time);
    this.board.trace(mistake ? { past: mistake.playedMoves, better: mistake.bestMoves } : { past: frame.played });
    this.company.show(this.plan, frame);
    this.frame.say(this.plan.title.split(":")[0], frame.status, this.plan.places[frame.toMove]?.colour);
    const hidden = !frame.over && told("This game is unfinished, so its hands are not shown.");
    const lesson = mistake && [
      told(html("span", {}, html("b", {}, "Played "), mistake.played)),
      told(html("span", {}, html("b", {}, "Better, edged in white, was "), mistake.best)),
      told(smallCards(mistake.hand)),
    ];
    update(this.words, lesson ?? [news(this.plan, frame, Math.max(frame.turn - 1, 0)), hidden]);
    if (this.review) this.review.mark(frame.turn);
  }

  /** Go to a turn. A later call overtakes an earlier one. */
  async go(turn, mistake) {
    const trip = ++this.trip;
    this.wanted = Math.max(0, Math.min(turn, this.turns));
    const frame = await patiently(this.signal, `${this.path}/turns/${this.wanted}`);
    if (trip === this.trip) this.show(frame, mistake);
  }

  jump(turn, mistake) {
    this.stop();
    return this.go(turn, mistake);
  }

  /** On a phone the review is below the board. */
  visit(turn, mistake) {
    scrollTo(0, 0);
    return this.jump(turn, mistake);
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
      await sleep(this.pace.value);
    }
    if (this.run === run) this.stop();
  }
}

/** Only the `host` is offered another game. */
export async function showReplay(path, signal, host) {
  const opening = await patiently(signal, path);
  const replay = new Replay(path, signal, opening, host);
  replay.show(opening);
  if (replay.review) await replay.review.load();
}
