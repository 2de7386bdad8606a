// Narrows one card's moves down to one, by power, marble and hole. It adds no move and knows no rule.
//
// Besides what the board needs, a move has an `action` that tells it from the others, a `label` and perhaps a `power`.

import { short } from "./cards.js";
import { button, capital, html, unseen } from "./dom.js";
import { badge } from "./wood.js";

const FEW = 8; // so many moves are listed at once; more are asked for by power and by marble

const marbleOf = (move) => `${move.colour}:${move.origin}`;
const targetOf = (move) => move.route.at(-1);
const inOrder = new Intl.Collator("en", { numeric: true }).compare;

export const chip = (id, face, choose, label, pressed) =>
  button([face, unseen(label)], choose, {
    id: `chip-${id}`.replace(/\s/g, "-"),
    class: `chip ${id.split(":")[0]}`,
    "aria-pressed": pressed !== undefined && String(pressed),
    title: label && capital(label),
  });

export const fromTo = (plan, move) => `${plan.names[move.origin]}${move.swap ? "↔" : "→"}${plan.names[targetOf(move)]}`;

/** What is picked, less the last step of narrowing. Null if there was none. */
export function widened({ power, marble, hole }) {
  if (hole != null) return { power, marble };
  if (marble) return { power };
  return power ? {} : null;
}

/**
 * `picked` is {power, marble, hole, action}, with any left out, and `pick` is called with a new one.
 * Returns the board's spots, the same choices as chips, what to ask for, and the move if just one is left.
 */
export function choicesFor(plan, moves, picked, pick) {
  const { power, marble, hole, action } = picked ?? {};
  const ofPower = moves.filter((move) => !power || move.power === power);
  const marbles = Map.groupBy(ofPower, marbleOf);
  const only = marbles.size === 1 ? marbleOf(ofPower[0]) : marble;
  const lit = marbles.get(only) ?? (ofPower.length <= FEW ? ofPower : []);
  const left = lit.filter((move) => hole == null || targetOf(move) === hole);
  // A move is never ready to confirm before something has been pressed.
  const move = ofPower.find((move) => move.action === action) ?? (picked && left.length === 1 ? left[0] : null);
  const powers = [...new Set((left.length ? left : ofPower).map((move) => move.power))].sort(inOrder);

  const starts = [...marbles].map(([key, [first]]) => ({
    colour: first.colour,
    hole: first.origin,
    kind: key === (move ? marbleOf(move) : only) ? "picked" : "movable",
    choose: () => pick({ power, marble: key }),
  }));
  // A marble that could be moved or hit is taken as one to move. The hit is among the chips.
  const targets = [...Map.groupBy(lit, targetOf)]
    .filter(([target]) => !starts.some((start) => start.hole === target))
    .map(([target, ways]) => ({
      hole: target,
      kind: ways.includes(move) ? "chosen" : "target",
      text: only && ways.every((way) => way.steps === ways[0].steps) && ways[0].steps > 0 && String(ways[0].steps),
      choose: () => pick(ways.length > 1 ? { power, marble, hole: target } : { power, marble, action: ways[0].action }),
    }));

  const powerChip = (name) => chip(`power:${name}`, capital(short(name)), () => pick({ marble, power: name }), name);
  const marbleChip = ([key, [{ colour, origin }]]) => {
    const paint = plan.places[colour].colour;
    const face = [badge(paint), String(plan.names[origin])];
    return chip(`marble:${key}`, face, () => pick({ power, marble: key }), "pick this marble");
  };
  const inParts = (one) => lit.some((other) => other.power === one.power && other.steps !== one.steps);
  const moveChip = (one) => {
    const face = [
      html("b", {}, fromTo(plan, one)),
      html("small", {}, inParts(one) ? `${one.steps} ${one.steps > 1 ? "steps" : "step"}` : one.power),
    ];
    const choose = () => pick({ power, marble, hole, action: one.action });
    const element = chip(`move:${one.action}`, face, choose, one.label, one === move);
    element.classList.toggle("hits", one.displaced.length > 0);
    return element;
  };
  let [asks, chips] = [hole == null ? "a move" : "a way to get there", left.map(moveChip)];
  if (powers.length > 1 && (!left.length || left.length > FEW))
    [asks, chips] = ["a power or a marble", powers.map(powerChip)];
  else if (!left.length) [asks, chips] = ["a marble", [...marbles].map(marbleChip)];
  const wider = picked && widened(picked);
  if (wider) chips.push(chip("back", "Back", () => pick(wider)));
  return { spots: [...starts, ...targets], chips, asks, move };
}
