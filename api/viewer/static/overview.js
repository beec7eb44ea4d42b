// A project's front page: what was learned, what waits, and what keeps coming back.

import { here, link, scope } from "./address.js";
import { get } from "./api.js";
import { h } from "./dom.js";
import { clipped, counted, fromOrigin, number, oneLine, time } from "./format.js";
import { addMarks, guardPatterns, markBadges } from "./marks.js";
import { memoryCard, memoryLink } from "./memory-card.js";
import { sessionRow } from "./sessions.js";
import { badge, empty, growing, icon, later, meta, prose, section, tile } from "./widgets.js";

const SHOWN = 4;
const LOOKED_AT = 40;

export async function overview() {
  const { project } = here();
  const [learned, stale, waiting, { sessions }, held, { conflicts }, guarded] = await Promise.all([
    get("memory_page", { limit: LOOKED_AT, ...scope() }),
    get("memory_page", { limit: SHOWN, stale: true, ...scope() }),
    get("review_page", { limit: SHOWN, project }),
    get("sessions", { limit: SHOWN, ...scope() }),
    get("runs", { held: true, limit: 1, project }),
    get("conflicts", { limit: 1, ...scope() }),
    get("guards", { project }),
  ]);
  if (!learned.total && !waiting.total && !sessions.length) {
    const advice =
      "`yesterlog import` reads the history that your agents have already. `yesterlog setup` records every session from now on.";
    return empty("memories", "No sessions or memories yet", advice);
  }
  const guards = guarded.guards.map((guard) => ({ ...guard, id: guard.memory }));
  // Fixes come last, as they also stand beside their errors.
  const isFix = ({ kind }) => kind === "fix";
  const newest = learned.memories.toSorted((a, b) => isFix(a) - isFix(b)).slice(0, SHOWN);
  const memories = [...newest, ...stale.memories, ...guards];
  await Promise.all([addMarks(memories), addMarks(sessions, "sessions")]);
  const notice = (page, text) => h("a.notice", { href: link(page) }, icon(page), text);
  const staleLink = link("memories", { stale: 1 });
  const card = (memory) => memoryCard(memory, []);
  return [
    h(
      "div.tiles",
      tile(number(learned.total), `${learned.total === 1 ? "memory" : "memories"} in effect`, link("memories")),
      tile(number(waiting.total), "waiting for review", link("review")),
      tile(number(stale.total), "gone stale", staleLink),
    ),
    held.runs.length > 0 && notice("dreams", "A dream run waits for your review."),
    conflicts.length > 0 && notice("conflicts", "Some memories may contradict each other."),
    h(
      "div.columns",
      h(
        "div",
        part("Waiting for review", waiting.items, suggestionRow, all(link("review"))),
        part("Learned", newest, card, all(link("memories"))),
        part("Stale: they name code that is gone", stale.memories, card, all(staleLink)),
        part("Guards", guards, guardRow),
        part("Recent sessions", sessions, sessionRow, all(link("sessions"))),
      ),
      later(habits(project), "Looking for what keeps coming back…"),
    ),
  ];
}

const all = (href) => h("a.all", { href }, "All");

function part(title, items, draw, aside = null) {
  return items.length > 0 && section([title, aside], growing("ul.list", items, draw, SHOWN));
}

/** One after the other, as each reads much of the history and hooks share the daemon. */
async function habits(project) {
  const { track_records: records } = await get("track_records", { project });
  const { requests } = await get("repeated_requests", { project });
  const { errors } = await get("recurring_errors", { project });
  const { commands } = await get("project_commands", { project });
  const advice = meta(h("span", prose("see `yesterlog learn`")));
  const failing = records.filter((record) => record.failing);
  return [
    part("Told, and you still had to say it", failing, failingRow),
    part("You keep asking for", requests, requestRow, advice),
    part("Errors that keep coming back", errors, errorRow),
    part("Commands that sessions rely on", commands, commandRow),
  ];
}

const row = (key, ...content) => h("li", { "data-row": key, tabindex: -1 }, content);
const toStep = (selector, id, text) => h(selector, { href: link("event", { id }) }, text);

function suggestionRow({ suggestion: { id, text, kind, origin, at } }) {
  const words = h("a.text", { href: link("review") }, prose(oneLine(text, 300)));
  return row(id, words, meta(badge(kind), time(at), fromOrigin(origin)));
}

function guardRow(guard) {
  const rule = h("a.text", { href: memoryLink(guard.id) }, prose(oneLine(guard.text, 300)));
  const marks = { ...guard.marks, guard: null };
  return row(`guard:${guard.id}`, rule, meta(guardPatterns(guard), markBadges({ marks })));
}

function failingRow(record) {
  const rule = h("a.text", { href: memoryLink(record.id) }, prose(oneLine(record.text, 300)));
  return row(`failing:${record.id}`, rule, meta(markBadges({ marks: { track_record: record } })));
}

function requestRow({ text, sessions, steps, at }) {
  const about = meta(`in ${counted(sessions.length, "session")}`, h("span", "last ", time(at)));
  return row(text, toStep("a.text", steps.at(-1), oneLine(text, 300)), about);
}

function errorRow({ kind, error, failures, sessions, step, at, fix }) {
  return row(
    kind,
    toStep("a.text.mono", step, oneLine(error, 200)),
    meta(
      `${counted(failures, "time")} in ${counted(sessions.length, "session")}`,
      h("span", "last ", time(at)),
      !fix && "no fix is known",
    ),
    fix &&
      h(
        "a.learned",
        { href: memoryLink(fix.id) },
        badge("fix", "accent"),
        h("span.text", prose(clipped(fix.text, 400))),
      ),
  );
}

function commandRow({ purpose, command, folder, works, step }) {
  return h(
    "li.split",
    { "data-row": purpose + command, tabindex: -1 },
    toStep("a.text.mono", step, command),
    meta(folder && `in ${folder}/`, !works && badge("no longer works", "bad"), badge(purpose)),
  );
}
