// One session: its episodes, or its steps with a search and filters.

import { here, link, offset, scope, showsPrivate } from "./address.js";
import { get } from "./api.js";
import { h } from "./dom.js";
import { episodeCard } from "./episode-card.js";
import { forget, hidden } from "./forget.js";
import { counted, titleOf } from "./format.js";
import { addMarks } from "./marks.js";
import { sessionMeta } from "./sessions.js";
import { timeline } from "./timeline.js";
import { button, choice, empty, filter, growing, header } from "./widgets.js";
import { meta, pager, results } from "./widgets.js";

const SIZE = 100;
const VIEWS = [
  ["", "Episodes"],
  ["steps", "All steps"],
  ["prompts", "Prompts"],
  ["failures", "Failures"],
  ["changes", "Changes"],
];

const stepLink = (step) => link("session", { id: here().id, view: "steps", step });

export async function sessionPage() {
  const { id, project } = here();
  // An unknown session fails the whole page.
  const whole = await get("session_page", { session: id, limit: 1, ...scope() });
  const { session, last } = whole;
  const { element, update } = results(() => {
    const { view, step, q } = here();
    return view || step || q || offset() || !session?.steps ? steps() : episodes();
  });
  await Promise.all([update(), session && addMarks([session], "sessions")]);
  const leave = () => location.replace(link("sessions"));
  const erase = () => forget("Forget this session?", { session: id, project }, leave);
  const views = choice("Show", "view", VIEWS, (fields) => {
    if (!fields.view) search.value = "";
    update({ ...fields, q: search.value });
  });
  const search = filter("Search this session", "q", (fields) => {
    if (!here().view) views.querySelectorAll("input")[1].checked = true;
    update({ ...fields, view: here().view || "steps" });
  });
  const end = last && h("a.button", { href: stepLink(last), "data-key": "G" }, "Jump to the end");
  const about = [session && sessionMeta(session), meta(h("code", id))];
  return [
    h("a.back", { href: link("sessions") }, "Sessions"),
    header(session?.title ? titleOf(session) : "Session", about, button("Forget session", erase)),
    h("div.controls.filters", views, search, end),
    element,
  ];
}

async function steps() {
  const { id, view, step, q } = here();
  const only = view !== "steps" && view;
  const place = { limit: SIZE, offset: offset(), around: step };
  const page = await get("session_page", { session: id, only, match: q, ...place, ...scope() });
  const isFiltered = Boolean(only || q?.trim());
  if (isFiltered && !page.total) {
    const advice = q?.trim() ? "None has that text." : "This session has none.";
    return empty("search", `No ${only || "steps"} found`, advice);
  }
  await addMarks(page.entries);
  const pages = () => pager({ ...page, size: SIZE, shown: page.entries.length });
  const count = `${counted(page.total, "step")}. Click a step's time to see it among the others.`;
  return [
    isFiltered && h("p.count", count),
    pages(),
    timeline(page, step, ["failures", "changes"].includes(view)),
    pages(),
  ];
}

async function episodes() {
  const { episodes } = await get("episodes", { session: here().id, ...scope() });
  return episodes.length ? growing("div.episodes", episodes, episodeCard, 50) : steps();
}

/** Leads from any id to the page that shows it best. */
export async function eventPage() {
  const asked = here().id;
  const entry = await get("show", { id: asked, include_private: true });
  const { id, kind, project, session } = entry;
  if (here().id !== asked) return null; // the reader has gone on meanwhile
  if (kind === "erased") return header("Forgotten", "This event's text was erased.");
  if (kind === "memory") return location.replace(link("memory", { id, project }));
  if (entry.privacy !== "open" && !showsPrivate()) return hidden("step", entry);
  if (kind === "dream.completed") return location.replace(link("dreams", { id, project }));
  const place = { id: session, view: "steps", step: id, project };
  if (session) return location.replace(link("session", place));
  const around = { id, before: 20, after: 20, include_private: showsPrivate() };
  return [header("Outside any session"), timeline(await get("timeline", around), id)];
}
