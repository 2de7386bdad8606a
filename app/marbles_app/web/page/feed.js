// The table's state as the server pushes it. A lost connection is opened again, and begins with the whole state.

import { ask, NO_ANSWER, NOT_LET_IN, Refusal, report, sleep } from "./api.js";

const SILENCE = 25_000; // milliseconds after which a connection is dead, since the server pings more often
const WOKEN = "woken";

/** Each server-sent event of a response, as [name, data]. */
async function* eventsOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let text = ""; ;) {
    const { value, done } = await reader.read().catch(() => ({ done: true }));
    if (done) return;
    const blocks = (text + value).split("\n\n");
    text = blocks.pop();
    for (const block of blocks) {
      const [, name, data] = block.match(/^event: (.*)\ndata: (.*)$/s) ?? [];
      if (name) yield [name, JSON.parse(data)];
    }
  }
}

/** Fires "state" for each new `state`, in which a game always has its board and its whole log. */
export class Feed extends EventTarget {
  state = null;

  constructor() {
    super();
    // A phone that has slept may hold a connection that is long gone.
    const wake = () => document.hidden || this.connection?.abort(WOKEN);
    document.addEventListener("visibilitychange", wake);
    addEventListener("online", wake);
  }

  /** Call `show` with the state, now and after each change, until `signal` is aborted. */
  watch(signal, show) {
    this.addEventListener("state", () => show(this.state), { signal });
    if (this.state) show(this.state);
  }

  /** Wait until the state is at least of this version, or is of a new connection. */
  async reach(version) {
    const { connection } = this;
    while (!this.state || (this.state.version < version && this.connection === connection)) {
      await new Promise((resolve) => this.addEventListener("state", resolve, { once: true }));
    }
  }

  /** Ends only by throwing the reason why this device is shut out. */
  async follow() {
    for (;;) {
      const connection = (this.connection = new AbortController());
      const before = this.state;
      let trouble = new Error(NO_ANSWER);
      try {
        await this.listen(connection);
      } catch (error) {
        if (!(error instanceof Refusal) || error.status === NOT_LET_IN) throw error;
        trouble = error;
      }
      if (this.state !== before) continue;
      if (connection.signal.reason !== WOKEN) report(trouble);
      await sleep(1000);
    }
  }

  async listen(connection) {
    let watchdog;
    const heard = () => {
      clearTimeout(watchdog);
      watchdog = setTimeout(() => connection.abort(), SILENCE);
    };
    heard();
    let first = true;
    for await (const [name, data] of eventsOf(await ask("events", null, connection.signal))) {
      heard();
      if (name === "closed") throw new Refusal(data.error, NOT_LET_IN);
      if (name !== "state") continue;
      if (first) report();
      this.adopt({ ...data, first });
      first = false;
    }
  }

  adopt(state) {
    const { game } = state;
    if (game) {
      const last = this.state?.game;
      game.board ??= last.board;
      game.log = [...(last?.log.slice(0, game.logFrom) ?? []), ...game.log];
    }
    this.state = state;
    this.dispatchEvent(new Event("state"));
  }
}
