// The controls, lists and labels that pages share.

import { here, note, refresh, varied } from "./address.js";
import { h, put, svg } from "./dom.js";
import { number } from "./format.js";

const ICONS = {
  search: "M10.5 4a6.5 6.5 0 1 0 0 13a6.5 6.5 0 0 0 0-13M15.5 15.5L20 20",
  sessions: "M4 5h16v11H10l-4 4v-4H4zM8 9h8M8 12h5",
  memories: "M6 4h12v16l-6-4-6 4z",
  dreams: "M20 14A8 8 0 1 1 10 4a7 7 0 0 0 10 10",
  conflicts: "M4 8h14l-3-3M20 16H6l3 3",
  status: "M3 12h4l3-7 4 14 3-7h4",
  why: "M8 7l-5 5 5 5M16 7l5 5-5 5M13.5 5l-3 14",
  review: "M4 13l4 4L20 6M13 18h7",
  backtest: "M4 12a8 8 0 1 0 3-6.2M4 4v4h4M12 8v4l3 2",
  problem: "M12 4l9 16H3zM12 10v4M12 17v.1",
  lock: "M5 11h14v9H5zM8 11V8a4 4 0 0 1 8 0v3",
};
const GROWTH = 100;
const FOLDED_LINES = 12;
const FOLDED_CHARS = 1200;

export function icon(name) {
  const shape = svg("path", { d: ICONS[name] });
  return svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, shape);
}

export const badge = (text, tone = "plain") => h("span.badge", { "data-tone": tone }, text);

export function header(title, about, ...actions) {
  const words = h("div", h("h1", title), about && h("div.about", about));
  return h("header.top", words, h("div.actions", actions));
}

export const section = (title, ...body) => h("section", h("h2", title), body);

export function meta(...items) {
  const wrapped = (item) => (item instanceof Node ? item : h("span", item));
  return h("div.meta", items.flat().filter(Boolean).map(wrapped));
}

export function facts(pairs) {
  const known = Object.entries(pairs).filter(([, value]) => value);
  return h(
    "dl.facts",
    known.map(([name, value]) => h("div", h("dt", name), h("dd", value))),
  );
}

