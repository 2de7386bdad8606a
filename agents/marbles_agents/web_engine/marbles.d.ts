export type Card = "A" | "2" | "3" | "4" | "5" | "6" | "7" | "8" | "9" | "10" | "J" | "Q" | "K" | "Joker";
/** A number on the track, or a name. A home is that of the marble's own seat. */
export type Hole = number | "base" | "centre" | `home${1 | 2 | 3 | 4 | 5}`;
export type Kind = "play" | "fold" | "discard" | "give";
/** A whole number from 0. Above 2^53 - 1 it must be a BigInt. */
export type Seed = number | bigint;
/** x and y, in steps between neighbouring holes. The middle is 0, y runs down, and seat 0 is at the bottom. */
export type Point = [number, number];

/** Every option in force, as `marbles rules --json` gives them. */
export interface Rules {
  preset: string;
  players: number;
  /** A seat's team is `seat % teams`. */
  teams: number;
  marbles: number;
  section: number;
  deals: number[];
  cards: Record<Card, (string | number)[]>;
  [option: string]: unknown;
}

/** A game at one moment. Seats count from 0, and a key that is null counts as left out. */
export interface Position {
  format_version?: 1 | null;
  /** If it is given, it must be the engine's own. */
  rules?: string | { preset: string; [option: string]: unknown } | null;
  to_move: number;
  /** For each seat, its marbles in any order. */
  marbles: Hole[][];
  /** For each seat its cards, how many it holds, or null. The mover's must be named. */
  hands: (Card[] | number | null)[];
  stock?: Card[] | null;
  /** The face-up cards since the last shuffle. The opponent plays better for knowing them. */
  played?: Card[] | null;
  dealer?: number | null;
  turn?: number | null;
  round?: number | null;
  /** The seats that have folded in this round, or discarded on their last turn. */
  passed?: number[] | null;
  /** The seats whose marble on its start has not moved since it came out. */
  fresh?: number[] | null;
  /** A 7 in progress, whose card has left the hand. */
  seven?: { steps_left: number; barred?: [seat: number, hole: Hole] | null; centre_locked?: boolean | null } | null;
  undrawn?: boolean | null;
  /** True during the exchange. */
  giving?: boolean | null;
  /** For each seat the card that it picked in this round, true for an unknown one, or null. */
  gave?: (Card | true | null)[] | null;
  gifts_held?: number[] | null;
}

export interface Shift {
  seat: number;
  from: Hole;
  to: Hole;
}

/** What tells one whole turn from another. */
export interface Outcome {
  kind?: Kind;
  /** Null for a fold. */
  card: Card | null;
  /** The board after it. */
  marbles: Hole[][];
  fresh?: number[];
}

/** A whole turn. */
export interface Move extends Outcome {
  kind: Kind;
  /** Each marble that moves, in order: for an animation. */
  moved: Shift[];
}

export interface Request {
  position: Position;
  /** Any of the legal turns, in any order. By default all. */
  moves?: readonly Outcome[];
  /** From 1 to 8. By default 7, the network without search. */
  level?: number;
}

export interface Answer extends Move {
  /** The place of this turn in the request's `moves`, or else in `engine.moves(position)`. */
  move: number;
  /** The turn as actions of the Python environment. */
  actions: number[];
  /** That the mover's team wins after this turn, by the network. */
  win_chance: number;
  /** The same after each of `moves`. */
  scores: number[];
  /** The keys that the position left out and that matter. */
  assumed?: (keyof Position)[];
}

/** A turn as its own seat saw it. The `card` and `received` of a gift are that seat's secrets. */
export interface GameEvent {
  /** How many turns came before it. */
  turn: number;
  seat: number;
  kind: Kind;
  card: Card | null;
  /** How many cards the seat chose from. */
  held: number;
  moved: Shift[];
  face_up: Card[];
  received: Card | null;
  /** A new round began after it. */
  dealt: boolean;
}

export interface Game {
  /** Null once the game is over. */
  readonly toMove: number | null;
  /** The team that has won, or null. */
  readonly winner: number | null;
  /** Also true, with no winner, after the rules' `max_turns`. */
  readonly over: boolean;
  /** What that seat knows. */
  position(seat: number): Position;
  /** Play one of `engine.moves(game.position(game.toMove))`, or an answer of `choose`. */
  play(move: Outcome): GameEvent;
  /** The whole game for `engine.restore`. It holds the seed, and so tells every card. */
  save(): string;
}

/** One seat's part of the board. Its holes are keys of `Board.holes`. */
export interface Place {
  colour: { name: string; fill: string; ink: string; shape: string; mark: Point[] };
  start: number;
  entrance: number;
  /** From "home1" on. */
  home: number[];
  /** A point for each marble. */
  base: Point[];
  [more: string]: unknown;
}

export interface Board {
  title: string;
  /** Where each hole lies, but for the bases. A track hole's key is its number. */
  holes: Record<string, Point>;
  /** What a position calls each of those. */
  names: Record<string, Hole>;
  places: Place[];
  outline: Point[];
  marbleRadius: number;
  rulebook: { heading: string; text: string | string[] }[];
  [more: string]: unknown;
}

/** Bad input throws an `Error` that names the key, and the engine stays usable. */
export interface Engine {
  readonly rules: Rules;
  readonly board: Board;
  /** The names of levels 1 to 8. */
  readonly levels: string[];
  /** It changes whenever the rules, the network or the code does. */
  readonly version: string;
  /** The mover's legal whole turns. A finished game has none. */
  moves(position: Position): Move[];
  /** The same request and seed give the same answer; the seed is 0 by default. At level 8, call it in a worker. */
  choose(request: Request, options?: { seed?: Seed }): Answer;
  /** The cards are those of the Python environment under that seed. Without one, they are random. */
  newGame(options?: { seed?: Seed }): Game;
  restore(save: string): Game;
}

/** In a page, a worker or Node.js. On any other host, give a `fetch` that finds engine.wasm and weights.bin. */
export function load(options?: {
  fetch?: (url: URL) => Promise<{ ok?: boolean; arrayBuffer(): Promise<ArrayBufferLike> }>;
}): Promise<Engine>;
