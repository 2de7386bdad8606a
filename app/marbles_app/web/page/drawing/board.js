// The board: its marbles and how they travel, and the spots that can be picked.
//
// A move is {colour, origin, route, steps, swap, displaced}. `route` has the holes that the marble touches, and
// `displaced` has [colour, from, to] for each marble that it knocks, bumps or swaps.

import { button, fill, html, svg, update } from "./dom.js";
import { disc, line, marble, piece, shield, wood, writing } from "./wood.js";

const FINGER = 26; // pixels: a tap this near a spot counts, however small the holes are
const STEP = 130; // milliseconds from one hole to the next, unless there is less time
const LEAP = 4; // a flight across the board takes as long as this many steps
const LAYERS = ["names", "halos", "trace", "guards", "marbles", "spots"];

const moved = ([x, y]) => `translate(${x}px, ${y}px)`;

export class Board {
  pieces = [];
  spots = [];

  /** `plan` says where everything lies. */
  constructor(plan) {
    this.plan = plan;
    this.layers = Object.fromEntries(LAYERS.map((name) => [name, svg("g", { class: name })]));
    const [xs, ys] = [0, 1].map((axis) => plan.outline.map((point) => point[axis]));
    const [left, top] = [Math.min(...xs) - 0.3, Math.min(...ys) - 0.3];
    this.box = [left, top, Math.max(...xs) + 0.3 - left, Math.max(...ys) + 0.45 - top];
    const about = { viewBox: this.box.join(" "), role: "img", onclick: (event) => this.tap(event) };
    this.picture = svg("svg", about, wood(plan), Object.values(this.layers));
    // A large board is seen from further away, so its halos and lines grow.
    this.halo = Math.max(0.66, this.box[2] / 32);
    this.picture.style.setProperty("--far", Math.max(1, this.box[2] / 20));
    this.window = html("div", { class: "window" }, this.picture);
    const lens = svg("path", { d: "M14 14l6 6M6 9h6M9 6v6M9 2a7 7 0 1 0 0 14a7 7 0 1 0 0-14" });
    const icon = svg("svg", { viewBox: "0 0 22 22", "aria-hidden": "true" }, lens);
    this.zoomer = button(icon, () => this.zoom(), { class: "zoom", "aria-label": "Zoom", "aria-pressed": "false" });
    this.element = html("div", { class: "board" }, this.window, this.zoomer);
  }

  /** The marbles get there by `moves`, within `time` milliseconds. `waiting` seats are ringed, and `card` is on the pile. */
  show({ marbles, names, guarded = [], waiting = [], card }, moves = [], time = 0) {
    const { plan, layers } = this;
    if (time && !matchMedia("(prefers-reduced-motion: reduce)").matches) this.animate(moves, time);
    const holesOf = (colour) => this.pieces.filter((one) => one.colour === colour).map((one) => one.hole);
    if (marbles.some((holes, colour) => `${holes.toSorted()}` !== `${holesOf(colour).sort()}`)) this.setOut(marbles);
    const labels = names.map((name, seat) => this.name(name, plan.places[seat], waiting.includes(seat)));
    update(layers.names, labels, this.pile(card));
    const shields = guarded.map((hole) => shield(plan, hole));
    update(layers.guards, shields);
    const where = (hole) => `${plan.names[hole]}${guarded.includes(hole) ? " (guarded)" : ""}`;
    const places = names.map((name, seat) => `${name}: ${marbles[seat].map(where).join(", ")}.`);
    this.picture.setAttribute("aria-label", `The board. ${places.join(" ")}`);
  }

  setOut(marbles) {
    const { plan } = this;
    this.pieces = marbles.flatMap((holes, colour) => {
      const base = [...plan.places[colour].base];
      return holes.map((hole) => {
        const one = { colour, element: svg("g", { "data-colour": colour }, piece(plan, colour)) };
        return this.put(one, hole, plan.holes[hole] ?? base.shift());
      });
    });
    const elements = this.pieces.map((one) => one.element);
    fill(this.layers.marbles, elements);
  }

