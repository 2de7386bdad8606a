// Setting up a game: which one, and who sits where.

import { patiently, request } from "./api.js";
import { Board } from "./drawing/board.js";
import { button, fill, html, select, update } from "./drawing/dom.js";
import { HouseRules } from "./house.js";
import { RulesSheet } from "./rules.js";
import { results, savedGames } from "./saved.js";
import { Frame, go } from "./screen.js";
import { guestsOf, invitation, seatRows } from "./seats.js";

const STRICTNESS =
  "As with real cards: one that is laid must be played, nothing is taken back, and a card that you forget to draw is lost.";

/** The set-up that another screen has handed on, or else the last game's. */
export function draftOf(start) {
  const { rules, seats, strict } = history.state ?? start;
  return { rules, seats, strict };
}

/** Begin a game from {rules, seats, strict} and perhaps a position, and go to it. */
export async function deal(feed, draft) {
  const { version } = await request("games", { game: feed.state.game?.name ?? null, ...draft });
  await feed.reach(version);
  go("game");
}

class Setup {
  asked = 0;
  form = null;

  constructor(feed, start, signal) {
    Object.assign(this, { feed, start, signal }, draftOf(start));
    this.kept = { ...start.kept }; // each game's rules, for coming back to it
    this.houseRules = { ...start.houseRules }; // and the last that were not the standard ones
    this.greeted = new Set(feed.state.game ? feed.state.devices.map(({ id }) => id) : []);
    this.parts = {
      preview: html("div", { class: "board" }),
      guests: html("div", { class: "aside" }),
      choices: html("div", { class: "fields" }),
    };
    this.house = new HouseRules((options) => this.edit(options));
    this.rulebook = new RulesSheet();
    this.error = html("p", { class: "note", role: "alert" });
    this.dealer = button("Deal", () => this.finish((draft) => deal(feed, draft)), { class: "primary" });
    const editor = button("Set up a position", () => this.finish((draft) => go("position", draft)));
    const foot = html("div", { class: "foot" }, this.error, html("div", { class: "line" }, editor, this.dealer));
    // Not a form, since Enter in one of a form's fields would deal.
    const setup = html(
      "section",
      { class: "panel", "aria-label": "Set-up" },
      this.parts.choices,
      this.house.element,
      foot,
    );
    const back = start.resume && html("a", { class: "button", href: "#game" }, "Back to the game");
    this.frame = new Frame("before", {
      controls: [this.rulebook.opener, back],
      board: this.parts.preview,
      rest: [setup, results(start.results), savedGames(start.saved, (name) => this.resume(name))],
      sheets: [this.rulebook],
    });
    this.frame.say("A new game");
    feed.watch(signal, () => this.form && this.show());
  }

  edit(options) {
    const cards = options.cards && { cards: { ...this.rules.cards, ...options.cards } };
    return this.change({ ...this.rules, ...options, ...cards });
  }

  /** Ask for the board and the form that go with some rules. Only the latest answer is used. */
  async change(rules) {
    const asked = ++this.asked;
    this.rules = rules;
    try {
      const form = await patiently(this.signal, "preview", { rules });
      if (asked !== this.asked) return;
      this.form = form;
      this.kept[rules.preset] = rules;
      if (form.houseRules.length) this.houseRules[rules.preset] = rules;
      this.say(form.fromPosition ? "This game begins from the position that was given with --position." : "");
      this.showBoard(form.board);
      this.house.show(form);
      this.show();
    } catch (error) {
      if (asked === this.asked && !this.signal.aborted) this.say(error.message);
    }
  }

  say(message) {
    fill(this.error, message);
    this.house.blame(message);
  }

  showBoard(plan) {
    const board = new Board(plan);
    const marbles = plan.places.map((place) => place.base.map(() => plan.base));
    board.show({ marbles, names: plan.places.map((place) => place.colour.name) });
    fill(this.parts.preview, board.window, this.parts.guests);
    this.rulebook.show(plan);
    this.frame.say("A new game", plan.title);
  }

  show() {
    const { start, form } = this;
    const { state } = this.feed;
    const seats = this.seatsFor(form.players);
    this.greet(seats, state);
    const change = (n, changed) => {
      // A seat that passes from one player to another does not take its name along.
      const wasGuest = seats[n].player === "person" && (seats[n].device ?? "host") !== "host";
      const toGuest = changed.device !== undefined && changed.device !== "host";
      Object.assign(seats[n], (wasGuest || toGuest) && { name: "" }, changed);
      this.show();
    };
    const strict = html("input", {
      type: "checkbox",
      checked: this.strict,
      onchange: () => (this.strict = !this.strict),
    });
    update(this.parts.guests, state.share && html("div", { class: "panel" }, invitation(state)));
    update(
      this.parts.choices,
      html("fieldset", { class: "games", "aria-label": "Game" }, start.presets.map(this.game, this)),
      html("div", { class: "size" }, this.sizes(form)),
      this.level(seats),
      html("div", { class: "fields" }, seatRows(form.board.places, seats, start, state, change)),
      html(
        "label",
        { class: "line" },
        strict,
        html("span", { class: "who" }, "Strict mode", html("small", {}, STRICTNESS)),
      ),
      this.houseSwitch(form),
    );
  }

