// The board: its marbles and how they travel, and the spots that can be clicked.

import { fill, html, svg } from "./dom.js";
import { byFinger } from "./presses.js";
import { speed } from "./speed.js";
import { disc, line, marble, shield, wood, writing } from "./wood.js";

const FINGER = 26; // pixels: a tap this near a spot counts, however small the holes are
const LEAP_STEPS = 4; // a flight across the board takes as long as this many holes

export class Board {
  /** `doubt` is called with the moves that a tap may have meant, if it is not clear which. */
  constructor(plan, signal, doubt) {
    Object.assign(this, { plan, doubt });
    this.marbles = [];
    this.spots = [];
    this.layers = Object.fromEntries(
      ["names", "halos", "trace", "guards", "marbles", "spots"].map((name) => [name, svg("g", { class: name })]),
    );
    const [xs, ys] = [0, 1].map((axis) => plan.outline.map((point) => point[axis]));
    const [left, top] = [Math.min(...xs) - 0.3, Math.min(...ys) - 0.3];
    this.box = [left, top, Math.max(...xs) + 0.3 - left, Math.max(...ys) + 0.45 - top];
    this.picture = svg(
      "svg",
      { viewBox: this.box.join(" "), role: "img", "aria-label": "The board", onclick: (event) => this.tap(event) },
      wood(plan),
      Object.values(this.layers),
    );
    this.element = html("div", { class: "board" }, this.picture);
    addEventListener("zoom", () => this.follow(this.interest ?? plan.places[0].baseMiddle), { signal });
  }

  /** Put every marble, name and the last card where `view` has them. */
  show(view) {
    const { plan } = this;
    this.marbles = view.marbles.flatMap((holes, colour) => {
      const base = [...plan.places[colour].base];
      return holes.map((hole) => {
        const body = svg("g", { transform: `scale(${plan.marbleRadius})` }, marble(plan.places[colour].colour));
        const piece = { colour, element: svg("g", { "data-colour": colour }, body) };
        this.put(piece, hole, plan.holes[hole] ?? base.shift());
        return piece;
      });
    });
    fill(
      this.layers.marbles,
      this.marbles.map((piece) => piece.element),
    );
    fill(
      this.layers.names,
      view.seats.map((seat, n) => this.name(seat.name, plan.places[n], n === view.toMove)),
      this.pile(view),
    );
    fill(
      this.layers.guards,
      view.guarded.map((hole) => shield(plan, hole)),
    );
    const where = (hole) => `${plan.names[hole]}${view.guarded.includes(hole) ? " (guarded)" : ""}`;
    const places = view.seats.map((seat, n) => `${seat.name}: ${view.marbles[n].map(where).join(", ")}.`);
    this.picture.setAttribute("aria-label", `The board. ${places.join(" ")}`);
  }

  name(text, place, moving) {
    const squeeze = text.length > 12 && { textLength: 140, lengthAdjust: "spacingAndGlyphs" };
    return [
      moving && disc(place.baseMiddle, this.plan.baseRadius + 0.14, { class: "moving" }),
      writing(
        place.label,
        this.plan.labelHeight,
        text,
        { class: moving ? "name moving" : "name", ...squeeze },
        place.labelDegrees,
      ),
    ];
  }

  pile(view) {
    const card = view.log.findLast((entry) => entry.cards.length)?.cards[0];
    if (!this.plan.pile || !card) return null;
    const sheet = (degrees) =>
      svg("rect", { x: -0.85, y: -1.2, width: 1.7, height: 2.4, rx: 0.18, transform: `rotate(${degrees})` });
    const transform = `translate(${this.plan.pile}) scale(${Math.max(1, (this.box[2] / 19) ** 1.15)})`;
    return svg(
      "g",
      { class: "pile", transform },
      sheet(-9),
      sheet(6),
      sheet(0),
      writing([0, 0], card.length > 2 ? 0.5 : 1.1, card),
    );
  }

  put(piece, hole, point) {
    Object.assign(piece, { hole, point });
    piece.element.dataset.at = this.plan.names[hole];
    piece.element.style.transform = `translate(${point[0]}px, ${point[1]}px)`;
  }

  find(colour, hole) {
    return this.marbles.findLast((piece) => piece.colour === colour && piece.hole === hole);
  }

  point(colour, hole) {
    return this.plan.holes[hole] ?? this.find(colour, hole)?.point ?? this.plan.places[colour].baseMiddle;
  }

