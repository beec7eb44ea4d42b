// Why a line, a file or a commit is there.

import { here, link, offset, scope } from "./address.js";
import { get, post } from "./api.js";
import { h } from "./dom.js";
import { clientName, counted, shortId, time } from "./format.js";
import { afterPause, badge, diff, empty, header, icon, meta, pager } from "./widgets.js";
import { prose, results } from "./widgets.js";

const SIZE = 50;
const EVIDENCE = {
  edit: "the edit itself",
  vote: "wrote other lines of the commit",
  commit: "made the commit",
  subagent: "its subagent worked on it",
};

export async function whyPage() {
  const { element, update } = results(() => (here().target?.trim() ? asked() : files()));
  const field = h("input", {
    id: "query",
    type: "search",
    value: here().target ?? here().q,
    placeholder: "Filter the files, or enter src/cart.py:12 or a commit",
    oninput: afterPause(() => here().target === field.value || update({ q: field.value, target: "" })),
    "aria-label": "Line, file or commit",
    "data-focus": true,
    spellcheck: "false",
  });
  const onsubmit = (event) => {
    event.preventDefault();
    update({ target: field.value });
  };
  await update();
  return [
    header("Why", "The sessions behind a line, a file or a commit."),
    h("form.searchbox", { role: "search", onsubmit }, icon("why"), field),
    element,
  ];
}

async function files() {
  const paging = { limit: SIZE, offset: offset() };
  const { files, total } = await get("file_list", { match: here().q, ...paging, ...scope() });
  if (!total) {
    const advice = "Give `PATH:LINE`, `PATH:FIRST-LAST`, `PATH` or a commit, and press Enter.";
    return empty("why", "Ask about some code", advice);
  }
  const row = ({ path, sessions }) =>
    h(
      "li.split",
      { "data-row": path, tabindex: -1 },
      h("a.text.mono", { href: link("file", { path }) }, path),
      meta(sessions > 0 && `edited in ${counted(sessions, "session")}`),
    );
  return [
    h("ul.list", files.map(row)),
    pager({ offset: offset(), size: SIZE, shown: files.length, total }),
  ];
}

async function asked() {
  const found = await why(here().target.trim());
  const place = link("file", { path: found.target, line: found.answers[0]?.lines[0] });
  const open = h("p.note", h("a", { href: place }, "Open the file"));
  return [answers(found), found.kind !== "commit" && open];
}

export const why = (target) => post("why", { target, ...scope() });

export function answers(found) {
  const unknown = empty("why", "Not known", "No recorded session can be tied to this.");
  return [
    found.answers.length ? found.answers.map(answerCard) : unknown,
    found.notes.map((note) => h("p.note", note)),
  ];
}

const stepLink = (id, text) => h("a.text", { href: link("event", { id }) }, prose(text));

function answerCard(answer) {
  const { lines, session, step, commit } = answer;
  return h(
    "article.card.answer",
    { "data-row": step + commit, tabindex: -1 },
    stepLink(answer.request_step ?? step, answer.request ?? "No request was recorded"),
    answer.reason && h("div.reason", meta("The reason given"), stepLink(answer.reason_step, answer.reason)),
    commit &&
      h(
        "p",
        h("a", { href: link("why", { target: commit }) }, h("code", shortId(commit))),
        ` ${answer.subject}`,
      ),
    answer.undone.map(attempt),
    meta(
      badge(EVIDENCE[answer.evidence]),
      lines.length > 1 && `lines ${lines[0]}–${lines.at(-1)}`,
      lines.length === 1 && `line ${lines[0]}`,
      time(answer.at),
      clientName(answer.agent),
      answer.author && `for ${answer.author}`,
      h("a", { href: link("event", { id: step }) }, session ? "In its session" : "The step"),
    ),
  );
}

function attempt({ step, diff: lines, reason }) {
  return h(
    "details",
    h("summary", "Tried and undone", reason && `: ${reason}`),
    diff(lines),
    h("a", { href: link("event", { id: step }) }, "The step"),
  );
}
