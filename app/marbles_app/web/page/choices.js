// Sorts the server's list of moves into what can be clicked next. It adds no move and knows no rule.

import { capital } from "./dom.js";

const FEW = 8; // so many moves can be listed at once; more are asked for marble by marble

const marbleOf = (move) => `${move.colour}:${move.origin}`;
const targetOf = (move) => move.route.at(-1);

function listed(move, game) {
  return { label: capital(move.label), moves: [move], choose: () => game.play(move) };
}

/** A button for each thing that the card can do now, if there are several. Pressing one again shows them all. */
function powersOf(moves, game) {
  const powers = [...new Set(moves.map((move) => move.power))].sort(new Intl.Collator("en", { numeric: true }).compare);
  const choice = (power) => ({
    label: power,
    pressed: power === game.power,
    choose: () => game.pick({ power: power === game.power ? null : power }),
  });
  return powers.length > 1 ? powers.map(choice) : [];
}

function marbleName({ colour, origin }, { plan, view }) {
  const place = plan.names[origin];
  const where = `${origin < plan.track ? "on" : "in"} ${place === "centre" ? "the centre" : place}`;
  return `${view.seats[colour].name}'s marble ${where}`;
}

/** The holes that `moves` end on. Where two end on one, it asks which. */
function targetsOf(moves, game) {
  const counted = new Set(moves.map((move) => move.steps)).size > 1 && moves.every((move) => move.steps);
  return [...Map.groupBy(moves, targetOf)].map(([hole, ways]) => ({
    hole,
    moves: ways,
    kind: ways.length > 1 ? "unclear" : "target",
    text: ways.length > 1 ? "?" : counted && String(ways[0].steps),
    choose: () => (ways.length > 1 ? game.ask(ways, "There is more than one way to get there.") : game.play(ways[0])),
  }));
}

/** From what `game` has picked so far: the spots for the board, the same choices as a list, and the card's powers. */
export function choicesFor(game) {
  const ofCard = game.movesOf(game.card);
  if (game.shortlist) {
    const back = { label: "Another move", moves: [], choose: () => game.unpick(), quiet: true };
    const travelling = game.shortlist.filter((move) => move.route);
    const list = [...game.shortlist.map((move) => listed(move, game)), back];
    return { spots: targetsOf(travelling, game), list, powers: [] };
  }
  if (!ofCard[0]?.route) return { spots: [], list: ofCard.map((move) => listed(move, game)), powers: [] };

  const moves = ofCard.filter((move) => !game.power || move.power === game.power);
  const marbles = Map.groupBy(moves, marbleOf);
  const chosen = marbles.size === 1 ? marbleOf(moves[0]) : game.marble;
  const shown = marbles.get(chosen) ?? (moves.length <= FEW ? moves : []);
  const origins = new Set(moves.map((move) => move.origin));
  const pick = (marble) => game.pick({ power: game.power, marble });

  const targets = targetsOf(shown, game).filter(
    (target) => chosen || (target.moves.length === 1 && !origins.has(target.hole)),
  );
  const starts = [...marbles]
    .filter(([key, [move]]) => key === chosen || !targets.some((target) => target.hole === move.origin))
    .map(([key, [move]]) => ({
      colour: move.colour,
      hole: move.origin,
      kind: key === chosen ? "picked" : "movable",
      choose: () => pick(key === chosen ? null : key),
    }));
  const list = shown.length
    ? shown.map((move) => listed(move, game))
    : [...marbles].map(([key, [move]]) => ({
        label: marbleName(move, game),
        moves: [{ ...move, route: [] }],
        choose: () => pick(key),
      }));
  if (chosen && marbles.size > 1) {
    list.push({ label: "Another marble", moves: [], choose: () => pick(null), quiet: true });
  }
  return { spots: [...starts, ...targets], list, powers: powersOf(ofCard, game), needsMarble: !shown.length };
}
