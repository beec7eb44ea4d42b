// Where the viewer is. All of it is in the address, after the #, so every view is a link.

import { given } from "./api.js";

const PRIVATE = "yesterlog.private";

export function here() {
  const [, page, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/);
  return { ...Object.fromEntries(new URLSearchParams(query)), page: page || "search" };
}

export function link(page, fields = {}) {
  const all = { ...fields, project: fields.project || here().project, page: null };
  return `#/${page}?${new URLSearchParams(given(all))}`;
}

/** A link to this view with some fields changed. */
export function varied(fields) {
  return link(here().page, { ...here(), ...fields });
}

/** Changes the address without drawing anything, and without a step for the Back button. */
export function note(fields) {
  history.replaceState(history.state, "", varied(fields));
}

/** Draws the view again after a change, keeping the reader's place. Resolves once it is drawn. */
export function refresh() {
  return new Promise((done) => dispatchEvent(new CustomEvent("refresh", { detail: done })));
}

export function offset() {
  return Math.max(0, Number.parseInt(here().offset) || 0);
}

/** Loads the address's page of a list. If a change has emptied it, loads the last that is left. */
export async function paged(size, load, items) {
  const from = offset();
  const found = await load(from);
  if (!from || items(found).length || offset() !== from) return found;
  const before = found.total ?? (from > size && items(await load(from - size)).length ? from : 0);
  note({ offset: Math.max(0, Math.floor((before - 1) / size) * size) });
  return load(offset());
}

export function showsPrivate() {
  return sessionStorage.getItem(PRIVATE) === "true";
}

export function showPrivate(on) {
  sessionStorage.setItem(PRIVATE, on);
  refresh();
}

/** The arguments that most routes share. */
export function scope() {
  return { project: here().project, include_private: showsPrivate() };
}
