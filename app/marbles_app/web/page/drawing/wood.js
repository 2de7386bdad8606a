// The parts of a board that never move, and the look of a marble. `plan` says where everything lies.

import { svg } from "./dom.js";

export const disc = ([cx, cy], r, attributes) => svg("circle", { cx, cy, r, ...attributes });

export const line = (points, attributes) => svg("polyline", { points: points.join(" "), ...attributes });

/** Browsers lay out tiny type badly, so it is set large and scaled down. */
export function writing([x, y], height, text, attributes, degrees = 0) {
  const transform = `translate(${x} ${y}) rotate(${degrees}) scale(${height / 20})`;
  return svg("text", { transform, "font-size": 20, dy: 7, ...attributes }, text);
}

const mark = (colour, attributes) => svg("polygon", { points: colour.mark.join(" "), fill: colour.ink, ...attributes });

/** A marble of radius 1. */
export const marble = (colour) => [
  disc([0.1, 0.16], 1, { class: "shadow" }),
  disc([0, 0], 1, { fill: colour.fill, class: "glass" }),
  disc([0, 0], 1, { fill: "url(#shine)" }),
  mark(colour),
];

export const piece = (plan, colour) =>
  svg("g", { transform: `scale(${plan.marbleRadius})` }, marble(plan.places[colour].colour));

/** Around a marble that is guarded. */
export const shield = (plan, hole) =>
  svg(
    "path",
    {
      class: "shield",
      d: "M0 -1.65L1.45 -1.2V.3Q1.45 1.3 0 1.85Q-1.45 1.3 -1.45 .3V-1.2Z",
      transform: `translate(${plan.holes[hole]}) scale(${plan.marbleRadius})`,
      "data-hole": plan.names[hole],
    },
    svg("title", {}, "Guarded: no marble may pass this one or land on it"),
  );

export const badge = (colour) =>
  svg(
    "svg",
    { class: "badge", viewBox: "-1.2 -1.2 2.4 2.4", role: "img", "aria-label": `${colour.name} ${colour.shape}` },
    marble(colour),
  );

function paints() {
  const stops = (...list) => list.map(([offset, colour]) => svg("stop", { offset, "stop-color": colour }));
  const grain = ["#ebcb98", "#e3be85", "#edcf9e", "#e0b97e", "#e9c892", "#e4c088", "#ecce9c", "#dfb77b"];
  return svg(
    "defs",
    {},
    svg(
      "linearGradient",
      { id: "grain", x2: 1, y2: 0.25 },
      stops(...grain.map((tone, n) => [n / (grain.length - 1), tone])),
    ),
    svg(
      "radialGradient",
      { id: "shine", cx: 0.33, cy: 0.28, r: 0.8 },
      stops([0, "#fffa"], [0.3, "#fff1"], [0.7, "#0000"], [1, "#0006"]),
    ),
    svg("radialGradient", { id: "pit", cx: 0.58, cy: 0.66, r: 0.7 }, stops([0.4, "#84603a"], [1, "#4b3118"])),
  );
}

/** The way round, beside the start: inside the track if there is room. */
function arrow(plan, { start }) {
  const [[x, y], [nextX, nextY]] = [plan.holes[start], plan.holes[start + 1]];
  const angle = Math.atan2(nextY - y, nextX - x);
  const turned = new DOMMatrix().translate(x, y).rotate((angle * 180) / Math.PI);
  const tip = turned.transformPoint({ x: 1.75, y: 0.8 });
  const crowded = Object.values(plan.holes).some((hole) => Math.hypot(hole[0] - tip.x, hole[1] - tip.y) < 0.6);
  const d = `M.85 ${crowded ? -0.72 : 0.8}h.9m-.25 -.18l.25 .18l-.25 .18`;
  return svg("path", { class: "arrow", d, transform: turned.toString() });
}

function place(plan, seat) {
  const { colour, entrance, home, start, base, baseMiddle } = seat;
  const homes = home.map((hole) => plan.holes[hole]);
  return [
    line([plan.holes[entrance], ...homes], { class: "lane", stroke: colour.fill }),
    disc(baseMiddle, plan.baseRadius, { class: "bowl", fill: colour.fill, stroke: colour.fill }),
    disc(plan.holes[start], 0.52, { class: "start", fill: colour.fill }),
    arrow(plan, seat),
    [...homes, ...base].map(([x, y]) => [
      disc([x, y], 0.3, { fill: "url(#pit)" }),
      mark(colour, { class: "stamp", transform: `translate(${x} ${y}) scale(.24)` }),
    ]),
  ];
}

export function wood(plan) {
  const track = Array.from({ length: plan.track }, (_, hole) => plan.holes[hole]);
  const outline = plan.outline.join(" ");
  return [
    paints(),
    svg("polygon", { points: outline, class: "edge", transform: "translate(0 .14)" }),
    svg("polygon", { points: outline, class: "wood" }),
    svg("polygon", { points: track.join(" "), class: "groove" }),
    plan.places.map((seat) => place(plan, seat)),
    track.map((point) => disc(point, 0.33, { fill: "url(#pit)" })),
    plan.black.map((hole) => disc(plan.holes[hole], 0.43, { class: "black" })),
    track.map((point, hole) => writing(point, hole < 100 ? 0.36 : 0.3, hole, { class: "number" })),
  ];
}
