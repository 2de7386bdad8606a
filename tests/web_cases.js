// What a web export makes of the cases of web_cases.py. It runs in Node.js and in browsers.

function game(engine, { seed, turns, levels }) {
  let played = engine.newGame({ seed: BigInt(seed) });
  const told = [];
  for (let turn = 0; turn < turns && played.toMove !== null; turn++) {
    if (turn % 25 === 3) played = engine.restore(played.save());
    const position = played.position(played.toMove);
    const { move } = engine.choose({ position, level: levels[turn % levels.length] }, { seed: BigInt(seed) });
    const event = played.play(engine.moves(position)[move]);
    told.push({ event, position: played.position(turn % engine.rules.players) });
  }
  return { told, winner: played.winner, toMove: played.toMove, over: played.over };
}

const CALLS = {
  moves: (engine, { position }) => engine.moves(position),
  choose: (engine, { request, seed }) => engine.choose(request, { seed: BigInt(seed) }),
  game,
};

export function results(engine, cases) {
  return cases.map((one) => {
    try {
      return CALLS[one.call](engine, one);
    } catch (error) {
      return { error: error.message, kind: error.constructor.name };
    }
  });
}
