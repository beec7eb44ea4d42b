// A session's steps, with what the agent was told and what was learned.

import { here, link, refresh } from "./address.js";
import { h, put } from "./dom.js";
import { forget } from "./forget.js";
import { clock, counted, day, oneLine, shortId, time } from "./format.js";
import { markBadges } from "./marks.js";
import { memoryLink } from "./memory-card.js";
import { badge, button, diff, folded, meta, prose } from "./widgets.js";

const SPEAKERS = { user: "User", assistant: "Agent", tool: "Tool" };
const KINDS = { checkpoint: "Checkpoint", "session.compacted": "Recap, after compaction" };
export const OCCASIONS = {
  start: "at the start",
  subagent: "as a subagent started",
  prompt: "with the prompt",
  file: "at a file",
  command: "after a command",
  failure: "after a failure",
  compaction: "after compaction",
};

/** `page` is a session's page. `wanted` is the id of the row to mark, and `open` opens calls. */
export function timeline(page, wanted, open = false) {
  const { entries, deliveries = [], recaps = [], learned = {}, diffs = {} } = page;
  // The sort is stable, so a delivery follows the step that has the same time.
  const items = [...entries, ...recaps, ...deliveries].sort((a, b) => new Date(a.at) - new Date(b.at));
  const rows = items.map((item, index) => {
    const isWanted = Boolean(wanted) && item.id.startsWith(wanted);
    const told = item.occasion === "refusal" ? "refused" : "told";
    const kind = item.occasion ? told : isVoiced(item) ? "client" : (item.role ?? item.kind);
    const row = { "data-row": item.id, "data-kind": kind, "aria-current": isWanted && "step" };
    const body = item.occasion
      ? (kind === "refused" ? refusal : delivery)(item)
      : step(item, learned[item.id] ?? [], diffs[item.id], open || isWanted);
    const when = h("a.when", { href: link("event", { id: item.id }) }, time(item.at, clock));
    const isNewDay = !index || day(item.at) !== day(items[index - 1].at);
    return [isNewDay && h("li.day", day(item.at)), h("li", { ...row, tabindex: -1 }, when, body)];
  });
  return h("ol.timeline", rows);
}

/** A client may put its own words, or an agent's, in the user's place. */
const isVoiced = ({ role, origin }) => role === "user" && origin !== "user";

function step(entry, learned, changes, open) {
  const leave = () => (here().page === "event" ? location.replace(link("search")) : refresh());
  const erase = () => forget("Forget this step?", { ids: [entry.id] }, leave);
  const actions = h("div.actions", button("Forget", erase, { key: "f", tone: "quiet" }));
  const badges = [
    entry.tags.includes("abandoned") && badge("abandoned", "warn"),
    entry.privacy !== "open" && badge(entry.privacy, "bad"),
    // The session's header says where its steps came from.
    ...markBadges({ marks: { amended: entry.marks?.amended } }),
  ];
  const name = SPEAKERS[entry.role] ?? KINDS[entry.kind] ?? entry.kind;
  const speaker = meta(h("strong", name), entry.author, badges);
  if (isVoiced(entry)) {
    const from = h("strong", entry.origin === "agent" ? "From an agent" : "From the client");
    const summary = h("summary", { "data-key": "e" }, from, h("code", oneLine(entry.text)), badges);
    return h("div.step", h("details.call", { open }, summary, folded("pre", entry.text), actions));
  }
  const content = entry.tool
    ? call(entry, changes, open, badges, actions)
    : [
        h("header", speaker, actions),
        entry.title && h("h3", entry.title),
        entry.question && h("p.asked", oneLine(entry.question, 400)),
        folded("div.text", entry.text),
      ];
  return h("div.step", content, learned.map(lesson));
}

function call({ tool, text }, changes, open, badges, actions) {
  const failed = !tool.status && (tool.failed || tool.exit_code);
  const files = Object.entries(changes ?? {});
  const command = tool.input?.command ?? tool.input?.cmd;
  const signed = (sign) => files.flatMap(([, lines]) => lines).filter(([c]) => c === sign).length;
  const summary = h(
    "summary",
    { "data-key": "e" },
    h("strong", tool.name),
    h("code", oneLine(gist(tool, files) || text)),
    signed("+") > 0 && h("span.added", `+${signed("+")}`),
    signed("-") > 0 && h("span.removed", `−${signed("-")}`),
    tool.status && badge(tool.status),
    failed && badge(tool.exit_code ? `exit ${tool.exit_code}` : "failed", "bad"),
    badges,
  );
  const change = ([path, lines]) => [
    // A path that is not from the checkout's root names no file that can be shown.
    /^([/~]|\w:)/.test(path) ? h("div.path", path) : h("a.path", { href: link("file", { path }) }, path),
    diff(lines[0] === "@@" ? lines.slice(1) : lines),
  ];
  const content = () => [
    (command || !files.length) && given(tool.input),
    files.map(change),
    (command || !files.length) && folded("pre", text || "(no output)"),
    !command && files.length > 0 && h("details", h("summary", "The tool's reply"), h("pre", text)),
  ];
  // A hundred calls hold far more text than anyone opens.
  const body = h("div");
  const fill = () => body.firstChild || put(body, content());
  if (open) fill();
  return h("details.call", { open, ontoggle: fill }, summary, body, actions);
}

function gist({ input, files: named }, files) {
  if (input?.constructor !== Object) return files[0]?.[0] ?? written(input ?? "");
  const telling = ["command", "cmd", "pattern", "query", "url", "description"];
  const said = telling.map((name) => input[name]).find(Boolean);
  const paths = files.length ? files.map(([path]) => path) : named;
  const first = Object.values(input).find((value) => typeof value === "string");
  return written(said ?? (paths.join(", ") || first) ?? "");
}

/** Each argument apart, so that a text keeps its lines. */
function given(input) {
  if (input == null) return null;
  if (input.constructor !== Object) return folded("pre", written(input));
  const pair = ([name, value]) => [h("dt", name), h("dd", folded("div.text.mono", written(value)))];
  return h("dl.given", Object.entries(input).map(pair));
}

function written(value) {
  return typeof value === "string" ? value : JSON.stringify(value, null, 2);
}

function lesson(memory) {
  const text = h("span", prose(oneLine(memory.text, 300)));
  const status = memory.status !== "current" && badge(memory.status, "warn");
  return h("a.learned", { href: memoryLink(memory.id) }, badge("learned", "accent"), text, status);
}

function refusal({ query, text, items: [rule] }) {
  return h(
    "div.step",
    meta(badge("a guard refused this", "bad"), h("a", { href: memoryLink(rule.id) }, "Its rule")),
    folded("pre", query),
    h("details", h("summary", { "data-key": "e" }, "What the agent was told"), h("pre", text)),
  );
}

function delivery({ occasion, query, text, items: lines }) {
  // A summary is delivered as several lines with one id.
  const items = [...new Map(lines.map((line) => [line.id + line.reason, line])).values()];
  const when = OCCASIONS[occasion] ?? `by ${occasion}`;
  const title = occasion === "erased" ? "Told something that is forgotten since" : `Told ${when}`;
  const item = ({ id, reason }) =>
    h(
      "tr",
      h("td", h("a", { href: link("event", { id }) }, h("code", shortId(id)))),
      h("td", reason),
    );
  const summary = h("summary", { "data-key": "e" }, `Why these: ${counted(items.length, "item")}`);
  return h(
    "div.step",
    h("header", meta(h("strong", title), query && `for “${oneLine(query, 90)}”`)),
    text && h("pre", text),
    items.length > 0 && h("details", summary, h("table", items.map(item))),
  );
}
