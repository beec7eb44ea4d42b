// Search with its explanation and, before anything is asked, an overview.

import { get, post } from "./api.js";
import { h } from "./dom.js";
import { forget } from "./forget.js";
import { counted, endOfDay, moment, number, oneLine, time } from "./format.js";
import { memoryCard, memoryLink } from "./memory-card.js";
import { afterPause, badge, button, choice, empty, facts, icon, meta } from "./parts.js";
import { pager, prose, results, section } from "./parts.js";
import { here, link, offset, scope } from "./place.js";
import { sessionRow } from "./sessions.js";

const SIZE = 20;
const SIGNALS_SHOWN = 8;
const KINDS = [
  ["", "All"],
  ["memory", "Memories"],
  ["user", "Prompts"],
  ["assistant", "Replies"],
  ["tool", "Tools"],
];
const SHOWN_CHARACTERS = 700;
const PLANS = {
  open: "Open question",
  identifier: "Identifier",
  time: "Period of time",
  relation: "Relation",
};
// Any other signal goes by its own name.
const SIGNALS = {
  words: "the query's words",
  all_words: "share of the words",
  phrases: "words side by side",
  new_words: "first to use the words",
  answers_words: "answers a matching question",
  window_words: "words nearby",
  leading_words: "words just before",
  wide_words: "words in the surroundings",
  session_words: "words in the session",
  session_cover: "share held by the session",
  session_best: "the session's best match",
  meaning: "close in meaning",
  window_meaning: "meaning nearby",
  session_meaning: "meaning in the session",
  no_vector_words: "words, for want of a vector",
  no_vector_window: "words nearby, for want of a vector",
  no_vector_session: "session, for want of a vector",
  said_words: "the query's words",
  said_passage: "words in one passage",
  no_vector_passage: "a passage, for want of a vector",
  episode_words: "words in the episode",
  episode_meaning: "meaning in the episode",
  request_meaning: "meaning of the request",
  reply: "is a reply",
  conclusion: "concludes a turn",
  machine_written: "written by a program",
  user: "said by the user",
  tool: "is tool output",
  memory: "is a memory",
  verbose: "length",
  recency: "age",
  link: "linked file, symbol or name",
};

export async function searchPage() {
  const { element, update } = results(() => (here().q?.trim() ? answer() : overview()));
  const ask = () => update({ q: field.value });
  const field = h("input", {
    id: "query",
    type: "search",
    value: here().q,
    placeholder: "Ask a question, or name a file, an error or a day",
    "aria-label": "Search",
    autocomplete: "off",
    "data-focus": !here().q,
    oninput: afterPause(ask),
    onkeydown: (event) => event.key === "Enter" && ask(),
  });
  const onchange = ({ target }) => update({ date: target.value });
  const date = h(
    "label.field",
    "As of",
    h("input", { type: "date", value: here().date, onchange }),
  );
  const widen = ({ target }) => update({ everywhere: target.checked && "1" });
  const box = h("input", {
    type: "checkbox",
    checked: Boolean(here().everywhere),
    onchange: widen,
  });
  await update();
  return [
    h("h1.unseen", "Search"),
    h("div.searchbox", { role: "search" }, icon("search"), field, h("kbd", "/")),
    h(
      "div.controls",
      choice("Kind", "kind", KINDS, update),
      h("label.field.last", box, "All projects"),
      date,
    ),
    element,
  ];
}

async function answer() {
  const { q, kind, date, everywhere } = here();
  const from = offset();
  const filters = {
    kinds: kind && [kind],
    as_of: endOfDay(date),
    all_projects: Boolean(everywhere),
    ...scope(),
  };
  const found = await post("recall", { query: q, k: from + SIZE + 1, explain: true, ...filters });
  const hits = found.hits.slice(from, from + SIZE);
  const terms = Object.keys(found.explanation?.terms ?? {});
  const advice = kind || date ? "Try it without the filters." : "Try other words, or all projects.";
  const erase = () =>
    forget("Forget all that contains this text?", { match: q, project: here().project });
  return [
    found.explanation && plan(found),
    found.notes.map((text) => h("p.note", prose(text))),
    found.hits.length
      ? h(
          "ol.list",
          hits.map((hit) => hitRow(hit, terms)),
        )
      : empty("search", "Nothing is known about that", advice),
    pager({ offset: from, size: SIZE, shown: hits.length, more: found.hits.length > from + SIZE }),
    hits.length > 0 &&
      h("p", button("Forget all that contains this text…", erase, { tone: "quiet" })),
  ];
}

function plan({ explanation, confidence }) {
  const counts = (entries) =>
    Object.entries(entries)
      .map(([name, count]) => `${name} (${number(count)})`)
      .join(", ");
  const searched = `searched ${counted(explanation.eligible, "text")}`;
  const sure = `confidence ${Math.round(confidence * 100)}%`;
  return h(
    "details.plan",
    h("summary", `${PLANS[explanation.plan] ?? explanation.plan} · ${searched} · ${sure}`),
    facts({
      "Terms, and the texts that hold them": counts(explanation.terms),
      "Candidates by source": counts(explanation.candidates),
      Period: explanation.period?.map(moment).join(" to "),
      Entities: explanation.entities.join(", "),
    }),
  );
}

