// Setting up a game. The server says which options there are, and checks them.

import { patiently, request } from "./api.js";
import { Board } from "./board.js";
import { capital, fill, html } from "./dom.js";
import { badge } from "./wood.js";

const GAMES = { tock: "Four players in two teams, on a cross", jokers: "Two to eight players, on a ring" };

const select = (attributes, options, chosen) =>
  html(
    "select",
    attributes,
    options.map(([value, label]) => html("option", { value, selected: value === chosen }, label)),
  );

function savedGame({ name, error, game, players, turns, over, time }) {
  if (error) return html("li", {}, html("small", {}, error));
  const when = new Date(1000 * time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  return html(
    "li",
    {},
    html(
      "span",
      { class: "who" },
      `${capital(game)}: ${players.join(", ")}`,
      html("small", {}, `${when} · ${turns} turns`),
    ),
    html("a", { class: "button", href: `#${over ? "review" : "game"}/${name}` }, over ? "Review" : "Go on"),
  );
}

class Setup {
  constructor(main, start, signal) {
    Object.assign(this, { start, signal, rules: start.rules, seats: start.seats, asked: 0 });
    this.parts = Object.fromEntries(
      ["preview", "size", "seating", "options"].map((name) => [name, html("div", { class: name })]),
    );
    this.error = html("p", { class: "note", role: "alert" });
    this.strict = html("input", { type: "checkbox", checked: start.strict });
    this.deal = html("button", { class: "primary" }, "Deal");
    const games = Object.entries(GAMES).map(([preset, about]) => {
      const onchange = () => this.change({ preset });
      const radio = html("input", {
        type: "radio",
        name: "game",
        value: preset,
        checked: preset === this.rules.preset,
        onchange,
      });
      return html(
        "label",
        {},
        radio,
        html("span", { class: "who" }, html("b", {}, capital(preset)), html("small", {}, about)),
      );
    });
    const strictness =
      "A card once laid must be played if it can be. In jokers you press Draw yourself, or lose that card for good.";
    const form = html(
      "form",
      { class: "panel setup", onsubmit: (event) => this.begin(event) },
      html("h2", {}, "A new game"),
      html("fieldset", { class: "games", "aria-label": "Game" }, games),
      this.parts.size,
      this.parts.seating,
      html(
        "label",
        { class: "strict" },
        this.strict,
        html("span", { class: "who" }, "Strict mode", html("small", {}, strictness)),
      ),
      html("details", {}, html("summary", {}, "House rules"), this.parts.options),
      this.error,
      this.deal,
    );
    const saved =
      start.saved.length > 0 &&
      html(
        "section",
        { class: "panel saved" },
        html("h2", {}, "Saved games"),
        html("ul", {}, start.saved.map(savedGame)),
      );
    fill(main, html("div", { class: "table before" }, this.parts.preview, html("div", { class: "side" }, form, saved)));
  }

  /** Ask for the board and the form that go with some rules. Only the latest answer is used. */
  async change(rules) {
    const asked = ++this.asked;
    this.rules = rules;
    try {
      const form = await patiently(this.signal, "preview", { rules });
      if (asked !== this.asked) return;
      fill(this.error, form.fromPosition && "This game begins from the position that was given with --position.");
      this.showBoard(form.board);
      const otherGame = rules.preset !== this.game;
      if (otherGame) this.showTables(form);
      if (otherGame || form.board.places.length !== this.players) {
        this.showSeats(form.board.places);
        this.showOptions(form);
      }
      Object.assign(this, { game: rules.preset, players: form.board.places.length });
    } catch (error) {
      if (asked === this.asked) fill(this.error, error.message);
    }
  }

  showBoard(plan) {
    const board = new Board(plan, this.signal);
    const marbles = plan.places.map((place) => place.base.map(() => plan.base));
    board.show({ marbles, seats: plan.places.map((place) => place.colour), log: [] });
    fill(this.parts.preview, board.element);
    this.parts.seating
      .querySelectorAll(".team")
      .forEach((note, n) => fill(note, plan.places[n]?.team && `team ${plan.places[n].team}`));
  }

  showTables({ tables, board }) {
    const teams = this.rules.teams ?? Math.max(...board.places.map((place) => place.team));
    const chosen = tables.findIndex((table) => table.players === board.places.length && table.teams === teams);
    const onchange = ({ target }) =>
      this.change({ ...this.rules, players: tables[target.value].players, teams: tables[target.value].teams });
    fill(
      this.parts.size,
      tables.length > 1 &&
        select(
          { "aria-label": "Players", onchange },
          tables.map(({ label }, n) => [n, label]),
          chosen,
        ),
    );
  }

  showSeats(places) {
    const players = [["person", "A person"], ...this.start.agents.map((agent) => [agent, agent])];
    const row = ({ colour, team }, n) => {
      const seat = (this.seats[n] ??= { player: this.start.agents[0], name: "" });
      const name = html("input", {
        value: seat.name === colour.name ? "" : seat.name,
        placeholder: colour.name,
        maxlength: this.start.longestName,
        "aria-label": `${colour.name}'s name`,
        oninput: () => (seat.name = name.value),
      });
      const player = select(
        { "aria-label": `${colour.name}'s player`, onchange: () => (seat.player = player.value) },
        players,
        seat.player,
      );
      return html("div", {}, badge(colour), name, player, html("small", { class: "team" }, team && `team ${team}`));
    };
    fill(this.parts.seating, places.map(row));
  }

  showOptions({ options }) {
    const row = ({ name, label, value, choices }) => {
      const flag = typeof value === "boolean";
      const onchange = ({ target }) => this.change({ ...this.rules, [name]: flag ? target.checked : target.value });
      const look = flag
        ? { type: "checkbox", checked: value }
        : { value: [value].flat().join(", "), inputmode: !Array.isArray(value) && "decimal" };
      const input = choices.length
        ? select({ name, onchange }, choices, value)
        : html("input", { name, onchange, ...look });
      return html("label", {}, html("span", {}, label), input);
    };
    fill(this.parts.options, options.map(row));
  }

  async begin(event) {
    event.preventDefault();
    this.deal.disabled = true;
    fill(this.deal, "Dealing…");
    try {
      const { name } = await request("games", {
        rules: this.rules,
        seats: this.seats.slice(0, this.players),
        strict: this.strict.checked,
      });
      location.hash = `game/${name}`;
    } catch (error) {
      fill(this.error, error.message);
      fill(this.deal, "Deal").disabled = false;
    }
  }
}

export function showSetup(main, start, signal) {
  return new Setup(main, start, signal).change(start.rules);
}
