// Coming to the table by its link: a name, and a free seat.

import { keepKey, request } from "./api.js";
import { button, fill, html, listed, update } from "./drawing/dom.js";
import { badge } from "./drawing/wood.js";
import { showCard } from "./screen.js";

const REFRESH = 3000; // milliseconds. An invitation opens no stream, so the seats are asked for again.

/** Resolves once this device has a key of its own. */
export const join = (invitation) =>
  new Promise((resolve) => {
    const name = html("input", { maxlength: invitation.longestName, autocomplete: "given-name" });
    const choices = html("div", { class: "offers" });
    const note = html("p", { class: "note", role: "alert" });
    let joining = false;

    async function enter(seat, called = name.value.trim() || null) {
      if (joining) return;
      if (called === null) return (fill(note, "Type your name first."), name.focus());
      joining = true;
      try {
        keepKey((await request("join", { name: called, seat })).key);
        clearInterval(refreshing);
        resolve({ role: "guest" });
      } catch (error) {
        joining = false;
        fill(note, error.message);
      }
    }

    // A seat keeps its place in the list when it is taken, so that no other slides under a finger.
    function showSeats({ title, seats }) {
      const offer = ({ seat, name, colour, partners, free }) => {
        const company = partners.length > 0 && html("small", {}, `with ${listed(partners)}`);
        const words = html("span", { class: "who" }, free ? `Play ${colour.name}` : html("bdi", {}, name), company);
        return button([badge(colour), words], free && (() => enter(seat)), { class: "seat" });
      };
      const anyFree = seats.some((seat) => seat.free);
      const wait = button(anyFree ? "Join without a seat" : "Join, and wait for a seat", () => enter(null), {
        class: !anyFree && "primary",
      });
      update(choices, title && html("h2", {}, title), seats.map(offer), wait);
    }

    const refresh = () => request("start").then(showSeats, (error) => fill(note, error.message));
    const refreshing = setInterval(() => document.hidden || joining || refresh(), REFRESH);
    const watch = button("Show only the board on this screen", () => enter(null, ""), { class: "quiet" });
    showCard("Join the table", html("label", { class: "named" }, "Your name", name), choices, watch, note);
    showSeats(invitation);
    name.focus();
  });
