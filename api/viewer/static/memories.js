// The memories, today or as of a date.

import { get } from "./api.js";
import { h } from "./dom.js";
import { counted, day, endOfDay, fieldDate } from "./format.js";
import { memoryCard } from "./memory-card.js";
import { afterPause, choice, empty, header, pager, results } from "./parts.js";
import { here, offset, scope } from "./place.js";

const SIZE = 50;
const DAY = 86_400_000;
const SHOWN = [
  ["", "Current"],
  ["1", "With retired"],
];
const CLOCKS = [
  ["", "True then"],
  ["1", "Known then"],
];

export async function memoriesPage() {
  let firstAt;
  const { element, update } = results(async () => {
    const { date, known, all, q } = here();
    const when = { [known ? "known_at" : "as_of"]: endOfDay(date) };
    const paging = { limit: SIZE, offset: offset() };
    const page = await get("memory_page", { match: q, all, ...when, ...paging, ...scope() });
    firstAt = page.first_at;
    return listing(page);
  });
  await update();
  const filter = h("input", {
    type: "search",
    value: here().q,
    placeholder: "Filter by text",
    "aria-label": "Filter by text",
    oninput: afterPause(() => update({ q: filter.value })),
  });
  return [
    header("Memories", "What outlasts a session. Pinned ones come first, then the newest."),
    firstAt !== null && [
      timeMachine(firstAt, update),
      h("div.controls", choice("Status", "all", SHOWN, update), filter),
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
  return h("div.controls.when", h("label.field", "As of", field), slider, clocks);
}

function listing({ memories, total }) {
  const { date, known, q } = here();
  const then =
    date && `${known ? "in the log" : "as things stood"} at the end of ${day(endOfDay(date))}`;
  if (!total && q)
    return empty("search", "No memory contains that", "Search also finds other wordings.");
  if (!total && date) return empty("memories", "No memories then", `There were none ${then}.`);
  if (!total) {
    const advice =
      'They are learned from sessions. To store one now: `yesterlog remember "Deploy on Tuesdays."`';
    return empty("memories", "No memories yet", advice);
  }
  // A past view shows past standings, and an action would apply to today's.
  const card = (memory) => (date ? memoryCard(memory, []) : memoryCard(memory));
  return [
    h("p.count", counted(total, "memory", "memories"), then && `, ${then}`),
    h("ul.list", memories.map(card)),
    pager({ offset: offset(), size: SIZE, shown: memories.length, total }),
  ];
}
