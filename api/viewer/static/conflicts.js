// Memories that may contradict each other.

import { offset, paged, scope } from "./address.js";
import { get, post } from "./api.js";
import { change } from "./dialogs.js";
import { h } from "./dom.js";
import { oneLine } from "./format.js";
import { decide } from "./memory-actions.js";
import { memoryLink, memoryMeta } from "./memory-card.js";
import { button, empty, header, pager } from "./widgets.js";

const SIZE = 20;

export async function conflictsPage() {
  const load = (offset) => get("conflicts", { limit: SIZE + 1, offset, ...scope() });
  const found = await paged(SIZE, load, (page) => page.conflicts);
  const conflicts = found.conflicts.slice(0, SIZE);
  const advice = "When a dream cannot tell which of two memories is right, they show up here.";
  return [
    header(
      "Conflicts",
      "Both sides stay current until you decide. Keeping one retracts the other.",
    ),
    conflicts.length ? conflicts.map(conflictCard) : empty("conflicts", "No conflicts", advice),
    pager({
      offset: offset(),
      size: SIZE,
      shown: conflicts.length,
      more: found.conflicts.length > SIZE,
    }),
  ];
}

function conflictCard({ newer, older }) {
  const side = (name, memory, rival) =>
    h(
      "div.side",
      h("h2", name),
      h("a.text", { href: memoryLink(memory.id) }, oneLine(memory.text, 600)),
      memoryMeta({ ...memory, conflicts: [] }),
      button(`Keep the ${name}`, () => decide("retract", [rival])),
    );
  const dismiss = () =>
    change(() => post("dismiss", { id: newer.id, other: older.id }), "Both stay.");
  return h(
    "article.card.conflict",
    { "data-row": newer.id + older.id, tabindex: -1 },
    side("newer", newer, older),
    side("older", older, newer),
    h("footer", button("Both are true", dismiss, { tone: "quiet" })),
  );
}
