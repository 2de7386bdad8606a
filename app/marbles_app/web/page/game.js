// The game at the table, as this device may see it: with one seat, with several that share it, or with none.

import { request } from "./api.js";
import { Company, news, sceneOf, told } from "./company.js";
import { Decision } from "./decision.js";
import { Board, seenFrom } from "./drawing/board.js";
import { handOf } from "./drawing/cards.js";
import { button, html, listed, ownPress, update } from "./drawing/dom.js";
import { TurnPanel } from "./drawing/turn.js";
import { badge } from "./drawing/wood.js";
import { HostMenu } from "./menu.js";
import { RulesSheet } from "./rules.js";
import { Frame, showCard } from "./screen.js";
import { invitation } from "./seats.js";

const FAILURES = {
  0: "That may not have reached the table. Check the board, then go on.",
  409: "The game had moved on. Check the board, then go on.",
};
const MOST_STEPS = 14; // a turn is shown in the time of this many, however many marbles it moves

class Game {
  queue = Promise.resolve();
  sending = 0;
  dismissed = new Set();

  constructor(feed, start, signal) {
    const { game, you } = feed.state;
    Object.assign(this, { feed, seated: game.mine.length > 0 });
    this.plan = game.mine.length === 1 ? seenFrom(game.board, game.mine[0].seat) : game.board;
    this.board = new Board(this.plan);
    this.rules = new RulesSheet();
    this.company = new Company();
    this.aside = html("div", { class: "aside" });
    this.announcer = html("p", { class: "unseen", role: "status" });
    this.turn = this.seated && new TurnPanel(() => this.decision.putBack(), signal);
    this.caption = html("section", { class: "panel caption", "aria-label": "News", tabindex: 0 });
    const sheets = [this.rules, you.host && new HostMenu(feed, start, signal)].filter(Boolean);
    this.frame = new Frame(this.seated ? "game" : "game watching", {
      controls: sheets.map((sheet) => sheet.opener),
      board: this.board.element,
      panel: this.seated ? this.turn.element : this.caption,
      rest: [this.announcer, this.aside, this.seated && this.company.panels],
      sheets,
    });
  }

  /** Take a state from the server. What was picked lasts until the viewer's own decision is over. */
  adopt(state) {
    const { game: view, pace, first } = state;
    const stamp = view.mine.find(({ seat }) => seat === view.viewer)?.stamp;
    const decision = `${view.viewer} ${stamp}`;
    if (decision !== this.decided) this.decision = new Decision(this);
    if (view.board !== this.view?.board) this.rules.show(view.board);
    if (first) this.queue = Promise.resolve(); // what was sent over a dead connection may never be answered
    const wasCalled = this.called;
    Object.assign(this, { state, view, decided: decision, called: view.mine.find(({ acts }) => acts) });
    if (this.called && !wasCalled && state.devices.length > 1 && navigator.userActivation?.hasBeenActive)
      navigator.vibrate?.(120);
    this.board.show(sceneOf(view), view.played, MOST_STEPS * pace.step);
    this.company.show(this.plan, view);
    const last = view.log.at(-1);
    update(this.announcer, last && `${view.seats[last.seat].name} ${last.text}.`);
    this.show();
  }

  /** A question that changes nothing, for the viewer. */
  ask(act, details, seat = this.view.viewer) {
    const stamp = this.view.mine.find((mine) => mine.seat === seat)?.stamp;
    return request(`game/${act}`, { seat, stamp, ...details });
  }

  /** Do some work after all that was asked for before, so that quick presses all count, in their order. */
  inTurn(work) {
    const failed = ({ status, message }) => this.decision.tell(FAILURES[status] ?? message);
    this.sending++;
    this.show();
    this.queue = this.queue
      .then(work)
      .catch(failed)
      .then(() => (this.sending--, this.show()));
  }

  /** Each of `commands` is [act, details]. They stop at one that is refused. */
  async run(commands, seat) {
    for (const [act, details] of commands) {
      const { version, why } = await this.ask(act, details, seat);
      await this.feed.reach(version);
      if (why) return this.decision.tell(why);
    }
  }

  /** Commands for the decision that is on the screen. They are not sent for a later one. */
  send(commands) {
    const { decision } = this;
    const seat = this.view.viewer;
    decision.pick();
    this.inTurn(() => decision === this.decision && this.run(commands, seat));
  }

  post(path, body) {
    this.inTurn(async () => this.feed.reach((await request(path, body)).version));
  }

  /** Where in the log the news begins: after the viewer's last turn, but never with nothing to tell. */
  get since() {
    return Math.max(0, Math.min(this.view.since, this.view.log.length - 1));
  }

  get backTaker() {
    const able = this.view.mine.filter((mine) => mine.canTakeBack).map((mine) => mine.seat);
    return able.includes(this.view.viewer) ? this.view.viewer : able[0];
  }

  takeBack() {
    this.inTurn(() => this.backTaker !== undefined && this.run([["take-back"]], this.backTaker));
  }

