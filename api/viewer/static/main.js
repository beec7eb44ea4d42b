// Draws the page that the address names.

import { here, note } from "./address.js";
import { get, signIn } from "./api.js";
import { backtestPage } from "./backtest.js";
import { conflictsPage } from "./conflicts.js";
import { put } from "./dom.js";
import { dreamsPage } from "./dreams.js";
import { filePage } from "./file.js";
import { onClick, onKey } from "./keys.js";
import { memoriesPage } from "./memories.js";
import { memoryPage } from "./memory.js";
import { reviewPage } from "./review.js";
import { searchPage } from "./search.js";
import { eventPage, sessionPage } from "./session.js";
import { sessionsPage } from "./sessions.js";
import { buildSidebar, drawLag, drawSidebar } from "./sidebar.js";
import { statusPage } from "./status.js";
import { whyPage } from "./why.js";
import { empty, failure } from "./widgets.js";

const PAGES = new Map([
  ["search", searchPage],
  ["sessions", sessionsPage],
  ["session", sessionPage],
  ["event", eventPage],
  ["memories", memoriesPage],
  ["memory", memoryPage],
  ["dreams", dreamsPage],
  ["conflicts", conflictsPage],
  ["status", statusPage],
  ["why", whyPage],
  ["file", filePage],
  ["review", reviewPage],
  ["backtest", backtestPage],
]);
const SECONDS_BETWEEN_LOOKS = 10;
// Routes need a project, and a home may hold personal memories alone.
const NO_PROJECT = "(none)";

const main = document.getElementById("page");
const scrolled = new Map();
let projects = [];
let latest;
let lastRow;

async function load() {
  const { ticket } = here();
  if (ticket) {
    note({ ticket: null });
    await signIn(ticket);
  }
  if (!projects.some(({ name }) => name === here().project)) ({ projects } = await get("projects"));
  if ([NO_PROJECT, "", undefined].includes(here().project)) {
    note({ project: projects[0]?.name ?? NO_PROJECT });
  }
  drawSidebar(projects);
  const lost = () => empty("problem", "No such page", "Choose one of the pages in the menu.");
  return (PAGES.get(here().page) ?? lost)();
}

/** False if another drawing has begun meanwhile. `leaving` runs just before the old page goes. */
async function draw(leaving) {
  main.ariaBusy = "true";
  const mine = (latest = load().catch(failure));
  const content = await mine;
  if (mine !== latest) return false;
  leaving?.();
  put(main, content).ariaBusy = null;
  // The browser keeps titles in its history, out of reach of `forget`, so they quote nothing.
  document.title = `${here().page.replace(/^./, (first) => first.toUpperCase())} · Yesterlog`;
  return true;
}

async function arrive() {
  for (const dialog of document.querySelectorAll("dialog")) dialog.remove();
  const visit = history.state ?? Math.random();
  history.replaceState(visit, "");
  if (!(await draw())) return;
  const wanted = main.querySelector("[aria-current=step]");
  (wanted ?? main.querySelector("[data-focus]") ?? main).focus({ preventScroll: true });
  if (wanted && !scrolled.has(visit)) wanted.scrollIntoView({ block: "center" });
  else scrollTo(0, scrolled.get(visit) ?? 0);
}

async function redraw() {
  const rows = () => [...main.querySelectorAll("[data-row]")];
  let row, place;
  const isDrawn = await draw(() => (place = rows().indexOf((row = lastRow))));
  if (!isDrawn || place < 0 || document.activeElement !== document.body) return;
  const same = rows().find((one) => one.dataset.row === row.dataset.row);
  const next = same ?? rows()[place] ?? rows().at(-1);
  (next ?? main).focus({ preventScroll: true });
  if (!same) next?.scrollIntoView({ block: "nearest" });
}

/** A hidden tab asks nothing, so that it does not keep an idle daemon alive. */
async function watch() {
  if (!document.hidden) {
    await drawLag();
    if (here().page === "status" && !getSelection().toString()) await redraw();
  }
  setTimeout(watch, SECONDS_BETWEEN_LOOKS * 1000);
}

history.scrollRestoration = "manual";
addEventListener("scroll", () => main.ariaBusy || scrolled.set(history.state, scrollY));
addEventListener("hashchange", arrive);
addEventListener("refresh", ({ detail: done }) => redraw().then(done).then(drawLag));
main.addEventListener("focusin", ({ target }) => (lastRow = target.closest("[data-row]")));
addEventListener("keydown", onKey);
addEventListener("click", onClick, { capture: true });
buildSidebar();
drawSidebar(projects);
arrive().then(watch);
