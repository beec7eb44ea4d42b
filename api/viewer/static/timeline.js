// A session's steps, with what the agent was told and what was learned.

import { get } from "./api.js";
import { h } from "./dom.js";
import { forget } from "./forget.js";
import { clock, counted, day, oneLine, shortId, time } from "./format.js";
import { memoryLink } from "./memory-card.js";
import { badge, button, folded, header, meta, pager } from "./parts.js";
import { here, link, offset, refresh, scope, showsPrivate } from "./place.js";
import { sessionMeta } from "./sessions.js";

const SIZE = 100;
const SPEAKERS = { user: "User", assistant: "Agent", tool: "Tool" };
const OCCASIONS = {
  start: "Injected at the start",
  prompt: "Injected with the prompt",
  failure: "Injected after a failure",
  compaction: "Injected after compaction",
  erased: "Injected, and forgotten since",
};

export async function sessionPage() {
  const { id, step, project } = here();
  const fields = { session: id, limit: SIZE, offset: offset(), around: step, ...scope() };
  const { session, entries, deliveries, learned, ...range } = await get("session_page", fields);
  const leave = () => location.replace(link("sessions"));
  const erase = () => forget("Forget this session?", { session: id, project }, leave);
  const pages = () => pager({ ...range, size: SIZE, shown: entries.length });
  const about = [session && sessionMeta(session), meta(h("code", id))];
  return [
    h("a.back", { href: link("sessions") }, "Sessions"),
    header(session?.title || "Session", about, button("Forget session", erase)),
    pages(),
    timeline(entries, deliveries, learned, step),
    pages(),
  ];
}

/** Leads from any id to the page that shows it best. */
export async function eventPage() {
  const asked = { id: here().id, include_private: showsPrivate() };
  const entry = await get("show", asked);
  const { id, kind, project, session } = entry;
  if (here().id !== asked.id) return null; // the reader has gone on meanwhile
  if (kind === "erased") return header("Forgotten", "This event's text was erased.");
  if (kind === "memory") return location.replace(memoryLink(id));
  if (kind === "dream.completed") return location.replace(link("dreams", { id, project }));
  if (session) return location.replace(link("session", { id: session, step: id, project }));
  const { entries } = await get("timeline", { ...asked, before: 20, after: 20 });
  return [header("Outside any session"), timeline(entries, [], {}, id)];
}

function timeline(entries, deliveries, learned, wanted) {
  // The sort is stable, so a delivery follows the step that has the same time.
  const items = [...entries, ...deliveries].sort((a, b) => new Date(a.at) - new Date(b.at));
  const rows = items.map((item, index) => {
    const isWanted = Boolean(wanted) && item.id.startsWith(wanted);
    const kind = item.occasion ? "told" : (item.role ?? item.kind);
    const row = { "data-row": item.id, "data-kind": kind, "aria-current": isWanted && "step" };
    const body = item.occasion ? delivery(item) : step(item, learned[item.id] ?? [], isWanted);
    const when = h("a.when", { href: link("event", { id: item.id }) }, time(item.at, clock));
    const isNewDay = !index || day(item.at) !== day(items[index - 1].at);
    return [isNewDay && h("li.day", day(item.at)), h("li", { ...row, tabindex: -1 }, when, body)];
  });
  return h("ol.timeline", rows);
}

function step(entry, learned, open) {
  const leave = () => (here().page === "event" ? location.replace(link("search")) : refresh());
  const erase = () => forget("Forget this step?", { ids: [entry.id] }, leave);
  const actions = h("div.actions", button("Forget", erase, { key: "f", tone: "quiet" }));
  const isPrivate = entry.privacy !== "open" && badge(entry.privacy, "bad");
  // A client may put its own words, or a recap, in the user's place.
  const isVoiced =
    entry.role === "user" && entry.origin !== "user" && badge(`from the ${entry.origin}`);
  const speaker = meta(
    h("strong", SPEAKERS[entry.role] ?? entry.kind),
    entry.author,
    isVoiced,
    abandoned(entry.tags),
    isPrivate,
  );
  const content = entry.tool
    ? call(entry, open, isPrivate, actions)
    : [
        h("header", speaker, actions),
        entry.title && h("h3", entry.title),
        folded("div.text", entry.text),
      ];
  return h("div.step", content, learned.map(lesson));
}

function abandoned(tags) {
  return tags.includes("abandoned") && badge("abandoned", "warn");
}

function call({ tool, text, tags }, open, isPrivate, actions) {
  const failed = !tool.status && (tool.failed || tool.exit_code);
  const { input } = tool;
  const gist = input?.command ?? input?.cmd ?? input?.file_path ?? input?.path ?? input ?? text;
  const summary = h(
    "summary",
    { "data-key": "e" },
    h("strong", tool.name),
    h("code", oneLine(written(gist))),
    tool.status && badge(tool.status),
    abandoned(tags),
    failed && badge(tool.exit_code ? `exit ${tool.exit_code}` : "failed", "bad"),
    isPrivate,
  );
  const asked = input != null && folded("pre", written(input));
  return h("details.call", { open }, summary, asked, folded("pre", text || "(no output)"), actions);
}

function written(value) {
  return typeof value === "string" ? value : JSON.stringify(value, null, 2);
}

function lesson(memory) {
  const text = h("span", oneLine(memory.text, 300));
  const status = memory.status !== "current" && badge(memory.status, "warn");
  return h("a.learned", { href: memoryLink(memory.id) }, badge("learned", "accent"), text, status);
}

function delivery({ occasion, query, text, items: lines }) {
  // A summary is delivered as several lines with one id.
  const items = [...new Map(lines.map((line) => [line.id + line.reason, line])).values()];
  const title = Object.hasOwn(OCCASIONS, occasion) ? OCCASIONS[occasion] : `Told by ${occasion}`;
  const item = ({ id, score, reason }) =>
    h(
      "tr",
      h("td", h("a", { href: link("event", { id }) }, h("code", shortId(id)))),
      h("td", score?.toFixed(2) ?? "–"),
      h("td", reason),
    );
  const head = h(
    "tr",
    ["Item", "Score", "Reason"].map((name) => h("th", name)),
  );
  const summary = h("summary", { "data-key": "e" }, `Why these: ${counted(items.length, "item")}`);
  return h(
    "div.step",
    h("header", meta(h("strong", title), query && `for “${oneLine(query, 90)}”`)),
    text && h("pre", text),
    items.length > 0 && h("details", summary, h("table", head, items.map(item))),
  );
}
