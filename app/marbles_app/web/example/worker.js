// The engine and the game, in a worker, so that the page never waits for them. This is all that knows marbles.js.

import { load } from "./marbles.js";

const YOU = 0;
const loading = load();
let game;
let seed; // each deal and each choice takes the next

/** What you may know now. `event` is the turn that was just played, if any. */
function stateOf(engine, event) {
  const position = game.position(YOU);
  const turns = game.toMove === YOU ? engine.moves(position) : [];
  // Only the giver may see a gift.
  if (event?.kind === "give" && event.seat !== YOU) event = { ...event, card: null };
  return { position, turns, event, toMove: game.toMove, winner: game.winner, saved: game.save() };
}

const requests = {
  open(engine, firstSeed) {
    seed = firstSeed;
    return { plan: engine.board, levels: engine.levels, version: engine.version, you: YOU };
  },

  begin(engine, saved) {
    game = saved ? engine.restore(saved) : engine.newGame({ seed: seed++ });
    return stateOf(engine);
  },

  play: (engine, turn) => stateOf(engine, game.play(turn)),

  /** The opponent chooses from what its own seat knows. */
  think(engine, level) {
    const answer = engine.choose({ position: game.position(game.toMove), level }, { seed: seed++ });
    return stateOf(engine, game.play(answer));
  },
};

addEventListener("message", async ({ data: [name, argument], ports: [reply] }) => {
  try {
    reply.postMessage({ answer: requests[name](await loading, argument) });
  } catch (error) {
    reply.postMessage({ error: error.message });
  }
});
