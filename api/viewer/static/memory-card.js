// A memory in a list, and what can be done to it.

import { correct, decide, guard, promote } from "./decisions.js";
import { h } from "./dom.js";
import { forget } from "./forget.js";
import { clipped, day, oneLine, time } from "./format.js";
import { markBadges } from "./marks.js";
import { badge, button, meta } from "./parts.js";
import { here, link, refresh } from "./place.js";

export const memoryLink = (id) => link("memory", { id });

export function memoryCard(memory, actions = memoryActions(memory), box = null) {
  const text = h("a.text", { href: memoryLink(memory.id) }, clipped(memory.text, 600));
  const row = { "data-row": memory.id, "data-status": memory.status, tabindex: -1 };
  return h("li.memory", row, box, text, h("footer", memoryMeta(memory), h("div.actions", actions)));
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
    markBadges(memory),
    memory.tags.map((tag) => `#${tag}`),
  );
}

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
