// What past sessions would have been told, as a timeline.

import { here, link, offset } from "./address.js";
import { get } from "./api.js";
import { h, put } from "./dom.js";
import { clipped, clock, counted, day, moment, number, oneLine, time } from "./format.js";
import { OCCASIONS } from "./timeline.js";
import { badge, button, empty, growing, header, later, meta, pager } from "./widgets.js";
import { prose, section, tile } from "./widgets.js";

const SIZE = 10;
// These are much alike from one session to the next, so they are folded.
const PACKS = ["start", "subagent", "compaction"];

export function backtestPage() {
  const about =
    "What your agents would have been told, had Yesterlog been there. Each moment sees only its past.";
  return [header("Backtest", about), later(replay(), "Replaying sessions…")];
}

async function replay() {
  const { project } = here();
  const from = offset();
  const page = await get("backtest_page", { project, limit: SIZE, offset: from });
  const { result, sessions, total } = page;
  if (!total) return empty("backtest", "No sessions to replay", "`yesterlog import` reads them.");
  const figures = h("div");
  async function whole() {
    const all = await get("backtest_totals", { project });
    return [h("p.count", `In all ${counted(all.total, "session")}:`), totals(all)];
  }
  const waiting = "Replaying all sessions. A long history takes minutes…";
  const widen = () => put(figures, later(whole(), waiting));
  const more = total > sessions.length && button("Count all sessions", widen);
  put(figures, h("p.count.split", "In the sessions of this page:", more), totals(page));
  return [
    figures,
    result.notes.map((note) => h("p.note", note)),
    sessions.map((session) => sessionTimeline(session, page)),
    pager({ offset: from, size: SIZE, shown: sessions.length, total }),
  ];
}

function totals({ result, occasions }) {
  const { prompt = 0, failure = 0, file = 0, command = 0 } = occasions;
  const of = (some, all) => `${number(some)} of ${number(all)}`;
  const { repeats, refusals } = result;
  const met = repeats.filter((repeat) => repeat.met).length;
  return h(
    "div.tiles",
    repeats.length > 0 && tile(of(met, repeats.length), "things you repeated, told first"),
    tile(of(prompt, result.prompts), "prompts got a lesson"),
    tile(of(failure, result.failures), "failures got a fix"),
    tile(number(file + command), "files and commands got a lesson"),
    refusals.length > 0 && tile(number(refusals.length), "calls stopped by a guard"),
    tile(number(result.median_tokens), "tokens for the median session"),
  );
}

function sessionTimeline({ id, title, first_at: began }, { result, causes }) {
  const rows = (items, kind, draw) =>
    items.filter((item) => item.session === id).map((item) => ({ ...item, kind, draw }));
  const moments = [
    ...rows(result.deliveries, "told", delivery),
    ...rows(result.repeats, "user", repeat),
    ...rows(result.refusals, "refused", refusal),
  ].sort((a, b) => new Date(a.at) - new Date(b.at));
  function row(one, index) {
    const href = one.step ? link("event", { id: one.step }) : link("session", { id });
    return h(
      "li",
      { "data-row": `${id}:${index}`, "data-kind": one.kind, tabindex: -1 },
      h("a.when", { href }, time(one.at, day(one.at) === day(began) ? clock : moment)),
      h("div.step", one.draw(one, causes[one.step])),
    );
  }
  const name = h("a.text", { href: link("session", { id }) }, oneLine(title || id, 80));
  const silent = h("p.note", "It would have been told nothing.");
  const list = moments.length ? growing("ol.timeline", moments, row) : silent;
  return section([name, meta(time(began, moment))], list);
}

const lesson = (id, text, reason) =>
  h("li", h("a.text", { href: link("event", { id }) }, prose(clipped(text, 400))), reason && meta(reason));

function delivery({ occasion, text, tokens, items }, cause) {
  const lines = items.map((item) => lesson(item.id, item.text, item.reason));
  const isFolded = PACKS.includes(occasion);
  const name = isFolded ? counted(items.length, "item") : "The exact text";
  const exact = h("details", h("summary", { "data-key": "e" }, name), h("pre", text));
  return [
    meta(
      h("strong", `Told ${OCCASIONS[occasion] ?? occasion}`),
      cause && h(occasion === "prompt" ? "span" : "code", oneLine(cause, 90)),
      counted(tokens, "token"),
    ),
    !isFolded && h("ul.lessons", lines),
    exact,
  ];
}

function repeat({ memory, text, met }, said) {
  const verdict = met ? badge("told before this", "accent") : badge("not told", "warn");
  return [
    meta(h("strong", "You said it again"), verdict, said && `“${oneLine(said, 120)}”`),
    h("ul.lessons", lesson(memory, text)),
  ];
}

function refusal({ memory, rule, subject }) {
  return [
    meta(badge("a guard would have refused", "bad"), h("code", oneLine(subject, 120))),
    h("ul.lessons", lesson(memory, rule)),
  ];
}
