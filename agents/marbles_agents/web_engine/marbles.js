// An opponent and the rules of one marble race. All of that is in engine.wasm and weights.bin: this module only
// turns names into numbers, copies a request in, and copies the answer out. marbles.d.ts describes the interface.

// The export writes here the names, the places in memory and the checksums that belong to these files.
const ABOUT = null;

const NONE = -1;
const SAVE_VERSION = 1;
const ARRAYS = { u1: Uint8Array, i1: Int8Array, i2: Int16Array, i4: Int32Array, f8: Float64Array };
Object.assign(ARRAYS, { i8: BigInt64Array, u8: BigUint64Array });
const { names, most, keys } = ABOUT;
const { players, marbles: marblesEach } = ABOUT.rules;
const PICKS = [...names.card, true, null];
const HOLES = ABOUT.holes.map((holes) => new Map(holes.map((hole) => [names.hole[hole], hole])));

// Loading

export async function load({ fetch = fetchFile } = {}) {
  const [code, weights] = await Promise.all([
    read(fetch, "engine.wasm", new URL("./engine.wasm", import.meta.url)),
    read(fetch, "weights.bin", new URL("./weights.bin", import.meta.url)),
  ]);
  const memory = new WebAssembly.Memory({ initial: ABOUT.pages, maximum: ABOUT.pages });
  const env = {
    __linear_memory: memory,
    __stack_pointer: new WebAssembly.Global({ value: "i32", mutable: true }, ABOUT.stackTop - 16),
  };
  const [{ instance }] = await Promise.all([WebAssembly.instantiate(code, { env }), unpack(weights, memory.buffer)]);
  const [resultAt, errorAt] = [ABOUT.stackTop - 16, ABOUT.stackTop - 8];
  const result = new Int32Array(memory.buffer, resultAt, 1);
  const call = (request, number = 0) => {
    instance.exports.call(resultAt, errorAt, ABOUT.stackTop, BigInt(ABOUT.requests[request]), BigInt(number));
    return result[0];
  };
  return engineOn({ call, ...viewsOf(ABOUT.shared, memory.buffer) });
}

async function fetchFile(url) {
  if (url.protocol !== "file:" || !globalThis.process?.versions?.node) return fetch(url);
  const files = "node:fs/promises"; // in a variable, so that a bundler leaves it alone
  const { readFile } = await import(/* @vite-ignore */ /* webpackIgnore: true */ files);
  return { arrayBuffer: () => readFile(url) };
}

async function read(fetch, name, url) {
  let bytes;
  try {
    const response = await fetch(url);
    if (response.ok === false) throw new Error(`status ${response.status}`);
    bytes = new Uint8Array(await response.arrayBuffer());
  } catch (cause) {
    throw new Error(`${name} cannot be loaded from ${url}: ${cause?.message ?? cause}`, { cause });
  }
  const [size, checksum] = ABOUT.files[name];
  if (bytes.length !== size || adler32(bytes) !== checksum) {
    throw new Error(`${name} is damaged, or is not from the same export as marbles.js. Copy the whole folder again`);
  }
  return bytes;
}

function adler32(bytes) {
  let [low, high] = [1, 0];
  for (let at = 0; at < bytes.length; at++) {
    low = (low + bytes[at]) % 65521;
    high = (high + low) % 65521;
  }
  return high * 65536 + low;
}

async function inflate(packed, size) {
  const { readable, writable } = new DecompressionStream("deflate");
  const [reader, bytes] = [readable.getReader(), new Uint8Array(size)];
  const writer = writable.getWriter();
  const written = Promise.all([writer.write(packed), writer.close()]);
  for (let at = 0, part; !(part = await reader.read()).done; at += part.value.length) bytes.set(part.value, at);
  await written;
  return bytes;
}

/** The inverse of `_packed` in files.py, which describes the parts. */
async function unpack(packed, buffer) {
  const [data, embedding] = [new Uint8Array(buffer, ...ABOUT.data), new Int16Array(buffer, ...ABOUT.embedding)];
  const { size, rows, larges } = ABOUT.packing;
  const bytes = await inflate(packed, size);
  const [large, width] = [new Uint16Array(bytes.buffer, data.length, larges), embedding.length / rows];
  const used = bytes.subarray(data.length + large.byteLength);
  const small = used.subarray(rows);
  data.set(bytes.subarray(0, data.length));
  for (let row = 0, nextSmall = 0, nextLarge = 0; row < rows; row++) {
    for (let unit = 0; used[row] && unit < width; unit++, nextSmall++) {
      const folded = small[nextSmall] < 255 ? small[nextSmall] : large[nextLarge++];
      embedding[row * width + unit] = (folded >> 1) ^ -(folded & 1);
    }
  }
}

