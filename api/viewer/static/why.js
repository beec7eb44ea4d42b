// Why a line, a file or a commit is there.

import { post } from "./api.js";
import { h } from "./dom.js";
import { time } from "./format.js";
import { badge, empty, header, icon, meta, results } from "./parts.js";
import { here, link, scope } from "./place.js";

const EVIDENCE = {
  edit: "the edit itself",
  vote: "wrote other lines of the commit",
  commit: "made the commit",
  subagent: "its subagent worked on it",
};

export async function whyPage() {
  const { element, update } = results(answers);
  const field = h("input", {
    type: "search",
    value: here().target ?? "",
    placeholder: "src/cart.py:12, src/cart.py or a commit",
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

async function answers() {
  const target = here().target?.trim();
  if (!target) {
    const advice = "Give `PATH:LINE`, `PATH:FIRST-LAST`, `PATH` or a commit, and press Enter.";
    return empty("why", "Ask about some code", advice);
  }
  const found = await post("why", { target, limit: 20, ...scope() });
  const unknown = empty("why", "Not known", "No recorded session can be tied to this.");
  return [
    found.answers.length ? found.answers.map(answerCard) : unknown,
    found.notes.map((note) => h("p.note", note)),
  ];
}

const stepLink = (id, text) => h("a.text", { href: link("event", { id }) }, text);

function answerCard(answer) {
  const { lines, session, step, commit } = answer;
  return h(
    "article.card.answer",
    { "data-row": step + commit, tabindex: -1 },
    stepLink(answer.request_step ?? step, answer.request ?? "No request was recorded"),
    answer.reason && h("p", "Reason: ", stepLink(answer.reason_step, answer.reason)),
    commit &&
      h(
        "p",
        h("a", { href: link("why", { target: commit }) }, h("code", commit.slice(0, 10))),
        ` ${answer.subject}`,
      ),
    answer.undone.map(attempt),
    meta(
      badge(EVIDENCE[answer.evidence]),
      lines.length > 1 && `lines ${lines[0]}–${lines.at(-1)}`,
      lines.length === 1 && `line ${lines[0]}`,
      time(answer.at),
      answer.agent,
      answer.author && `for ${answer.author}`,
      h("a", { href: link("event", { id: step }) }, session ? `session ${session}` : "the step"),
    ),
  );
}

function attempt({ step, diff, reason }) {
  return h(
    "details",
    h("summary", "Tried and undone", reason && `: ${reason}`),
    h("a", { href: link("event", { id: step }) }, h("pre", diff.join("\n"))),
  );
}