function matchedPart({ text, match_start }) {
  const characters = [...text];
  const start = Math.max(Math.min(match_start, characters.length - SHOWN_CHARACTERS), 0);
  const end = start + SHOWN_CHARACTERS;
  const shown = characters.slice(start, end).join("");
  return `${start ? "…" : ""}${shown}${end < characters.length ? "…" : ""}`;
}

function hitRow(hit, terms) {
  const isMemory = hit.kind === "memory";
  const project = here().everywhere && hit.project;
  const href = link(isMemory ? "memory" : "event", { id: hit.id, project });
  const text = matchedPart(hit);
  const warning = (id, label) => h("a", { href: memoryLink(id) }, badge(label, "warn"));
  return h(
    "li.hit",
    { "data-row": hit.id, tabindex: -1 },
    meta(
      isMemory ? badge(`memory · ${hit.memory_kind}`, "accent") : badge(hit.role),
      hit.failed && badge("failed", "bad"),
      hit.tags.includes("abandoned") && badge("abandoned", "warn"),
      hit.privacy !== "open" && badge(hit.privacy, "bad"),
      hit.superseded_by && warning(hit.superseded_by, "superseded"),
      hit.stale.length > 0 && badge(`stale: ${oneLine(hit.stale.join(", "), 70)}`, "warn"),
      hit.conflicts_with.map((id) => warning(id, "in conflict")),
      time(hit.at),
      isMemory && `from the ${hit.origin}`,
      project,
      hit.author,
      hit.agent,
      hit.side_branch && `on ${hit.side_branch}`,
      hit.tool && h("code", oneLine(hit.tool, 70)),
    ),
    h(hit.role === "tool" ? "a.text.mono" : "a.text", { href }, marked(text || "(empty)", terms)),
    hit.why && why(hit),
  );
}

/** Terms are stems, so a word is marked if it starts with one. */
function marked(text, terms) {
  const stems = terms.slice(0, 30).filter((term) => /^[\p{L}\p{N}]{2,}$/u.test(term));
  if (!stems.length) return text;
  const words = new RegExp(`((?<![a-z0-9])(?:${stems.join("|")})[a-z]*)`, "iu");
  return text.split(words).map((part, index) => (index % 2 ? h("mark", part) : part));
}

function why(hit) {
  const signals = Object.entries(hit.why).sort((a, b) => Math.abs(b[1]) - Math.abs(a[1]));
  const named = signals.map(([name, part]) => [SIGNALS[name] ?? name.replaceAll("_", " "), part]);
  const rest = named.splice(SIGNALS_SHOWN);
  const best = named
    .filter(([, part]) => part > 0)
    .slice(0, 2)
    .map(([name]) => name);
  if (rest.length)
    named.push([counted(rest.length, "other"), rest.reduce((sum, [, part]) => sum + part, 0)]);
  const most = Math.max(...named.map(([, part]) => Math.abs(part)));
  const row = ([name, part]) => {
    const width = `${(100 * Math.abs(part)) / most}%`;
    const bar = h("div.bar", { "data-tone": part < 0 && "bad", style: { width } });
    return h("tr", h("th", name), h("td", bar), h("td", (part < 0 ? "" : "+") + part.toFixed(2)));
  };
  const summary = h("summary", { "data-key": "e" }, `Why: ${best.join(", ")}`);
  const total = h("tr", h("th", "score"), h("td"), h("td", hit.score.toFixed(2)));
  return h("details.why", summary, h("table", named.map(row), total));
}

async function overview() {
  const { project } = here();
  const [{ memories, total }, { sessions }, held, { conflicts }] = await Promise.all([
    get("memory_page", { limit: 4, ...scope() }),
    get("sessions", { limit: 5, ...scope() }),
    get("runs", { held: true, limit: 1, project }),
    get("conflicts", { limit: 1, ...scope() }),
  ]);
  if (!total && !sessions.length) {
    const advice =
      "`yesterlog import` reads the history that your agents have already. `yesterlog setup` records every session from now on.";
    return empty("memories", "No sessions or memories yet", advice);
  }
  const notice = (page, text) => h("a.notice", { href: link(page) }, icon(page), text);
  const all = (page, text) => h("a.all", { href: link(page) }, text);
  return [
    held.runs.length > 0 && notice("dreams", "A dream run waits for your review."),
    conflicts.length > 0 && notice("conflicts", "Some memories may contradict each other."),
    total > 0 &&
      section(
        ["Memories", all("memories", `All ${number(total)}`)],
        h(
          "ul.list",
          memories.map((one) => memoryCard(one)),
        ),
      ),
    sessions.length > 0 &&
      section(["Recent sessions", all("sessions", "All")], h("ul.list", sessions.map(sessionRow))),
  ];
}
