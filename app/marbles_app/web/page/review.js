// One player's chance of winning over a finished game, and the moves that cost most.

import { patiently } from "./api.js";
import { button, fill, html, percent, svg } from "./drawing/dom.js";
import { go } from "./screen.js";

const [LEFT, TOP, WIDTH, HEIGHT] = [38, 12, 330, 120];

export class Review {
  constructor(path, opening, signal, host, goTo) {
    Object.assign(this, { path, signal, host, goTo, turns: opening.turns });
    const options = opening.seats.map(({ name }, seat) =>
      html("option", { value: seat, selected: seat === opening.seat }, name),
    );
    this.who = html("select", { "aria-label": "Whose turns to review", onchange: () => this.load() }, options);
    this.chart = svg("svg", {
      class: "chart",
      viewBox: "0 0 380 156",
      role: "img",
      onclick: (event) => this.seek(event),
    });
    this.cursor = svg("line", { class: "cursor", y1: TOP, y2: TOP + HEIGHT });
    this.about = html("small", { role: "status" });
    this.costliest = html("div", { class: "mistakes" });
    this.next = html("p", { class: "next" });
    const head = html("div", { class: "head" }, html("h2", {}, "Chance of winning"), this.who);
    this.element = html("section", { class: "panel review" }, head, this.chart, this.about, this.costliest, this.next);
  }

  x(turn) {
    return LEFT + (WIDTH * turn) / Math.max(this.turns, 1);
  }

  /** The server judges a few turns for each request, so the line grows as it works. */
  async load() {
    const seat = this.who.value;
    this.show({ chances: [], costliest: [], total: null });
    for (let done = false; !done;) {
      const review = await patiently(this.signal, `${this.path}/review`, { seat });
      if (seat !== this.who.value) return;
      done = this.show(review);
    }
  }

  show({ chances, costliest, total, adviser, forgottenDraws, next }) {
    const done = chances.length === total;
    this.plot(chances, done ? costliest : []);
    fill(
      this.about,
      done
        ? `As ${adviser} sees it after each of this player's turns, knowing only what the player knew.`
        : `Judging… ${chances.length} of ${total ?? "the"} turns`,
    );
    const heading = html("h3", {}, costliest.length ? "Costliest moves" : "No move was a clear mistake");
    const mistakes = html("ol", {}, costliest.map(this.mistake, this));
    fill(this.costliest, done && [heading, mistakes, this.forgotten(forgottenDraws)]);
    const again = this.host && next?.again && button("Set it up", () => go("new", next.again), { class: "primary" });
    fill(this.next, next && [html("span", {}, next.text), again]);
    return done;
  }

  mistake(mistake, n) {
    const { turn, cost, played, best, reason } = mistake;
    const lines = [`Played ${played}`, `Better was ${best}`].map((line) => html("small", {}, line));
    const words = html("span", {}, `${n + 1}. Turn ${turn} ${reason}.`, lines);
    const label = [html("b", {}, `−${percent(cost)}`), words];
    const visit = button(label, () => this.goTo(turn - 1, mistake), { class: "quiet" });
    return html("li", {}, visit);
  }

  forgotten(turns) {
    if (!turns.length) return null;
    const when = `${turns.length > 1 ? "turns" : "turn"} ${turns.join(", ")}`;
    return html("p", { class: "note" }, `Forgot to draw on ${when}. Each time costs a card for the rest of the game.`);
  }

  plot(chances, costliest) {
    const y = (chance) => TOP + HEIGHT * (1 - chance);
    const rule = (chance) => [
      svg("line", { x1: LEFT, x2: LEFT + WIDTH, y1: y(chance), y2: y(chance) }),
      svg("text", { x: LEFT - 5, y: y(chance) + 4, "text-anchor": "end" }, percent(chance)),
    ];
    const dot = ({ turn, chance }, n) =>
      svg(
        "g",
        { class: "costly", transform: `translate(${this.x(turn)} ${y(chance)})` },
        svg("circle", { r: 8 }),
        svg("text", { y: 4 }, n + 1),
      );
    fill(
      this.chart,
      [0, 0.5, 1].map(rule),
      svg("text", { x: LEFT, y: 150 }, "start"),
      svg("text", { x: LEFT + WIDTH, y: 150, "text-anchor": "end" }, `turn ${this.turns}`),
      this.cursor,
      svg("polyline", { points: chances.map(([turn, chance]) => [this.x(turn), y(chance)]).join(" ") }),
      costliest.map(dot).reverse(),
    );
    const ends = chances.length ? `, from ${percent(chances[0][1])} to ${percent(chances.at(-1)[1])}` : "";
    this.chart.setAttribute("aria-label", `The chance of winning by turn${ends}`);
  }

  mark(turn) {
    for (const end of ["x1", "x2"]) this.cursor.setAttribute(end, this.x(turn));
  }

  seek(event) {
    const { x } = new DOMPoint(event.clientX, event.clientY).matrixTransform(this.chart.getScreenCTM().inverse());
    this.goTo(Math.round(((x - LEFT) / WIDTH) * this.turns));
  }
}
