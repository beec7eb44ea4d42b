// Draws the page that the address names.

import { get, signIn } from "./api.js";
import { conflictsPage } from "./conflicts.js";
import { put } from "./dom.js";
import { dreamsPage } from "./dreams.js";
import { onKey } from "./keys.js";
import { memoriesPage } from "./memories.js";
import { memoryPage } from "./memory.js";
import { empty, failure } from "./parts.js";
import { here, note } from "./place.js";
import { searchPage } from "./search.js";
import { sessionsPage } from "./sessions.js";
import { buildSidebar, drawLag, drawSidebar } from "./sidebar.js";
import { statusPage } from "./status.js";
import { eventPage, sessionPage } from "./timeline.js";
import { whyPage } from "./why.js";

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

/** False if another drawing has begun meanwhile. */
async function draw() {
  main.ariaBusy = "true";
  const mine = (latest = load().catch(failure));
  const content = await mine;
  if (mine !== latest) return false;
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
  const row = lastRow;
  const place = rows().indexOf(row);
  if (!(await draw()) || place < 0 || document.activeElement !== document.body) return;
  const same = rows().find((one) => one.dataset.row === row.dataset.row);
  (same ?? rows()[place] ?? main).focus({ preventScroll: true });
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
addEventListener("refresh", () => redraw().then(drawLag));
main.addEventListener("focusin", ({ target }) => (lastRow = target.closest("[data-row]")));
addEventListener("keydown", onKey);
buildSidebar();
drawSidebar(projects);
arrive().then(watch);
