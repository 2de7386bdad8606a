// A bot that brings its marbles out and home as fast as it can:  marbles match "cmd:node examples/bot.js" random
const readline = require("node:readline");

function worth(hole) {
  if (hole === "base") return 0;
  return String(hole).startsWith("home") ? 3 + Number(hole.slice(4)) : 1;
}

function lead(marbles, seat) {
  const sums = marbles.map((holes) => holes.reduce((sum, hole) => sum + worth(hole), 0));
  return sums[seat] - sums[(seat + 1) % sums.length];
}

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  const { position, moves } = JSON.parse(line);
  const leads = moves.map((move) => lead(move.marbles, position.to_move));
  const move = leads.reduce((best, value, index) => (value > leads[best] ? index : best), 0);
  console.log(JSON.stringify({ move }));
});
