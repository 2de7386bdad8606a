// Setting up a game: which one, and who sits where.

import { patiently, request } from "./api.js";
import { Board } from "./board.js";
import { partnerWords } from "./company.js";
import { button, fill, html, select } from "./dom.js";
import { offerRules } from "./help.js";
import { HouseRules } from "./house.js";
import { results, savedGames } from "./saved.js";
import { badge } from "./wood.js";

const STRICTNESS =
  "As with real cards: one that is laid must be played, nothing is taken back, and a card that you forget to draw is lost.";

class Setup {
  constructor(main, start, signal) {
    Object.assign(this, { start, signal, rules: start.rules, seats: start.seats, asked: 0 });
    this.kept = {}; // each game's house rules, for coming back to it
    this.parts = Object.fromEntries(["preview", "size", "seating"].map((name) => [name, html("div", { class: name })]));
    this.house = new HouseRules((options) => this.edit(options));
    this.error = html("p", { class: "note", role: "alert" });
    this.strict = html("input", { type: "checkbox", checked: start.strict });
    this.deal = button("Deal", () => this.begin(), { class: "primary" });
    const levels = [["", "Mixed"], ...start.levels.map((level) => [level, start.labels[level]])];
    this.level = select({ onchange: () => this.setLevel(this.level.value) }, levels);
    this.level.firstChild.hidden = true;
    const strictness = html("span", { class: "who" }, "Strict mode", html("small", {}, STRICTNESS));
    // Not a form, since Enter in one of a form's fields would deal.
    const setup = html(
      "section",
      { class: "panel setup" },
      html("h2", {}, "A new game"),
      html("fieldset", { class: "games", "aria-label": "Game" }, start.presets.map(this.game, this)),
      this.parts.size,
      html("label", { class: "level" }, "Computer players", this.level),
      this.parts.seating,
      html("label", { class: "strict" }, this.strict, strictness),
      this.house.element,
      html("div", { class: "foot" }, this.error, this.deal),
    );
    const side = html("div", { class: "side" }, setup, results(start.results), savedGames(start.saved));
    fill(main, html("div", { class: "table before" }, this.parts.preview, side));
  }

  game({ preset, label, about }) {
    const onchange = () => this.change(this.kept[preset] ?? { preset });
    const checked = preset === this.rules.preset;
    const radio = html("input", { type: "radio", name: "game", value: preset, checked, onchange });
    return html("label", {}, radio, html("span", { class: "who" }, html("b", {}, label), html("small", {}, about)));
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
      this.kept[rules.preset] = rules;
      this.say(form.fromPosition ? "This game begins from the position that was given with --position." : "");
      this.showBoard(form.board);
      if (rules.preset !== this.preset) this.showTables(form);
      this.preset = rules.preset;
      const teams = form.board.places.map((place) => place.team).join();
      if (teams !== this.teams) this.showSeats(form.board.places);
      this.teams = teams;
      this.house.show(form);
    } catch (error) {
      if (asked === this.asked) this.say(error.message);
    }
  }

  say(message) {
    fill(this.error, message || null);
    this.house.blame(message);
  }

  showBoard(plan) {
    const board = new Board(plan, this.signal);
    const marbles = plan.places.map((place) => place.base.map(() => plan.base));
    board.show({ marbles, guarded: [], seats: plan.places.map((place) => place.colour), log: [] });
    fill(this.parts.preview, board.element);
    offerRules(plan);
  }

  showTables({ tables, players, teams }) {
    const chosen = tables.findIndex((table) => table.players === players && table.teams === teams);
    const onchange = ({ target }) => {
      const { players, teams } = tables[target.value];
      this.edit({ players, teams });
    };
    const sizes = tables.map(({ label }, n) => [n, label]);
    fill(this.parts.size, tables.length > 1 && select({ "aria-label": "Players", onchange }, sizes, chosen));
  }

  showSeats(places) {
    const { start } = this;
    this.places = places;
    const agents = new Set([...start.levels, ...start.agents]);
    const players = [["person", "A person"], ...[...agents].map((agent) => [agent, start.labels[agent]])];
    const colours = places.map((place) => place.colour.name);
    const row = ({ colour }, n) => {
      const seat = (this.seats[n] ??= { player: this.level.value || start.usualAgent, name: "" });
      const name = html("input", {
        value: seat.name === colour.name ? "" : seat.name,
        placeholder: colour.name,
        maxlength: start.longestName,
        "aria-label": `${colour.name}'s name`,
        oninput: () => (seat.name = name.value),
      });
      const onchange = () => {
        seat.player = player.value;
        this.showLevel();
      };
      const player = select({ "aria-label": `${colour.name}'s player`, onchange }, players, seat.player);
      const partners = partnerWords(places, colours, n);
      return html("div", {}, badge(colour), name, player, partners && html("small", { class: "team" }, partners));
    };
    fill(this.parts.seating, places.map(row));
    this.showLevel();
  }

  showLevel() {
    const agents = new Set(this.seats.slice(0, this.places.length).map((seat) => seat.player));
    agents.delete("person");
    const [agent] = agents;
    this.level.value = agents.size === 1 && this.start.levels.includes(agent) ? agent : "";
  }

  setLevel(level) {
    seatAtLevel(this.seats, level);
    this.showSeats(this.places);
  }

  async begin() {
    this.deal.disabled = true;
    fill(this.deal, "Dealing…");
    try {
      const players = this.rules.players ?? (await request("preview", { rules: this.rules })).players;
      const usual = { player: this.level.value || this.start.usualAgent };
      const seats = Array.from({ length: players }, (_, n) => this.seats[n] ?? usual);
      const { name } = await request("games", { rules: this.rules, seats, strict: this.strict.checked });
      location.hash = `game/${name}`;
    } catch (error) {
      this.say(error.message);
      fill(this.deal, "Deal").disabled = false;
      this.deal.focus();
    }
  }
}

function seatAtLevel(seats, level) {
  for (const seat of seats) if (seat.player !== "person") seat.player = level;
}

/** With a `level`, which a review suggests, every agent is of that level. */
export function showSetup(main, start, signal, level) {
  if (start.levels.includes(level)) seatAtLevel(start.seats, level);
  return new Setup(main, start, signal).change(start.rules);
}
