// What is noted beside an item: where it came from, its amendments, its guard and its track record.

import { own } from "./api.js";
import { h } from "./dom.js";
import { counted } from "./format.js";
import { badge } from "./parts.js";

const AMENDED = {
  origin: "whose words they are",
  author: "its author",
  project: "its project",
  step: "what it says",
};

/** Gives each item its `marks`. `kind` is "ids" for events, or "sessions". */
export async function addMarks(items, kind = "ids") {
  if (!items.length) return;
  const { marks } = await own.post("marks", { [kind]: items.map(({ id }) => id) });
  for (const item of items) item.marks = Object.hasOwn(marks, item.id) ? marks[item.id] : {};
}

export function markBadges({ marks = {} }) {
  const { received, amended = [], guard, track_record: record } = marks;
  const changed = amended.map((field) => AMENDED[field]).join(", ");
  return [
    guard && badge("guarded", "accent"),
    record?.failing && badge("keeps failing", "warn"),
    record?.delivered > 0 && `delivered ${counted(record.delivered, "time")}`,
    record?.refused > 0 && `refused ${counted(record.refused, "call")}`,
    changed && badge(`amended: ${changed}`),
    received && badge("from another machine"),
  ];
}

export function guardPatterns({ command, path }) {
  return [
    command && h("span", "Refuses commands that match ", h("code", command)),
    path && h("span", "Refuses writes to ", h("code", path)),
  ];
}
