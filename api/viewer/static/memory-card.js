// A memory in a list, and what can be done to it.

import { post } from "./api.js";
import { change, dialog, toast } from "./dialogs.js";
import { h } from "./dom.js";
import { forget } from "./forget.js";
import { day, oneLine, time } from "./format.js";
import { badge, button, meta } from "./parts.js";
import { here, link, refresh } from "./place.js";

export const memoryLink = (id) => link("memory", { id });

export function memoryCard(memory, actions = memoryActions(memory)) {
  const text = h("a.text", { href: memoryLink(memory.id) }, oneLine(memory.text, 600));
  const row = { "data-row": memory.id, "data-status": memory.status, tabindex: -1 };
  return h("li.memory", row, text, h("footer", memoryMeta(memory), h("div.actions", actions)));
}

export function memoryMeta(memory) {
  return meta(
    memory.pinned && badge("pinned", "accent"),
    memory.status !== "current" && badge(memory.status, "warn"),
    memory.stale.length > 0 && badge(`stale: ${oneLine(memory.stale.join(", "), 70)}`, "warn"),
    memory.conflicts.length > 0 && badge("in conflict", "bad"),
    memory.privacy !== "open" && badge(memory.privacy, "bad"),
    badge(memory.kind),
    !memory.project && badge("personal"),
    time(memory.at),
    memory.valid_until && `until ${day(memory.valid_until)}`,
    memory.origin === "user" && memory.author ? `by ${memory.author}` : `from the ${memory.origin}`,
    memory.paths.length > 0 && `for ${oneLine(memory.paths.join(", "), 70)}`,
    memory.situation && `when: ${oneLine(memory.situation.name, 70)}`,
    memory.evidence > 1 && `said ${memory.evidence} times`,
    memory.side_branch && `on ${memory.side_branch}`,
    memory.tags.map((tag) => `#${tag}`),
  );
}

export function memoryActions(memory, tone = "quiet") {
  const { id, pinned } = memory;
  const isCurrent = memory.status === "current";
  const isOpen = here().page === "memory";
  const leave = () => (isOpen ? location.replace(link("memories")) : refresh());
  const pin = () =>
    pinned
      ? change(() => post("unpin", { id }), "Unpinned.")
      : change(() => post("pin", { id }), "Pinned: it comes first in every session.");
  const ask = () => forget("Forget this memory?", { ids: [id] }, leave);
  const erase = button("Forget", ask, { key: "f", tone });
  const decide = (route, done) => () => change(() => post(route, { ids: [id] }), done);
  if (memory.status === "suggested") {
    return [
      button("Accept", decide("accept", "Accepted. It is in effect."), { tone }),
      button("Correct", () => correct(memory, isOpen), { key: "c", tone }),
      button("Dismiss", decide("dismiss_suggestions", "Dismissed, for good."), { tone }),
      erase,
    ];
  }
  return [
    button(pinned ? "Unpin" : isCurrent ? "Pin" : "Pin to revive", pin, { key: "p", tone }),
    isCurrent && button("Correct", () => correct(memory, isOpen), { key: "c", tone }),
    isCurrent && button("Retract", () => retract(id), { key: "r", tone }),
    erase,
  ];
}

export function retract(id) {
  change(() => post("retract", { id }), "Retracted. Pinning it would bring it back.");
}

function correct(memory, follow) {
  const field = h("textarea", {
    rows: 4,
    required: true,
    "data-focus": true,
    "aria-label": "Text",
  });
  field.value = memory.text;
  async function work() {
    if (field.value === memory.text) return;
    const { id } = await post("correct", { id: memory.id, text: field.value });
    toast("Corrected.");
    if (follow) location.assign(memoryLink(id));
    else refresh();
  }
  const about = h("p", "The new text replaces the old one, which stays in its history.");
  dialog("Correct this memory", [about, field], { confirm: "Save", work });
}
