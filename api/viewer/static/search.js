// Search with its explanation and, before anything is asked, an overview.

import { here, link, offset, scope } from "./address.js";
import { post } from "./api.js";
import { h } from "./dom.js";
import { forget } from "./forget.js";
import { clientName, counted, fromOrigin, moment, number, oneLine, time } from "./format.js";
import { addMarks, markBadges, staleBadge } from "./marks.js";
import { memoryLink } from "./memory-card.js";
import { overview } from "./overview.js";
import { explained } from "./scores.js";
import { afterPause, badge, button, choice, empty, facts, icon, meta } from "./widgets.js";
import { pager, prose, results, tick } from "./widgets.js";

const SIZE = 20;
const KINDS = [
  ["", "All"],
  ["memory", "Memories"],
  ["user", "Prompts"],
  ["assistant", "Replies"],
  ["tool", "Tools"],
];
const ROLES = { user: "prompt", assistant: "reply", tool: "tool" };
const SHOWN_CHARACTERS = 420;
const PLANS = {
  open: "Open question",
  identifier: "Identifier",
  time: "Period of time",
  relation: "Relation",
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
  await update();
  return [
    h("h1.unseen", "Search"),
    h("div.searchbox", { role: "search" }, icon("search"), field, h("kbd", "/")),
    h(
      "div.controls",
      choice("Kind", "kind", KINDS, update),
      h("div.together", tick("All projects", "everywhere", update), date),
    ),
    element,
  ];
}

async function answer() {
  const { q, kind, date, everywhere } = here();
  const from = offset();
  const filters = {
    kinds: kind && [kind],
    as_of: date,
    all_projects: Boolean(everywhere),
    ...scope(),
  };
  const found = await post("recall", { query: q, k: from + SIZE + 1, explain: true, ...filters });
  const hits = found.hits.slice(from, from + SIZE);
  await addMarks(hits);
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

/** Output keeps its lines. Prose is run together, as its layout would push the match away. */
function matchedPart({ text, role, match_start: start }) {
  const rest = [...text].slice(start).join("");
  const tight = role === "tool" ? rest.replace(/\n\s*\n/g, "\n") : rest.replace(/\s+/g, " ");
  const shown = tight.trim().slice(0, SHOWN_CHARACTERS);
  return `${start ? "…" : ""}${shown}${shown.length < tight.trim().length ? "…" : ""}`;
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
      isMemory ? badge(`memory · ${hit.memory_kind}`, "accent") : badge(ROLES[hit.role] ?? hit.kind),
      hit.failed && badge("failed", "bad"),
      hit.tags.includes("abandoned") && badge("abandoned", "warn"),
      hit.privacy !== "open" && badge(hit.privacy, "bad"),
      hit.superseded_by && warning(hit.superseded_by, "superseded"),
      staleBadge(hit),
      hit.conflicts_with.map((id) => warning(id, "in conflict")),
      time(hit.at),
      isMemory && fromOrigin(hit.origin),
      project,
      hit.author,
      clientName(hit.agent),
      hit.side_branch && `on ${hit.side_branch}`,
      markBadges(hit),
      hit.tool && h("code", oneLine(hit.tool, 70)),
    ),
    h(hit.role === "tool" ? "a.text.mono" : "a.text", { href }, marked(text || "(empty)", terms)),
    hit.why && explained(hit.why),
  );
}

/** Terms are stems, so a word is marked if it starts with one. */
function marked(text, terms) {
  const stems = terms.slice(0, 30).filter((term) => /^[\p{L}\p{N}]{2,}$/u.test(term));
  if (!stems.length) return text;
  const words = new RegExp(`((?<![a-z0-9])(?:${stems.join("|")})[a-z]*)`, "iu");
  return text.split(words).map((part, index) => (index % 2 ? h("mark", part) : part));
}
