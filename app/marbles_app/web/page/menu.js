// The host's controls during a game: seats, guests, what is allowed, and the pace.

import { request } from "./api.js";
import { button, capital, fill, html, select, update } from "./drawing/dom.js";
import { Sheet } from "./screen.js";
import { guestsOf, invitation, seatRows } from "./seats.js";

const PACES = ["slow", "normal", "fast", "instant"].map((pace) => [pace, capital(pace)]);

export class HostMenu extends Sheet {
  changes = {}; // by seat. They wait for Apply, since the arrow keys take a list through every choice on the way.
  leaving = "";

  constructor(feed, start, signal) {
    super("Menu");
    Object.assign(this, { feed, start });
    this.note = html("p", { class: "note", role: "alert" });
    this.element.append(this.note);
    feed.watch(signal, (state) => state.game && this.show());
  }

  async send(command, details) {
    try {
      await this.feed.reach((await request(`host/${command}`, details)).version);
      fill(this.note);
    } catch (error) {
      fill(this.note, error.message);
      return error;
    } finally {
      this.show();
    }
  }

  async apply() {
    const changes = Object.entries(this.changes);
    this.changes = {};
    for (const [seat, change] of changes) {
      if (await this.send("seat", { game: this.feed.state.game.name, seat: Number(seat), ...change })) return;
    }
  }

  seats(state) {
    const seats = state.game.seats.map(({ agent, name, device }, n) => ({
      player: agent ?? "person",
      name,
      device,
      ...this.changes[n],
    }));
    const change = (n, changed) => {
      this.changes[n] = { ...this.changes[n], ...changed };
      this.show();
    };
    const apply = Object.keys(this.changes).length > 0 && (() => this.apply());
    return [
      html("h3", {}, "Seats"),
      seatRows(state.game.board.places, seats, this.start, state, change),
      button("Apply", apply, { class: "primary" }),
    ];
  }

  guests(state) {
    const guests = guestsOf(state).map(({ id, name, online }) => [id, online ? name : `${name} (away)`]);
    const onchange = ({ target }) => {
      this.leaving = target.value;
      this.show();
    };
    const remove = () => {
      this.send("remove", { device: this.leaving });
      this.leaving = "";
      this.show();
    };
    const options = [["", guests.length ? "Choose a guest" : "Nobody has joined"], ...guests];
    const who = select({ "aria-label": "Guest", onchange }, options, this.leaving);
    return [html("h3", {}, "Guests"), html("div", { class: "line" }, who, button("Remove", this.leaving && remove))];
  }

  settings({ game, pace }) {
    const allow = (what, label) => {
      const onchange = ({ target }) => this.send("allow", { game: game.name, [what]: target.checked });
      return html(
        "label",
        { class: "line" },
        html("input", { type: "checkbox", checked: game.allow[what], onchange }),
        label,
      );
    };
    const onchange = ({ target }) => this.send("pace", { pace: target.value });
    return [
      html("h3", {}, "At this table"),
      allow("hints", "Allow hints"),
      !game.strict && allow("takeBack", "Allow taking a turn back"),
      html("label", { class: "line" }, "Speed of moves", select({ onchange }, PACES, pace.name)),
    ];
  }

  show() {
    const { state } = this.feed;
    update(
      this.body,
      state.share && invitation(state),
      this.seats(state),
      state.share && this.guests(state),
      this.settings(state),
      html("a", { class: "button", href: "#new" }, "New game, or a saved one"),
    );
  }
}