  /** Seats beyond the table's size are kept, for coming back to a larger one. */
  seatsFor(players) {
    const usual = this.seats.findLast((seat) => seat.player !== "person")?.player ?? this.start.usualAgent;
    while (this.seats.length < players) this.seats.push({ player: usual, name: "" });
    return this.seats.slice(0, players);
  }

  /** A guest who comes gets a free seat, or else an agent's. One who is gone leaves a free seat. */
  greet(seats, state) {
    const people = () => seats.filter((seat) => seat.player === "person");
    for (const seat of people()) {
      const known = seat.device === undefined || state.devices.some(({ id }) => id === seat.device);
      if (!known) seat.device = state.share ? null : "host";
    }
    for (const { id, screen } of guestsOf(state)) {
      const seat = people().find(({ device }) => device === null) ?? seats.find(({ player }) => player !== "person");
      const isNew = !screen && !this.greeted.has(id) && !people().some(({ device }) => device === id);
      if (isNew && seat) Object.assign(seat, { player: "person", device: id, name: "" });
      this.greeted.add(id);
    }
  }

  game({ preset, label, about }) {
    const onchange = () => this.change(this.kept[preset] ?? { preset });
    const checked = preset === this.rules.preset;
    const radio = html("input", { type: "radio", name: "game", value: preset, checked, onchange });
    const words = checked && this.form.houseRules.length ? `House rules. ${this.form.about}` : about;
    return html("label", {}, radio, html("span", { class: "who" }, html("b", {}, label), html("small", {}, words)));
  }

  sizes({ tables, players, teams }) {
    const chosen = tables.findIndex((table) => table.players === players && table.teams === teams);
    const onchange = ({ target }) => {
      const { players, teams } = tables[target.value];
      this.edit({ players, teams });
    };
    const sizes = tables.map(({ label }, n) => [n, label]);
    return tables.length > 1 && select({ "aria-label": "Players", onchange }, sizes, chosen);
  }

  level(seats) {
    const { levels, labels } = this.start;
    const [agent, ...others] = new Set(seats.map((seat) => seat.player).filter((player) => player !== "person"));
    const level = levels.includes(agent) && !others.length ? agent : "";
    const onchange = ({ target }) => {
      // With no agent yet, they take the seats that no guest has.
      const taken = agent
        ? this.seats.filter(({ player }) => player !== "person")
        : seats.filter(({ device }) => device === null);
      for (const seat of taken) seat.player = target.value;
      this.show();
    };
    const choice = select(
      { onchange },
      [["", agent ? "Mixed" : "None"], ...levels.map((one) => [one, labels[one]])],
      level,
    );
    choice.firstChild.hidden = true;
    return html("label", { class: "line" }, "Computer players", choice);
  }

  /** Shows the house rules that are on, and goes to the standard game and back. */
  houseSwitch({ houseRules, standard }) {
    const own = this.houseRules[this.rules.preset];
    const checked = houseRules.length > 0;
    const box = html("input", {
      type: "checkbox",
      checked,
      onchange: ({ target }) => this.change(target.checked ? own : standard),
    });
    const which = html("small", {}, checked ? houseRules.join(" · ") : "Off: this is the standard game.");
    return (
      own &&
      html(
        "label",
        { class: checked ? "line own on" : "line own" },
        box,
        html("span", { class: "who" }, "Use your house rules", which),
      )
    );
  }

  /** Hand the set-up to `next`, once the rules that were typed last are known to be sound. */
  async finish(next) {
    if (this.finishing) return;
    this.finishing = true;
    fill(this.dealer, "Dealing…");
    try {
      const { rules, strict } = this;
      const { players } = await request("preview", { rules });
      const seats = this.seatsFor(players).map(({ device, ...seat }) =>
        seat.player === "person" ? { ...seat, device } : seat,
      );
      history.replaceState({ rules, seats, strict }, "");
      await next({ rules, seats, strict });
    } catch (error) {
      this.say(error.message);
    }
    this.finishing = false;
    fill(this.dealer, "Deal");
  }

  async resume(name) {
    await this.feed.reach((await request("open", { name })).version);
    if (!this.signal.aborted) go("game");
  }
}

export function showSetup(feed, start, signal) {
  const setup = new Setup(feed, start, signal);
  return setup.change(setup.rules);
}