  show() {
    const { view, decision, plan } = this;
    const offers = view.acting ? decision.offers(plan) : null;
    this.board.offer(offers ? offers.spots : []);
    const best = decision.hinting && decision.advice?.hints[0];
    const chosen = offers?.ready?.moves ?? best?.moves;
    const past = view.log.slice(this.seated ? this.since : -1).flatMap((entry) => entry.moves);
    this.board.trace(chosen || decision.card || view.stepsLeft ? { chosen: chosen ?? [] } : { past });
    this.frame.say(...this.prompt(offers));
    this.frame.header.classList.toggle("yours", Boolean(this.called));
    this.frame.header.ariaBusy = this.sending > 0;
    document.title = this.called ? "Your turn · Marbles" : "Marbles";
    update(this.aside, this.notices(), this.welcome());
    const note = decision.note && html("p", { class: "note", role: "status" }, decision.note);
    if (!this.seated) return update(this.caption, note, this.seatsOnOffer(), this.events());
    const picking = decision.hinting || decision.card;
    const ready = offers?.ready;
    this.turn.show({
      hand: offers ? decision.hand(plan) : this.restingHand(),
      tray: [offers?.chips, note, this.alarms(), !picking && this.events()],
      tools: [
        button("Take back", this.backTaker !== undefined && ownPress(() => this.takeBack()), { id: "take-back" }),
        button("Hint", offers && view.allow.hints && (() => decision.askForHint()), { id: "hint" }),
      ],
      confirm: ready && { label: ready.label, run: () => this.send(ready.commands) },
    });
  }

  /** The header's two lines, and the colour beside them. */
  prompt(offers) {
    const { view, called } = this;
    const name = (seat) => view.seats[seat].name;
    const colour = (seat) => this.plan.places[seat].colour;
    const [mover] = view.waitingFor;
    if (offers) {
      const whose = view.mine.length > 1 ? `${name(view.viewer)}'s turn` : "Your turn";
      return [whose, offers.ready ? "Confirm, or pick again" : offers.asks, colour(view.viewer)];
    }
    if (called) return [`${name(called.seat)}'s turn`, `Pass the screen to ${name(called.seat)}`, colour(called.seat)];
    if (mover === undefined) {
      const won = view.mine.length === 1 && view.winners.includes(view.mine[0].seat);
      const winners = `${listed(view.winners.map(name))} ${view.winners.length > 1 ? "win" : "wins"}`;
      if (!view.winners.length) return ["Nobody has won", view.status];
      return [won ? "You win!" : "The game is over", winners, colour(view.winners[0])];
    }
    if (view.giving) return ["The exchange", `Waiting for ${listed(view.waitingFor.map(name))}`];
    const { free, person, online, player } = view.seats[mover];
    const absent = free ? "Nobody has this seat yet" : person && !online && "Their device is away";
    const out = view.seats[view.viewer]?.sitsOut && "You sit out until the next deal";
    return [`${name(mover)}'s turn`, absent || out || player || view.board.title, colour(mover)];
  }

  /** The viewer's cards between turns, or on a shared screen the cover over them. */
  restingHand() {
    const { view, called } = this;
    if (view.viewer !== null) return handOf(this.plan, view.seats[view.viewer].hand);
    const look = called && ownPress(() => this.post("game/look", { seat: called.seat }));
    return called && button(`Show ${view.seats[called.seat].name}'s cards`, look, { id: "uncover", class: "draw" });
  }

  /** What others did to the viewer's marbles stays in view until a card is picked. */
  alarms() {
    const { view, decision } = this;
    const shown = !decision.card && !decision.hinting && !view.laid;
    return shown && view.hits.map(({ text }) => html("p", { class: "told alarm" }, text));
  }

  events() {
    const { view, state } = this;
    const lines = news(this.plan, view, this.since);
    if (view.trouble) {
      const retry = state.you.host && button("Try again", () => this.post("host/retry", {}), { class: "primary" });
      return [html("p", { class: "note", role: "alert" }, view.trouble), retry];
    }
    if (view.waitingFor.length) return [view.exchange && told(html("em", {}, view.exchange)), lines];
    const review =
      !state.you.screen && html("a", { class: "button primary", href: `#review/${view.name}` }, "Review the game");
    const again = state.you.host && html("a", { class: "button", href: "#new" }, "Play again");
    return [
      html("div", { class: "line" }, review, again),
      told(view.status),
      lines,
      view.file && told(`Saved in ${view.file}`),
    ];
  }

  seatsOnOffer() {
    const { view, state } = this;
    const offer = ({ free }, seat) => {
      const { colour } = this.plan.places[seat];
      const sit = () => this.post("sit", { game: view.name, seat });
      return free && button([badge(colour), `Play ${colour.name}`], sit, { id: `sit-${seat}`, class: "seat" });
    };
    const offers = view.seats.map(offer).filter(Boolean);
    return (
      !state.you.screen && view.waitingFor.length > 0 && offers.length > 0 && html("div", { class: "line" }, offers)
    );
  }

  notices() {
    const notice = (text) => {
      const dismiss = () => (this.dismissed.add(text), this.show());
      return html("p", { class: "notice" }, html("span", {}, text), button("OK", dismiss));
    };
    return this.view.notices.filter((text) => !this.dismissed.has(text)).map(notice);
  }

  welcome() {
    const { share } = this.state;
    return (
      share && this.view.seats.some((seat) => seat.free) && html("div", { class: "panel" }, invitation(this.state))
    );
  }
}

/** Follows the table from game to game. The screen is made anew when this device's seats change. */
export function showGame(feed, start, signal) {
  let shown, game;
  let life = new AbortController();
  signal.addEventListener("abort", () => life.abort());
  feed.watch(signal, (state) => {
    const wanted = `${state.game?.name} ${state.game?.mine.map((mine) => mine.seat)}`;
    if (wanted !== shown) {
      shown = wanted;
      life.abort();
      life = new AbortController();
      game = state.game && new Game(feed, start, life.signal);
      if (!game)
        showCard(`Welcome, ${state.you.name}`, html("p", {}, "The game begins here as soon as the host deals."));
    }
    game?.adopt(state);
  });
}
