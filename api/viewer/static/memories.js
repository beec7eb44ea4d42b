// The memories, today or as of a date.

import { here, offset, paged, scope } from "./address.js";
import { get } from "./api.js";
import { h } from "./dom.js";
import { forget } from "./forget.js";
import { counted, fieldDate } from "./format.js";
import { addMarks } from "./marks.js";
import { decide, memoryActions, promote } from "./memory-actions.js";
import { memoryCard } from "./memory-card.js";
import { selection } from "./selection.js";
import { afterPause, choice, empty, filter, header, menu, pager, results, tick } from "./widgets.js";

const SIZE = 50;
const DAY = 86_400_000;
const CLOCKS = [
  ["", "True then"],
  ["1", "Known then"],
];
const KINDS = [
  ["", "Any kind"],
  ...["decision", "convention", "preference", "fix", "fact"].map((kind) => [kind, kind]),
];
const ORIGINS = [
  ["", "From anyone"],
  ["user", "From the user"],
  ["agent", "From the agent"],
  ["tool", "From tool output"],
  ["yesterlog", "From Yesterlog"],
];
const IN_BULK = [
  ["Pin", "p", (chosen) => decide("pin", chosen)],
  ["Unpin", null, (chosen) => decide("unpin", chosen)],
  ["Promote", "m", promote],
  ["Retract", "r", (chosen) => decide("retract", chosen)],
  ["Forget", "f", (chosen) => forget("Forget these memories?", { ids: chosen.map(({ id }) => id) })],
];

function filters() {
  const { q, kind, origin, path, stale, never } = here();
  return { match: q, kind, origin, path, stale, never_delivered: never };
}

export async function memoriesPage() {
  let firstAt;
  const { element, update } = results(async () => {
    const { date, known, all } = here();
    const when = { [known ? "known_at" : "as_of"]: date };
    const asked = { all, limit: SIZE, ...filters(), ...when, ...scope() };
    const load = (offset) => get("memory_page", { offset, ...asked });
    const page = await paged(SIZE, load, (found) => found.memories);
    firstAt = page.first_at;
    if (!date) await addMarks(page.memories); // they tell of today
    return listing(page);
  });
  await update();
  return [
    header("Memories", "What outlasts a session. Pinned ones come first, then the newest."),
    firstAt !== null && [
      h(
        "div.controls.filters",
        filter("Filter by text", "q", update),
        filter("About a file", "path", update),
        menu("Kind", "kind", KINDS, update),
        menu("Origin", "origin", ORIGINS, update),
      ),
      h(
        "div.controls.filters",
        tick("Stale", "stale", update),
        tick("Never delivered", "never", update),
        tick("With retired", "all", update),
        timeMachine(firstAt, update),
      ),
    ],
    element,
  ];
}

/** A date field and a slider that move together. The slider's end is the present. */
function timeMachine(firstAt, update) {
  const noon = (date) => new Date(`${date}T12:00`).getTime();
  const today = noon(fieldDate(new Date()));
  const daysTo = (date) => (date ? Math.round((noon(date) - today) / DAY) : 0);
  const travel = afterPause(() => update({ date: field.value }), 100);
  function slid() {
    const days = Number(slider.value);
    field.value = days ? fieldDate(new Date(today + days * DAY)) : "";
    travel();
  }
  function typed() {
    slider.value = daysTo(field.value);
    travel();
  }
  const min = Math.min(-1, daysTo(fieldDate(new Date(firstAt ?? today))) - 1);
  const range = { type: "range", min, max: 0, value: daysTo(here().date) };
  const slider = h("input", { ...range, "aria-label": "Days from today", oninput: slid });
  const field = h("input", { type: "date", value: here().date, onchange: typed });
  const clocks = choice("Kind of time", "known", CLOCKS, update);
  return h("div.when", h("label.field", "As of", field), slider, clocks);
}

function listing({ memories, total }) {
  const { date, known } = here();
  const then = `${known ? "in the log" : "in effect"} as of ${date}`;
  if (!total && Object.values(filters()).some(Boolean))
    return empty("search", "No memory passes the filters", "Search also finds other wordings.");
  if (!total && date) return empty("memories", "No memories then", `There were none ${then}.`);
  if (!total) {
    const advice =
      'They are learned from sessions. To store one now: `yesterlog remember "Deploy on Tuesdays."`';
    return empty("memories", "No memories yet", advice);
  }
  // A past view shows past standings, and an action would apply to today's.
  const count = counted(total, "memory", "memories");
  const { bar, box } = selection(count, IN_BULK);
  const card = (memory) =>
    date ? memoryCard(memory, []) : memoryCard(memory, memoryActions(memory), box(memory));
  return [
    date ? h("p.count", `${count} ${then}`) : bar,
    h("ul.list", memories.map(card)),
    pager({ offset: offset(), size: SIZE, shown: memories.length, total }),
  ];
}
