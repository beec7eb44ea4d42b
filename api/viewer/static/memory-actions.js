// What a user can do to memories, and taking it back.

import { here, link, refresh } from "./address.js";
import { get, post } from "./api.js";
import { change, dialog, toast } from "./dialogs.js";
import { h } from "./dom.js";
import { forget } from "./forget.js";
import { counted, oneLine } from "./format.js";
import { addMarks } from "./marks.js";
import { button, diff, prose } from "./widgets.js";

const DONE = {
  accept: "Accepted",
  dismiss: "Dismissed",
  correct: "Corrected",
  retract: "Retracted",
  pin: "Pinned",
  unpin: "Unpinned",
};
// This tab's changes, the last on top. One that cannot be undone has `advice`, so that the key
// does not reach past it to an older one.
const undoable = [];

export function memoryActions(memory, tone = "quiet") {
  const { id, pinned, status } = memory;
  const isOpen = here().page === "memory";
  const leave = () => (isOpen ? location.replace(link("memories")) : refresh());
  const act = (label, key, action) => button(label, action, { key, tone });
  const verb = (name) => () => decide(name, [memory]);
  const erase = act("Forget", "f", () => forget("Forget this memory?", { ids: [id] }, leave));
  const reword = act("Correct", "c", () => correct(memory, isOpen));
  if (status === "suggested") {
    return [act("Accept", "a", verb("accept")), reword, act("Dismiss", "d", verb("dismiss")), erase];
  }
  if (status !== "current") return [act("Pin to revive", "p", verb("pin")), erase];
  const isShown = memory.privacy === "open";
  return [
    pinned ? act("Unpin", "p", verb("unpin")) : act("Pin", "p", verb("pin")),
    reword,
    isShown && memory.project && act("Promote", "m", () => promote([memory])),
    isShown && act("Guard", "g", () => guard(memory)),
    act("Retract", "r", verb("retract")),
    erase,
  ];
}

export function decide(verb, memories) {
  return change(() => send(verb, memories));
}

async function send(verb, memories, text) {
  const decided = await post("decide", { verb, ids: memories.map(({ id }) => id), text });
  const { ids, refused, position, changed } = decided;
  const what = memories.length > 1 ? counted(ids.length, "memory", "memories") : quoted(memories[0]);
  const left = refused.length ? ` Left ${refused.length} as they were: ${refused[0]}.` : "";
  const effect = verb === "pin" && memories.length === 1 ? ` ${pinned(memories[0])}` : "";
  const undo = changed.length > 0 && button("Undo", undoLast, { key: "z" });
  // It quotes nothing, as the memory may be forgotten before this is undone.
  const name = `${DONE[verb].toLowerCase()} ${counted(ids.length, "memory", "memories")}`;
  if (undo) undoable.push({ position, changed, name });
  toast(`${DONE[verb]} ${what}.${effect}${left}`, "plain", undo);
  return ids;
}

const quoted = ({ text }) => `“${oneLine(text, 50).replace(/\.$/, "").replaceAll("`", "")}”`;

function pinned({ privacy, status }) {
  const kept = status === "current" ? "Dreams leave it alone" : "It is current again";
  if (privacy !== "open") return `${kept}. As it is ${privacy}, no session is told it.`;
  return `${kept}, and it has priority when a session starts.`;
}

export async function undoLast() {
  const last = undoable.at(-1);
  if (!last) return toast("There is nothing to undo.");
  if (last.advice) return toast(undoable.pop().advice);
  async function work() {
    await post("take_back", { position: last.position, changed: last.changed });
    undoable.pop();
  }
  await change(work, `Undone: ${last.name}.`);
  const rows = [...document.querySelectorAll("[data-row]")];
  rows.find((row) => last.changed.includes(row.dataset.row))?.focus();
}

export function correct(memory, follow = false) {
  const field = h("textarea", { rows: 4, required: true, "data-focus": true, "aria-label": "Text" });
  field.value = memory.text;
  const waits = memory.status === "suggested";
  async function work() {
    const isSame = field.value === memory.text;
    if (isSame && !waits) return;
    const [id] = await send(isSame ? "accept" : "correct", [memory], field.value);
    if (follow && !isSame) location.assign(link("memory", { id }));
    else refresh();
  }
  const about = waits
    ? "It takes effect in your words."
    : "The new text replaces the old one, which stays in its history.";
  const title = waits ? "Edit and accept" : "Correct this memory";
  dialog(title, [h("p", about, " Ctrl+Enter saves."), field], { confirm: "Save", work });
}

export async function promote(memories) {
  try {
    const asked = { ids: memories.map(({ id }) => id) };
    const { path, written, diff: lines } = await post("promote", { ...asked, dry_run: true });
    if (!written.length) return toast(`${path} has it already.`);
    async function work() {
      await post("promote", asked);
      undoable.push({ advice: `A promotion is not undone here: delete its lines from ${path}.` });
      toast(`Wrote ${counted(written.length, "lesson")} to ${path}.`);
      refresh();
    }
    const accepts = memories.some(({ status }) => status === "suggested") && ", and accepts what it writes";
    const about = h("p", "This changes ", h("code", path), accepts, ". Ctrl+Enter writes it.");
    const shown = diff(lines.split("\n").slice(2).map((line) => line.replace(/^@@.*/, "@@")));
    dialog("Promote to the rules file?", [about, shown], { confirm: "Write it", work });
  } catch (error) {
    toast(error.message, "bad");
  }
}

export async function guard(memory) {
  const { id } = memory;
  const waits = memory.status === "suggested";
  let set, proposed;
  try {
    await addMarks([memory]);
    set = memory.marks.guard;
    proposed = waits ? memory.guard : (await get("proposed_guard", { id })).proposed;
  } catch (error) {
    return toast(error.message, "bad");
  }
  const start = set ?? proposed ?? {};
  const field = (value, placeholder, more) =>
    h("input", { type: "text", value, placeholder, spellcheck: "false", ...more });
  const command = field(start.command, "^git push .*--force", { "data-focus": true });
  const path = field(start.path, "db/migrations/*");
  async function work() {
    const patterns = { command: command.value, path: path.value };
    const isEmpty = !(patterns.command || patterns.path);
    if (isEmpty && !set) throw new Error("Give a pattern, a glob or both.");
    const accepted = waits && (await post("decide", { verb: "accept", ids: [id] }));
    try {
      if (!isEmpty) await post("guard", { id, ...patterns });
    } catch (error) {
      const { position, changed } = accepted;
      if (changed?.length) await post("take_back", { position, changed });
      throw error;
    }
    // A guard keeps an earlier pattern of a kind that is left out.
    if ((set?.command && !patterns.command) || (set?.path && !patterns.path)) {
      await post("unguard", { id });
      if (!isEmpty) await post("guard", { id, ...patterns });
    }
    undoable.push({ advice: "A guard is not undone here: change or empty its patterns under Guard." });
    toast(isEmpty ? "Lifted the guard." : "Guarded. Backtest shows what it would have stopped.");
    refresh();
  }
  const advice = [
    waits && "This also accepts it.",
    set ? "Empty both to lift its guard." : proposed && "A model proposed this, so read it first.",
    "A guard is a reminder, not a sandbox; `yesterlog doctor` says whether your clients heed it.",
  ];
  const body = [
    h("p", prose(oneLine(memory.text, 300))),
    h("label.typed", "Refuse commands that match (RE2)", command),
    h("label.typed", "Refuse writes to these files (a glob)", path),
    h("p.note", prose(advice.filter(Boolean).join(" "))),
  ];
  dialog("Guard this rule", body, { confirm: "Save", work });
}