  name(text, place, waiting) {
    const squeeze = text.length > 12 && { textLength: 140, lengthAdjust: "spacingAndGlyphs" };
    const look = { class: waiting ? "name moving" : "name", ...squeeze };
    return [
      waiting && disc(place.baseMiddle, this.plan.baseRadius + 0.14, { class: "moving" }),
      writing(place.label, this.plan.labelHeight, text, look, place.labelDegrees),
    ];
  }

  pile(card) {
    if (!this.plan.pile || !card) return null;
    const sheet = (degrees) =>
      svg("rect", { x: -0.85, y: -1.2, width: 1.7, height: 2.4, rx: 0.18, transform: `rotate(${degrees})` });
    const transform = `translate(${this.plan.pile}) scale(${Math.max(1, (this.box[2] / 19) ** 1.15)})`;
    const face = writing([0, 0], card.length > 2 ? 0.5 : 1.1, card);
    return svg("g", { class: "pile", transform }, [-9, 6, 0].map(sheet), face);
  }

  put(one, hole, point) {
    one.element.dataset.at = this.plan.names[hole];
    one.element.style.transform = moved(point);
    return Object.assign(one, { hole, point });
  }

  find(colour, hole) {
    return this.pieces.findLast((one) => one.colour === colour && one.hole === hole);
  }

  point(colour, hole) {
    return this.plan.holes[hole] ?? this.plan.places[colour].baseMiddle;
  }

  /** The marbles are put in their places at once, and only seen to travel, so nothing ever waits for them. */
  animate(moves, time) {
    const stops = new Map(); // for each marble, [step, point] wherever it is seen
    const travel = (one, route, from, steps) => {
      const taken = this.pieces.filter((other) => other !== one).map((other) => other.point);
      const free = this.plan.places[one.colour].base.find((point) => !taken.includes(point));
      const way = [one.point, ...route.map((hole) => this.plan.holes[hole] ?? free)];
      const timed = way.map((point, n) => [from + (steps * n) / route.length, point]);
      stops.set(one, [...(stops.get(one) ?? [[0, one.point]]), ...timed]);
      this.put(one, route.at(-1), way.at(-1));
      return from + steps;
    };
    let clock = 0;
    for (const move of moves.filter((move) => move.route)) {
      const mover = this.find(move.colour, move.origin);
      if (!mover) break;
      const others = move.displaced.map(([colour, from, to]) => [this.find(colour, from) ?? mover, to]);
      const arrival = travel(mover, move.route, clock, move.steps ? Math.max(move.route.length, 2) : LEAP);
      clock = Math.max(arrival, ...others.map(([one, to]) => travel(one, [to], move.swap ? clock : arrival, LEAP)));
      this.follow(mover.point);
    }
    for (const [one, way] of stops) {
      const frames = way.map(([step, point]) => ({ offset: Math.min(step / clock, 1), transform: moved(point) }));
      this.layers.marbles.append(one.element);
      one.element.animate(frames, Math.min(time, clock * STEP));
    }
  }

  /** Draw the ways of some moves, in place of the last ones. Each of `sets` is {kind: moves}, and the kind is a class. */
  trace(sets = {}) {
    const { plan } = this;
    const way = (kind, { colour, origin, route, displaced }) => {
      const points = [origin, ...route].map((hole) => this.point(colour, hole));
      const paint = plan.places[colour].colour;
      const ghost = { class: "ghost", transform: `translate(${points.at(-1)}) scale(${plan.marbleRadius})` };
      return svg(
        "g",
        { class: kind },
        line(points, { class: "under" }),
        line(points, { class: "over", stroke: paint.fill }),
        disc(points[0], 0.2, { fill: paint.fill }),
        displaced.map(([hit, from, to]) => line([this.point(hit, from), this.point(hit, to)], { class: "flight" })),
        kind !== "past" && [disc(points.at(-1), this.halo, { class: "goal" }), svg("g", ghost, marble(paint))],
      );
    };
    const ways = Object.entries(sets).map(([kind, moves]) => moves.map((move) => move.route && way(kind, move)));
    fill(this.layers.trace, ways);
  }

