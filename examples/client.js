// A game that asks our opponent for a move:  node examples/client.js
const { spawn } = require("node:child_process");
const readline = require("node:readline");

const server = spawn("marbles", ["serve", "--agent", "level:5"], { stdio: ["pipe", "pipe", "inherit"] });
const answers = readline.createInterface({ input: server.stdout })[Symbol.asyncIterator]();

async function ask(position) {
  server.stdin.write(JSON.stringify({ position }) + "\n");
  const answer = JSON.parse((await answers.next()).value);
  if (answer.error) throw new Error(answer.error);
  return answer;
}

const base = ["base", "base", "base"];
const marbles = [[3, ...base], [20, ...base], [30, ...base], ["base", ...base]];
ask({ rules: "tock", to_move: 0, marbles, hands: [["7", "K"], 2, 2, 2] })
  .then((answer) => console.log(`${answer.text} (wins ${answer.win_chance})`))
  .finally(() => server.stdin.end());