function viewsOf(layout, buffer) {
  if (Array.isArray(layout)) return new ARRAYS[layout[0]](buffer, layout[1], layout[2]);
  return Object.fromEntries(Object.entries(layout).map(([name, field]) => [name, viewsOf(field, buffer)]));
}

// From names to numbers. `where` is the key that an error names.

const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

function wrong(where, wanted, value) {
  const kind = Array.isArray(value) ? `a list of ${value.length}` : isObject(value) ? "an object" : null;
  const got = kind ?? (typeof value === "string" ? JSON.stringify(value.slice(0, 40)) : String(value).slice(0, 40));
  throw new Error(`${where} must be ${wanted}, got ${got}`);
}

function whole(value, where, least = 0, largest = 2 ** 31 - 1) {
  const range = largest === 2 ** 31 - 1 ? `from ${least} up` : `from ${least} to ${largest}`;
  return Number.isInteger(value) && value >= least && value <= largest
    ? value
    : wrong(where, `a whole number ${range}`, value);
}

function list(value, where, longest, shortest = 0) {
  if (Array.isArray(value) && value.length >= shortest && value.length <= longest) return Array.from(value);
  return wrong(where, `a list of ${shortest === longest ? longest : `${shortest} to ${longest}`}`, value);
}

function object(value, where, known) {
  if (!isObject(value)) wrong(where, "an object", value);
  const unknown = known && Object.keys(value).find((key) => !known.includes(key));
  if (unknown !== undefined) wrong(`${where}: a key`, `one of ${known.join(", ")}`, unknown);
  return value;
}

function placeIn(choices, value, where) {
  const place = choices.indexOf(value);
  return place === NONE ? wrong(where, `one of ${JSON.stringify(choices)}`, value) : place;
}

const flag = (value, where) => placeIn([false, true], value, where);
const seatOf = (value, where) => whole(value, where, 0, players - 1);
const cardsOf = (value, where, longest) =>
  list(value, where, longest).map((name) => placeIn(names.card, name, `${where}: a card`));
const seatSet = (value, where) =>
  list(value, where, players).reduce((bits, seat) => bits | (1 << seatOf(seat, `${where}: a seat`)), 0);
const holeOf = (seat, name, where) =>
  HOLES[seat].get(name) ?? wrong(`${where}: a hole of seat ${seat}`, 'on this board, as 3, "base" or "home1"', name);
const holesOf = (marbles, where) =>
  list(marbles, where, players, players).map((own, seat) =>
    list(own, `${where}: seat ${seat}`, marblesEach, marblesEach).map((name) => holeOf(seat, name, where)),
  );

function seedOf(value) {
  const exact = typeof value === "bigint" || Number.isSafeInteger(value);
  if (exact && value >= 0 && value < 2n ** 64n) return BigInt(value);
  return wrong("seed", "a whole number from 0 to 2^53 - 1, or a BigInt below 2^64", value);
}

/** Whether `all` says whatever `part` says. A card's powers may be in any order, and the deals may not. */
function within(part, all, key) {
  if (isObject(all)) {
    const agrees = (name) => Object.hasOwn(all, name) && within(part[name], all[name], name);
    return isObject(part) && Object.keys(part).every(agrees);
  }
  if (!Array.isArray(all)) return part === all;
  const has = (item, at) => (key === "deals" ? part[at] === item : part.includes(item));
  return Array.isArray(part) && part.length === all.length && all.every(has);
}

function checkRules(rules, where) {
  const { preset, decks, ...given } = isObject(rules) ? rules : { preset: rules };
  const pack = decks === undefined ? {} : { copies: 4 * whole(decks, `${where}: decks`), jokers: 2 * decks };
  const options = { ...pack, ...given };
  const saysEnough = ABOUT.neededOptions.some((needed) => within(needed, { preset, ...options }));
  if (!saysEnough || !within(options, ABOUT.allOptions)) {
    throw new Error(`${where}: this engine plays only ${JSON.stringify(ABOUT.spelling)}. Export one for other rules`);
  }
}