  /** `spots` is a list of {colour, hole, kind, text, choose}. */
  offer(spots) {
    this.spots = spots.map((spot) => ({ ...spot, point: this.point(spot.colour, spot.hole) }));
    const seen = this.spots.filter((spot) => spot.kind);
    const halos = seen
      .filter(({ hole }) => hole !== this.plan.base)
      .map(({ point, kind }) => disc(point, this.halo, { class: kind }));
    const rings = seen.map((spot) => this.ring(spot));
    update(this.layers.halos, halos);
    update(this.layers.spots, rings);
    const first = ["chosen", "picked"].map((kind) => seen.find((spot) => spot.kind === kind)).find(Boolean) ?? seen[0];
    if (first) this.follow(first.point);
  }

  ring({ point, kind, hole, text }) {
    const inBase = hole === this.plan.base;
    const empty = !this.pieces.some((one) => one.hole === hole);
    const radius = inBase ? this.plan.baseRadius : this.plan.marbleRadius + (empty ? -0.06 : 0.08);
    const hits = !empty && (kind === "target" || kind === "chosen");
    const sights = {
      d: "M-1.1 -1.1l.5 .5M1.1 -1.1l-.5 .5M-1.1 1.1l.5 -.5M1.1 1.1l-.5 -.5",
      transform: `translate(${point}) scale(${radius})`,
    };
    return svg(
      "g",
      { class: `spot ${kind}${empty ? " empty" : ""}${hits ? " hits" : ""}`, "data-hole": this.plan.names[hole] },
      disc(point, radius, { class: "under" }),
      empty ? text && writing(point, radius * 1.4, text) : disc(point, radius, { class: "over" }),
      hits && svg("path", sights),
    );
  }

  /** The nearest spot is taken. That only picks, so a miss does no harm. */
  tap(event) {
    const matrix = this.picture.getScreenCTM();
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(matrix.inverse());
    const gap = ({ point, hole }) =>
      Math.hypot(point[0] - x, point[1] - y) - (hole === this.plan.base ? this.plan.baseRadius : 0.5);
    const [nearest] = this.spots.toSorted((a, b) => gap(a) - gap(b));
    if (nearest && gap(nearest) <= FINGER / matrix.a) nearest.choose();
  }

  zoom() {
    const zoomed = this.element.classList.toggle("zoomed");
    this.zoomer.setAttribute("aria-pressed", zoomed);
    this.window.tabIndex = zoomed ? 0 : -1;
    this.centre(this.interest ?? [0, this.box[3] / 2]);
  }

  /** While zoomed in, keep a point in view. The board stays still while it is, so that it moves under no finger. */
  follow(point) {
    if (point === this.interest) return;
    this.interest = point;
    if (!this.element.classList.contains("zoomed")) return;
    const [left, top] = this.offCentre(point);
    const { clientWidth, clientHeight } = this.window;
    if (Math.abs(left) > 0.4 * clientWidth || Math.abs(top) > 0.4 * clientHeight) this.centre(point);
  }

  offCentre(point) {
    const { x, y } = new DOMPoint(...point).matrixTransform(this.picture.getScreenCTM());
    const frame = this.window.getBoundingClientRect();
    return [x - frame.x - frame.width / 2, y - frame.y - frame.height / 2];
  }

  centre(point) {
    this.window.scrollBy(...this.offCentre(point));
  }
}

/** The same plan, turned so that `seat` is at the bottom. */
export function seenFrom(plan, seat) {
  const count = plan.places.length;
  const turn = new DOMMatrix().rotate((-360 * seat) / count);
  const turned = ([x, y]) => [turn.a * x + turn.c * y, turn.b * x + turn.d * y];
  const places = plan.places.map((place, n) => {
    const { base, baseMiddle, label, labelDegrees } = plan.places[(n - seat + count) % count];
    return { ...place, base, baseMiddle, label, labelDegrees };
  });
  const holes = Object.fromEntries(Object.entries(plan.holes).map(([hole, point]) => [hole, turned(point)]));
  return { ...plan, places, holes };
}

/** The plan's number for a hole as a position names it: 12, "base", "centre" or "home1". */
export function holeNumber(plan, colour, name) {
  const holes = String(name).startsWith("home") ? plan.places[colour].home : Object.keys(plan.names);
  return Number(holes.find((hole) => plan.names[hole] === name));
}