/** A text with its `commands` set as code. */
export function prose(text) {
  return text.split(/(?<!`)`([^`\n]+)`(?!`)/).map((part, index) => (index % 2 ? h("code", part) : part));
}

export function empty(picture, title, advice, ...actions) {
  return h("div.empty", icon(picture), h("h2", title), h("p", prose(advice)), actions);
}

export function failure(error) {
  if (error.status === 401) {
    const advice =
      "Run `yesterlog ui` in a terminal. Its link works once, and signs you in for a week.";
    return empty("lock", "This browser is not signed in", advice);
  }
  const title = { 0: "No connection", 404: "Not found" }[error.status] ?? "That did not work";
  const message = empty("problem", title, error.message, button("Try again", refresh));
  message.setAttribute("role", "alert");
  return message;
}

/** `key` presses it from the keyboard, while its row has the focus. */
export function button(label, onclick, { key, tone } = {}) {
  const shortcut = { "data-key": key, title: key && `${label} (${key})` };
  return h("button", { type: "button", onclick, "data-tone": tone, ...shortcut }, label);
}

/** One of a few values for a field of the address. The first is the default. */
export function choice(label, field, options, changed) {
  const option = ([value, text]) => {
    const checked = value === (here()[field] ?? "");
    const onchange = () => changed({ [field]: value });
    return h("label", h("input", { type: "radio", name: field, checked, onchange }), text);
  };
  return h("div.choice", { role: "radiogroup", "aria-label": label }, options.map(option));
}

/** The same from a longer list. */
export function menu(label, field, options, changed) {
  const option = ([value, text]) =>
    h("option", { value, selected: value === (here()[field] ?? "") }, text);
  const onchange = ({ target }) => changed({ [field]: target.value });
  return h("select", { "aria-label": label, onchange }, options.map(option));
}

export function tick(label, field, changed) {
  const onchange = ({ target }) => changed({ [field]: target.checked && "1" });
  const box = h("input", { type: "checkbox", checked: Boolean(here()[field]), onchange });
  return h("label.field", box, label);
}

/** The key / leads to the one for the field `q`. */
export function filter(label, field, changed) {
  const input = h("input", {
    id: field === "q" && "query",
    type: "search",
    value: here()[field],
    placeholder: label,
    "aria-label": label,
    oninput: afterPause(() => changed({ [field]: input.value })),
  });
  return input;
}

/** A part that the rest of the page does not wait for. */
export function later(loading, waiting = null) {
  const element = h("div.later", { "aria-busy": "true" }, waiting && h("p.muted", waiting));
  const problem = (error) => h("p.problem", { role: "alert" }, prose(error.message));
  loading.catch(problem).then((content) => (put(element, content).ariaBusy = null));
  return element;
}

/** Lines of a unified diff. A long one shows its start. */
export function diff(lines) {
  const signs = { "+": "added", "-": "removed", "@": "hunk" };
  const line = (text) => h("li", { "data-line": signs[text[0]] }, text.replace(/^@@ ?/, "⋯ "));
  return growing("ol.diff", lines, line, 40);
}

/** A part of a page that follows the address, while the controls around it keep the focus. */
export function results(load) {
  const element = h("div.results");
  let latest;
  async function update(fields) {
    if (fields && !element.isConnected) return;
    if (fields) note({ step: null, ...fields, offset: null });
    element.ariaBusy = "true";
    const mine = (latest = load().catch(failure));
    const content = await mine;
    if (mine === latest) put(element, content).ariaBusy = null;
  }
  return { element, update };
}

/** The action is dropped if the reader goes on meanwhile, as it would change the new address. */
export function afterPause(action, milliseconds = 200) {
  let timer;
  return () => {
    const visit = history.state;
    clearTimeout(timer);
    timer = setTimeout(() => history.state === visit && action(), milliseconds);
  };
}

/** With no `total`, `more` says whether a next page exists. */
export function pager({ offset, size, shown, total, more = offset + shown < total }) {
  if (!offset && !more) return null;
  const to = (label, at, key) =>
    h("a.button", { href: varied({ offset: at, step: null, line: null }), "data-key": key }, label);
  const range = `${number(offset + 1)}–${number(offset + shown)}`;
  const last = Math.floor((total - 1) / size) * size;
  return h(
    "nav.pager",
    { "aria-label": "Pages" },
    h("span", shown ? range + (total ? ` of ${number(total)}` : "") : "Past the end"),
    offset > size && to("First", 0),
    offset > 0 && to("Previous", Math.max(0, offset - size), "["),
    more && to("Next", offset + size, "]"),
    last > offset + size && to("Last", last),
  );
}

/** A list that draws its `first` items, and more on request. */
export function growing(selector, items, draw, first = 20) {
  const list = h(selector);
  const more = button("", () => grow(GROWTH));
  function grow(size) {
    const done = list.childElementCount;
    list.append(...items.slice(done, done + size).map(draw));
    const left = items.length - list.childElementCount;
    put(more, `Show more (${number(left)} left)`).hidden = !left;
  }
  grow(first);
  return [list, more];
}

/** Recorded text. A long one shows its start until it is asked for. */
export function folded(selector, text) {
  const start = text.slice(0, FOLDED_CHARS).split("\n", FOLDED_LINES).join("\n");
  if (text.length - start.length < 200) return h(selector, text);
  const element = h(selector, `${start}…`);
  const more = button(
    `Show all ${number(text.length)} characters`,
    () => {
      put(element, text).closest("[data-row]")?.focus();
      more.remove();
    },
    { tone: "quiet" },
  );
  return [element, more];
}

/** A figure, and what it counts. */
export function tile(figure, words, href = null) {
  return h(href ? "a.card.tile" : "div.card.tile", { href }, h("strong", figure), words);
}