  async travel(piece, route, stepsEach) {
    const taken = this.marbles.filter((other) => other !== piece).map((other) => other.point);
    const free = this.plan.places[piece.colour].base.find((point) => !taken.includes(point));
    const points = [piece.point, ...route.map((hole) => this.plan.holes[hole] ?? free)];
    this.put(piece, route.at(-1), points.at(-1));
    const duration = speed().step * Math.max(route.length * stepsEach, 2);
    if (!duration || document.hidden) return;
    this.layers.marbles.append(piece.element);
    const frames = points.map(([x, y]) => ({ transform: `translate(${x}px, ${y}px)`, easing: "ease-in-out" }));
    await piece.element.animate(frames, duration).finished;
  }

  /** Show moves one after another. Each marble that one displaces flies when the mover has arrived. */
  async animate(moves) {
    this.trace(moves);
    for (const move of moves.filter((move) => move.route)) {
      const mover = this.find(move.colour, move.origin);
      this.follow(this.plan.holes[move.route.at(-1)]);
      const others = move.displaced.map(([colour, from, to]) => [this.find(colour, from) ?? mover, to]);
      const flights = () => Promise.all(others.map(([piece, to]) => this.travel(piece, [to], LEAP_STEPS)));
      const arrival = this.travel(mover, move.route, move.steps ? 1 : LEAP_STEPS);
      await (move.swap ? Promise.all([arrival, flights()]) : arrival.then(flights));
    }
  }

  /** Draw the way that some moves take. */
  trace(moves = []) {
    const ways = moves
      .filter((move) => move.route)
      .map((move) => [move.origin, ...move.route].map((hole) => this.point(move.colour, hole)));
    fill(
      this.layers.trace,
      ways.map((way) => [line(way), disc(way.at(-1), this.plan.marbleRadius + 0.1)]),
    );
  }

  /** `spots` is a list of {colour, hole, kind, text, choose}, and one that plays has `moves` too. */
  offer(spots) {
    this.spots = spots.map((spot) => ({ ...spot, point: this.point(spot.colour, spot.hole) }));
    fill(
      this.layers.spots,
      this.spots.map((spot) => this.ring(spot)),
    );
    // A halo grows with the board, so that it is as easy to find on a ring for eight as on the cross.
    fill(
      this.layers.halos,
      this.spots.map(({ point, kind }) => disc(point, Math.max(0.66, this.box[2] / 32), { class: kind })),
    );
    if (spots.length) this.follow((this.spots.find((spot) => spot.kind === "picked") ?? this.spots[0]).point);
  }

  ring({ point, kind, hole, text }) {
    const empty = !this.marbles.some((piece) => piece.hole === hole);
    const radius = this.plan.marbleRadius + (empty ? -0.06 : 0.06);
    return svg(
      "g",
      { class: `spot ${kind}${empty ? " empty" : ""}`, "data-hole": this.plan.names[hole] },
      disc(point, radius, { class: "under" }),
      empty ? text && writing(point, radius * 1.4, text) : disc(point, radius, { class: "over" }),
    );
  }

  tap(event) {
    const matrix = this.picture.getScreenCTM();
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(matrix.inverse());
    const distance = ({ point }) => Math.hypot(point[0] - x, point[1] - y);
    // Any marble in a base stands for the one that is ringed.
    const reach = (spot) => (spot.hole === this.plan.base ? 2 * this.plan.baseRadius : 0.6);
    const slack = byFinger() ? FINGER / matrix.a : 0;
    const near = this.spots.filter((spot) => distance(spot) <= Math.max(reach(spot), slack));
    const [nearest, ...others] = near.sort((a, b) => distance(a) - distance(b));
    // Picking the wrong marble does no harm, but a move is final, so a finger that may have missed is asked.
    const rivals = others.filter((spot) => distance(spot) <= slack && spot.kind !== "picked");
    if (nearest?.moves && rivals.length) this.doubt([nearest, ...rivals].flatMap((spot) => spot.moves ?? []));
    else nearest?.choose();
  }

  /** While zoomed in, keep a point in view. */
  follow(point) {
    this.interest = point;
    if (!document.body.classList.contains("zoomed")) return;
    const { x, y } = new DOMPoint(...point).matrixTransform(this.picture.getScreenCTM());
    const frame = this.element.getBoundingClientRect();
    const [left, top] = [x - frame.x - frame.width / 2, y - frame.y - frame.height / 2];
    this.element.scrollBy({ left, top, behavior: speed().step ? "smooth" : "instant" });
  }
}
