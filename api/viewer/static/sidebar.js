// The project switcher, the pages, the lag and the reader's preferences.

import { here, link, showPrivate, showsPrivate } from "./address.js";
import { get } from "./api.js";
import { h, put } from "./dom.js";
import { showShortcuts } from "./keys.js";
import { health } from "./status.js";
import { button, icon } from "./widgets.js";

const THEME = "yesterlog.theme";
const PAGES = {
  search: "Overview",
  review: "Review",
  memories: "Memories",
  sessions: "Sessions",
  why: "Why",
  backtest: "Backtest",
  dreams: "Dreams",
  conflicts: "Conflicts",
  status: "Status",
};
const PARENTS = { session: "sessions", event: "sessions", memory: "memories", file: "why" };

const section = () => PARENTS[here().page] ?? here().page;
const lag = h("a.lag");
const pages = h("nav", { "aria-label": "Main" });
const switcher = h("select", {
  "aria-label": "Project",
  "data-key": "o",
  onchange: () => location.assign(link(section(), { project: switcher.value })),
});

export function buildSidebar() {
  setTheme(localStorage.getItem(THEME));
  const onchange = ({ target }) => showPrivate(target.checked);
  put(
    document.getElementById("sidebar"),
    h("div.brand", h("img", { src: "/viewer/logo.svg", alt: "" }), "Yesterlog"),
    switcher,
    pages,
    h(
      "footer",
      lag,
      h(
        "label.check",
        h("input", { type: "checkbox", checked: showsPrivate(), onchange }),
        "Show private",
      ),
      h(
        "div.actions",
        button("Theme", switchTheme, { key: "t", tone: "quiet" }),
        button("Keys", showShortcuts, { key: "?", tone: "quiet" }),
      ),
    ),
  );
}

export function drawSidebar(projects) {
  const { project } = here();
  const isListed = !project || projects.some(({ name }) => name === project);
  const all = isListed ? projects : [{ name: project }, ...projects];
  put(
    switcher,
    all.map((one) => h("option", { value: one.name }, shortName(one, all))),
  );
  Object.assign(switcher, { value: project, title: project ?? "", hidden: !projects.length });
  lag.href = link("status");
  put(pages, Object.keys(PAGES).map(pageLink));
}

function pageLink(page, index) {
  const state = { href: link(page), "aria-current": page === section() && "page" };
  const name = h("span", PAGES[page]);
  const key = h("kbd", { "aria-hidden": "true" }, `${index + 1}`);
  return h("a", { ...state, "data-key": index + 1 }, icon(page), name, key);
}

/** The last part of a remote or a path, or as much more as tells it from the other projects. */
function shortName(project, all) {
  const readable = ({ name, folder }) => (name.startsWith("commit:") && folder) || name;
  const end = (one, parts) => readable(one).split(/[/\\]/).filter(Boolean).slice(-parts).join("/");
  const isOwn = (parts) => all.every((o) => o === project || end(o, parts) !== end(project, parts));
  const parts = [1, 2].find(isOwn);
  return (parts && end(project, parts)) || project.name;
}

export async function drawLag() {
  const unknown = (error) => [error.status === 401 ? "Not signed in" : "No connection", "bad"];
  const [words, tone] = await get("status").then(health, unknown);
  put(lag, words).dataset.tone = tone;
}

/** Going back to the system's own theme follows the system again. */
function switchTheme() {
  const other = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
  const theme = localStorage.getItem(THEME) === other ? "" : other;
  localStorage.setItem(THEME, theme);
  setTheme(theme);
}

function setTheme(theme) {
  document.documentElement.style.colorScheme = theme ?? "";
}
