// Sorts the server's list of moves into what can be clicked next. It adds no move and knows no rule.

import { capital } from "./dom.js";

const FEW = 8; // so many moves can be listed at once; more are asked for marble by marble

const marbleOf = (move) => `${move.colour}:${move.origin}`;
const targetOf = (move) => move.route.at(-1);

/**
 * `moves` are one card's, and `picked` is a key from an earlier call of `pick`, or null.
 * Returns the spots for the board, the same choices as a list, and whether a marble is still to be picked.
 */
export function choicesFor(moves, picked, { plan, view, pick, play }) {
  const marbles = Map.groupBy(moves, marbleOf);
  const chosen = marbles.size === 1 ? marbleOf(moves[0]) : picked;
  const shown = marbles.get(chosen) ?? (moves.length <= FEW ? moves : []);
  const origins = new Set(moves.map((move) => move.origin));
  const counted = new Set(shown.map((move) => move.steps)).size > 1 && shown.every((move) => move.steps);

  const targets = [...Map.groupBy(shown, targetOf)]
    .filter(([hole, ways]) => chosen || (ways.length === 1 && !origins.has(hole)))
    .map(([hole, [move, other]]) => ({
      hole,
      kind: other ? "unclear" : "target",
      text: other ? "?" : counted && String(move.steps),
      choose: other
        ? () => pick(chosen, "There are two ways to get there. Choose one from the list.")
        : () => play(move),
    }));
  const starts = [...marbles]
    .filter(([key, [move]]) => key === chosen || !targets.some((target) => target.hole === move.origin))
    .map(([key, [move]]) => ({
      colour: move.colour,
      hole: move.origin,
      kind: key === chosen ? "picked" : "movable",
      choose: () => pick(key === chosen ? null : key),
    }));

  const name = ({ colour, origin }) => {
    const place = plan.names[origin];
    return `${view.seats[colour].name}'s marble ${origin < plan.track ? "on" : "in"} ${place === "centre" ? "the centre" : place}`;
  };
  const list = shown.length
    ? shown.map((move) => ({ label: capital(move.text), moves: [move], choose: () => play(move) }))
    : [...marbles].map(([key, [move]]) => ({
        label: name(move),
        moves: [{ ...move, route: [] }],
        choose: () => pick(key),
      }));
  if (chosen && marbles.size > 1)
    list.push({ label: "Another marble", moves: [], choose: () => pick(null), quiet: true });
  return { spots: [...starts, ...targets], list, needsMarble: moves.length > 0 && !shown.length };
}