function writePosition(given, position) {
  object(position, "position", names.key);
  const has = (key) => position[key] != null;
  given.bytes.fill(NONE);
  if (has("format_version")) placeIn([ABOUT.formatVersion], position.format_version, "format_version");
  if (has("rules")) checkRules(position.rules, "rules");
  whole(position.to_move, "to_move");
  for (const key of keys.numbers.filter(has)) given[key][0] = whole(position[key], key);
  for (const key of keys.flags.filter(has)) given[key][0] = flag(position[key], key);
  for (const key of keys.seats.filter(has)) given[key][0] = seatSet(position[key], key);
  holesOf(position.marbles, "marbles").forEach((holes, seat) => given.marbles.set(holes, seat * most.marbles));
  given.named[0] = 0;
  list(position.hands, "hands", players, players).forEach((hand, seat) => {
    if (Array.isArray(hand)) {
      given.hands.set(cardsOf(hand, `hands: seat ${seat}`, most.hand), seat * most.hand);
      given.hand_sizes[seat] = hand.length;
      given.named[0] |= 1 << seat;
    } else if (hand != null) {
      given.hand_sizes[seat] = whole(hand, `hands: seat ${seat}: a hand that is not a list of cards`);
    }
  });
  for (const pile of ["stock", "played"].filter(has)) {
    given[pile].set(cardsOf(position[pile], pile, most.cards));
    given[`${pile}_size`][0] = position[pile].length;
  }
  if (has("gave")) {
    given.gave.set(list(position.gave, "gave", players, players).map((pick) => placeIn(PICKS, pick ?? null, "gave")));
  }
  if (has("seven")) writeSeven(given, object(position.seven, "seven", ["steps_left", "barred", "centre_locked"]));
}

function writeSeven(given, seven) {
  given.steps_left[0] = whole(seven.steps_left, "seven: steps_left");
  given.centre_locked[0] = flag(seven.centre_locked ?? false, "seven: centre_locked");
  if (seven.barred == null) return;
  const [seat, hole] = list(seven.barred, "seven: barred", 2, 2);
  given.barred_seat[0] = seatOf(seat, "seven: barred: its seat");
  given.barred_hole[0] = holeOf(seat, hole, "seven: barred");
}

// From numbers to names

function times(count, item) {
  const items = [];
  for (let at = 0; at < count; at++) items.push(item(at));
  return items;
}

const seatsIn = (bits) => times(players, (seat) => seat).filter((seat) => (bits >> seat) & 1);
const cardNames = (cards, count, first = 0) => times(count, (at) => names.card[cards[first + at]]);
const holeNames = (holes) =>
  times(players, (seat) => times(marblesEach, (slot) => names.hole[holes[seat * most.marbles + slot]]));

/** As a seat knows it between two turns, so with no stock and no seven. */
function readPosition(given) {
  const position = { format_version: ABOUT.formatVersion, rules: structuredClone(ABOUT.spelling) };
  const has = (key) => given[key][0] !== NONE;
  for (const key of keys.numbers.filter(has)) position[key] = given[key][0];
  position.marbles = holeNames(given.marbles);
  position.hands = times(players, (seat) => {
    const size = given.hand_sizes[seat];
    return (given.named[0] >> seat) & 1 ? cardNames(given.hands, size, seat * most.hand) : size;
  });
  position.played = cardNames(given.played, given.played_size[0]);
  for (const key of keys.flags.filter(has)) position[key] = given[key][0] === 1;
  for (const key of keys.seats.filter(has)) position[key] = seatsIn(given[key][0]);
  if (has("gave")) position.gave = times(players, (seat) => PICKS[given.gave[seat]]);
  return position;
}

function turnAt({ call, shown, moved: shifts }, row) {
  const moved = times(call("show", row), (at) => ({
    seat: shifts[3 * at],
    from: names.hole[shifts[3 * at + 1]],
    to: names.hole[shifts[3 * at + 2]],
  }));
  const card = names.card[shown.card[0]] ?? null;
  const turn = { kind: names.kind[shown.kind[0]], card, marbles: holeNames(shown.marbles), moved };
  if (ABOUT.hasFresh) turn.fresh = seatsIn(shown.fresh[0]);
  return turn;
}

/** As the mover saw it. After an exchange's last pick, the note's `face_up` has what each seat received. */
function eventOf(note, turn, { kind, card, moved }) {
  const [seat, gives] = [note.seat[0], kind === "give"];
  const faceUp = gives ? [] : names.card.flatMap((name, at) => times(note.face_up[at], () => name));
  const received = (gives && names.card[note.face_up[seat] - 1]) || null;
  return { turn, seat, kind, card, held: note.held[0], moved, face_up: faceUp, received, dealt: note.dealt[0] === 1 };
}

// Requests

/** How many turns the position or game that the machine last took has. */
function listTurns({ call }, where) {
  const count = call("list");
  if (count === NONE) throw new Error(`${where}: ${ABOUT.tooManyWays}`);
  return count;
}

function see(machine, position, seed) {
  writePosition(machine.given, position);
  machine.seed[0] = seed;
  if (machine.call("see")) return listTurns(machine, "position");
  const { reason, about } = machine.reading;
  const word = (_, place, kind) => (kind ? names[kind][about[place]] : about[place]);
  throw new Error(ABOUT.refusals[reason[0]].replace(/\{(\d):?(\w*)\}/g, word));
}

