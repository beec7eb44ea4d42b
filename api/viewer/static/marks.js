// What is noted beside an item: where it came from, its amendments, its guard and its track record.

import { post } from "./api.js";
import { h } from "./dom.js";
import { counted, oneLine } from "./format.js";
import { badge } from "./widgets.js";

const AMENDED = {
  origin: "whose words they are",
  author: "its author",
  project: "its project",
  step: "what it says",
};

/** Gives each item its `marks`. `kind` is "ids" for events, or "sessions". */
export async function addMarks(items, kind = "ids") {
  if (!items.length) return;
  const { marks } = await post("marks", { [kind]: items.map(({ id }) => id) });
  for (const item of items) item.marks = Object.hasOwn(marks, item.id) ? marks[item.id] : {};
}

export function markBadges({ marks = {} }) {
  const { received, amended = [], guard, track_record: record } = marks;
  const again = record?.said_again.length;
  const changed = amended.map((field) => AMENDED[field]).join(", ");
  return [
    guard && badge("guarded", "accent"),
    record?.failing && badge("keeps failing", "warn"),
    record?.delivered > 0 && `delivered ${counted(record.delivered, "time")}`,
    again > 0 && `said again in ${counted(again, "session")}`,
    record?.refused > 0 && `refused ${counted(record.refused, "call")}`,
    changed && badge(`amended: ${changed}`),
    received && badge("from another machine"),
  ];
}

export function staleBadge({ stale }) {
  return stale.length > 0 && badge(`stale: ${oneLine(stale.join(", "), 70)}`, "warn");
}

export function guardPatterns({ command, path }) {
  return [
    command && h("span", "Refuses commands that match ", h("code", command)),
    path && h("span", "Refuses writes to ", h("code", path)),
  ];
}
