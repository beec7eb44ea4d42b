// A memory in a list.

import { link } from "./address.js";
import { h } from "./dom.js";
import { clipped, day, fromOrigin, oneLine, time } from "./format.js";
import { markBadges, staleBadge } from "./marks.js";
import { memoryActions } from "./memory-actions.js";
import { badge, meta, prose } from "./widgets.js";

export const memoryLink = (id) => link("memory", { id });

export function memoryCard(memory, actions = memoryActions(memory), box = null) {
  const text = h("a.text", { href: memoryLink(memory.id) }, prose(clipped(memory.text, 600)));
  const row = { "data-row": memory.id, "data-status": memory.status, tabindex: -1 };
  return h("li.memory", row, box, text, h("footer", memoryMeta(memory), h("div.actions", actions)));
}

export function memoryMeta(memory) {
  return meta(
    memory.pinned && badge("pinned", "accent"),
    memory.status !== "current" && badge(memory.status, "warn"),
    staleBadge(memory),
    memory.conflicts.length > 0 && badge("in conflict", "bad"),
    memory.privacy !== "open" && badge(memory.privacy, "bad"),
    badge(memory.kind),
    !memory.project && badge("personal"),
    time(memory.at),
    memory.valid_until && `until ${day(memory.valid_until)}`,
    memory.origin === "user" && memory.author ? `by ${memory.author}` : fromOrigin(memory.origin),
    memory.paths.length > 0 && `for ${oneLine(memory.paths.join(", "), 70)}`,
    memory.situation && `when: ${oneLine(memory.situation.name, 70)}`,
    memory.evidence > 1 && `said ${memory.evidence} times`,
    memory.side_branch && `on ${memory.side_branch}`,
    markBadges(memory),
    memory.tags.map((tag) => (tag === "model-extracted" ? "worded by a model" : `#${tag}`)),
  );
}
