// Building elements. Text only ever becomes text nodes, so a player's name cannot become markup.

const HANDLERS = ["onclick", "onchange", "oninput", "onsubmit"];

const flat = (children) => children.flat(Infinity).filter((child) => child !== false && child != null && child !== "");

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (HANDLERS.includes(name)) element[name] = value;
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/** Replace an element's children. Lists are flattened, and false and null are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...flat(children));
  return element;
}

/** As `fill`, but an element with the same tag, id and place stays, and with it the focus and a press under way. */
export function update(element, ...children) {
  const fresh = flat(children).map((child) => (child instanceof Node ? child : new Text(child)));
  const old = [...element.childNodes];
  for (const extra of old.slice(fresh.length)) extra.remove();
  fresh.forEach((node, n) => (old[n] ? makeLike(old[n], node) : element.append(node)));
  return element;
}

function makeLike(old, fresh) {
  if (old.nodeName !== fresh.nodeName || old.id !== fresh.id) return old.replaceWith(fresh);
  if (old instanceof Text) return old.data !== fresh.data && (old.data = fresh.data);
  const { value, checked } = fresh;
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  for (const name of HANDLERS) old[name] = fresh[name];
  update(old, [...fresh.childNodes]);
  const beingTyped = old.type === "text" && old === document.activeElement;
  if (old.matches("input, select") && !beingTyped) Object.assign(old, { value, checked });
}

export const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** With no `onclick` it is dimmed, but can keep the focus. */
export const button = (label, onclick, attributes = {}) =>
  html(
    "button",
    { type: "button", onclick: onclick || null, "aria-disabled": !onclick && "true", ...attributes },
    label,
  );

let pressed = null;
addEventListener("click", (event) => event.detail === 1 && (pressed = event.target.closest("button")), true);

/** For a button that acts at once: the end of a double click that began elsewhere is no press of it. */
export const ownPress = (act) => (event) => (event.detail < 2 || pressed === event.currentTarget) && act();

/** Words for a screen reader alone. */
export const unseen = (words) => words && html("span", { class: "unseen" }, words);

/** `options` is a list of [value, label]. */
export function select(attributes, options, chosen) {
  const option = ([value, label]) => html("option", { value, selected: value === chosen }, label);
  return html("select", attributes, options.map(option));
}

export const byId = (id) => document.getElementById(id);

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export const sentence = (text) => capital(text).replace(/([^.?!])$/, "$1.");

export const percent = (share) => `${Math.round(100 * share)}%`;

export const listed = (words) => new Intl.ListFormat("en-GB").format(words);
