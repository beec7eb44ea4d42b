// Dream runs, with approve and undo.

import { here, link, offset, refresh } from "./address.js";
import { get, post } from "./api.js";
import { change, dialog, toast } from "./dialogs.js";
import { h } from "./dom.js";
import { counted, moment, oneLine, time } from "./format.js";
import { memoryLink } from "./memory-card.js";
import { badge, button, empty, growing, header, meta, pager } from "./widgets.js";

const SIZE = 10;
const STATUSES = {
  held: ["waits for review", "warn"],
  applied: ["applied", "accent"],
  settled: ["reviewed", "plain"],
  undone: ["undone", "plain"],
};
const VERBS = {
  "memory.accepted": "took effect",
  "memory.merged": "merged",
  "memory.superseded": "superseded",
  "memory.expired": "expired",
  "conflict.noted": "possible conflict",
};

export async function dreamsPage() {
  const { id, project } = here();
  if (id) {
    const back = h("a.back", { href: link("dreams") }, "Dreams");
    return [back, header("Dream run"), runCard(await get("run", { id }), 50)];
  }
  const [{ runs }, held] = await Promise.all([
    get("runs", { project, limit: SIZE + 1, offset: offset() }),
    get("runs", { project, limit: SIZE, held: true }),
  ]);
  const page = runs.slice(0, SIZE);
  const shown = offset() ? page : [...held.runs, ...page.filter((run) => run.status !== "held")];
  const dream = (event) => {
    event.target.disabled = true;
    change(() => post("dream", { project }), "The dream is done.").then(
      () => (event.target.disabled = false),
    );
  };
  const about =
    "A dream merges, supersedes and expires memories. It deletes nothing, and can be undone.";
  const advice = "The daemon dreams by itself while your agents are idle.";
  return [
    header("Dreams", about, button("Dream now", dream)),
    shown.length ? shown.map((run) => runCard(run, 5)) : empty("dreams", "No dreams yet", advice),
    pager({ offset: offset(), size: SIZE, shown: page.length, more: runs.length > SIZE }),
  ];
}

function runCard(run, size) {
  const { id, status } = run;
  const findings = [...run.decisions, ...run.conflicts];
  const approve = () =>
    change(() => post("approve", { id }), "Approved. Its decisions are in force.");
  const about = meta(
    findings.length ? badge(...STATUSES[status]) : badge("no change"),
    h("a", { href: link("dreams", { id }) }, h("strong", time(run.at, moment))),
    !run.project && badge("personal"),
    run.unattended && "unattended",
    `examined ${counted(run.examined, "memory", "memories")}`,
    findings.length > 0 && counted(run.decisions.length, "decision"),
    run.conflicts.length > 0 && counted(run.conflicts.length, "possible conflict"),
  );
  const actions = h(
    "div.actions",
    status === "held" && button("Approve", approve, { key: "a", tone: "primary" }),
    status === "held" && button("Reject", () => undo(run, "Reject"), { key: "u" }),
    status === "applied" &&
      run.decisions.length > 0 &&
      button("Undo", () => undo(run, "Undo"), { key: "u" }),
  );
  return h(
    "article.card.run",
    { "data-row": id, "data-status": status, tabindex: -1 },
    h("header", about, actions),
    status === "held" && h("p.muted", "It would retire many memories, so nothing has changed yet."),
    findings.length > 0 && growing("ol.decisions", findings, (one) => finding(one, run), size),
  );
}

function finding({ id, type, targets, texts, reason, similarity }, run) {
  const undone = run.undone.includes(id);
  const decided = type !== "conflict.noted";
  const side = (id, index) => {
    const retired = index === 0 && decided && !undone && type !== "memory.accepted";
    const text = oneLine(texts[index] ?? "(private or forgotten)", 300);
    return h(retired ? "a.text.retired" : "a.text", { href: memoryLink(id) }, text);
  };
  const alone = decided && !undone && run.decisions.length > 1 && run.status !== "settled";
  const revert = () => change(() => post("undo", { id }), "That decision is undone.");
  const evidence = meta(
    reason,
    similarity != null && `similarity ${similarity.toFixed(2)}`,
    undone && badge(decided ? "reverted" : "both are true"),
    alone && button("Revert this", revert),
  );
  return h("li", badge(VERBS[type] ?? type), h("div", targets.map(side), evidence));
}

function undo({ id, decisions }, verb) {
  async function work() {
    await post("undo", { id });
    toast(verb === "Undo" ? "Undone." : "Rejected.");
    refresh();
  }
  const effect = `Its ${counted(decisions.length, "decision")} will not hold, and no later dream will make the same again.`;
  dialog(`${verb} this run?`, h("p", effect), { confirm: verb, work });
}
