// Numbers, dates and short texts.

import { h } from "./dom.js";

const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const CLIPPED_LINES = 6;
const TITLE_CHARS = 120;
const CLIENTS = new Map([
  ["claude-code", "Claude Code"],
  ["codex", "Codex"],
  ["opencode", "OpenCode"],
  ["cursor", "Cursor"],
  ["pi", "Pi"],
  ["gemini", "Gemini CLI"],
  ["copilot", "Copilot CLI"],
]);
const ORIGINS = { tool: "tool output", yesterlog: "Yesterlog" };

export const fromOrigin = (origin) => `from ${ORIGINS[origin] ?? `the ${origin}`}`;
export const clientName = (agent) => CLIENTS.get(agent) ?? agent;
export const day = (at) => DAY.format(new Date(at));
export const clock = (at) => CLOCK.format(new Date(at));
export const moment = (at) => `${day(at)}, ${clock(at)}`;
export const time = (at, shown = day) => h("time", { datetime: at, title: moment(at) }, shown(at));
export const number = (value) => value.toLocaleString();
export const shortId = (id) => id.slice(0, 10);
/** Clients name sessions by UUIDs, of which the start tells enough. */
export const shortSession = (id) => id.replace(/^([\da-f]{8})-[\da-f-]{27}$/, "$1");

export function counted(count, noun, plural = `${noun}s`) {
  return `${number(count)} ${count === 1 ? noun : plural}`;
}

export function oneLine(text, length = 160) {
  const line = text
    .slice(0, 8 * length)
    .replace(/\s+/g, " ")
    .trim();
  return line.length > length ? `${line.slice(0, length - 1)}…` : line;
}

/** The start of a text, with its line breaks. */
export function clipped(text, length) {
  const start = text.trim().slice(0, length).split("\n", CLIPPED_LINES).join("\n");
  return start.length < text.trim().length ? `${start}…` : start;
}

/** A session's title is cut by the API, which leaves no mark. */
export function titleOf({ title, id }) {
  return [...title].length >= TITLE_CHARS ? `${title}…` : title || id;
}

/** A local date as a date field writes it. */
export function fieldDate(date) {
  return new Date(date - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}