function rowOf({ call, outcome }, move, where) {
  const { kind, card, fresh, marbles } = object(move, where);
  outcome[0] = kind == null ? NONE : placeIn(names.kind, kind, `${where}: kind`);
  outcome[1] = card == null ? NONE : placeIn(names.card, card, `${where}: card`);
  outcome[2] = fresh == null || !ABOUT.hasFresh ? NONE : seatSet(fresh, `${where}: fresh`);
  holesOf(marbles, `${where}: marbles`).forEach((holes, seat) => outcome.set(holes, 3 + seat * marblesEach));
  const row = call("find");
  if (row === NONE) throw new Error(`${where} is not a legal turn. Take one of those that engine.moves gives`);
  return row;
}

function choose(machine, request, options) {
  const { position, moves, level } = object(request, "a request");
  const number = whole(level ?? ABOUT.usualLevel, "level", 1, ABOUT.levels.length);
  const count = see(machine, position, seedOf(object(options ?? {}, "options", ["seed"]).seed ?? 0));
  if (!count) throw new Error("position: the game is over");
  const rows =
    moves == null
      ? times(count, (row) => row)
      : list(moves, "moves", most.ways, 1).map((move, at) => rowOf(machine, move, `moves: entry ${at}`));
  const { offered, scores, chosen } = machine;
  offered.fill(0, 0, count);
  for (const row of rows) offered[row] = 1;
  const row = machine.call("choose", number);
  const answer = { move: rows.indexOf(row), ...turnAt(machine, row) };
  answer.actions = times(chosen.parts[0], (part) => chosen.actions[part]);
  answer.win_chance = scores[row];
  answer.scores = rows.map((one) => scores[one]);
  const assumed = names.assumed.filter((_, bit) => (machine.reading.assumed[0] >> bit) & 1);
  return assumed.length ? { ...answer, assumed } : answer;
}

/** A game keeps its own bytes, and lends them to the machine for each request. A save is its seed and its actions. */
function gameOn(machine, seed, actions) {
  const { call, game, shown, note } = machine;
  machine.seed[0] = seed;
  call("start");
  const illegal = actions.findIndex((action) => !call("step", whole(action, "save: each of actions")));
  if (illegal !== NONE || game.board.steps_left[0]) throw new Error("save: its actions are not whole, legal turns");
  let state = game.bytes.slice();
  const lend = () => (game.bytes.set(state), game);
  return {
    get over() {
      return lend().over[0] === 1;
    },
    get toMove() {
      return lend().over[0] ? null : game.to_move[0];
    },
    get winner() {
      return lend().winner[0] === NONE ? null : game.winner[0];
    },
    position(seat) {
      lend();
      call("tell", seatOf(seat, "seat"));
      return readPosition(machine.given);
    },
    play(move) {
      const turn = lend().turn[0];
      call("take");
      if (!listTurns(machine, "move")) throw new Error("move: the game is over");
      const played = turnAt(machine, rowOf(machine, move, "move"));
      for (const action of shown.actions.subarray(0, shown.parts[0])) {
        call("step", action);
        actions.push(action);
      }
      state = game.bytes.slice();
      return eventOf(note, turn, played);
    },
    save: () => JSON.stringify({ format_version: SAVE_VERSION, rules: ABOUT.spelling, seed: `${seed}`, actions }),
  };
}

function restore(machine, text) {
  let saved;
  try {
    saved = JSON.parse(typeof text === "string" ? text : "");
  } catch {
    wrong("save", "a string from game.save()", text);
  }
  placeIn([SAVE_VERSION], object(saved, "save").format_version, "save: format_version");
  checkRules(saved.rules, "save: rules");
  if (typeof saved.seed !== "string" || !/^\d{1,20}$/.test(saved.seed)) wrong("save: seed", "digits", saved.seed);
  const mostActions = machine.shown.actions.length * ABOUT.rules.max_turns;
  return gameOn(machine, seedOf(BigInt(saved.seed)), list(saved.actions, "save: actions", mostActions));
}

function engineOn(machine) {
  const anySeed = () => Math.floor(Math.random() * 2 ** 53);
  return {
    ...structuredClone({ rules: ABOUT.rules, board: ABOUT.board, levels: ABOUT.levels, version: ABOUT.version }),
    moves: (position) => times(see(machine, position, 0n), (row) => turnAt(machine, row)),
    choose: (request, options) => choose(machine, request, options),
    newGame: (options) => gameOn(machine, seedOf(object(options ?? {}, "options", ["seed"]).seed ?? anySeed()), []),
    restore: (text) => restore(machine, text),
  };
}
