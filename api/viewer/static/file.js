// A file of the checkout, beside the sessions that shaped it or one of its lines.

import { here, link, note, offset, scope } from "./address.js";
import { get } from "./api.js";
import { h } from "./dom.js";
import { number } from "./format.js";
import { memoryCard } from "./memory-card.js";
import { answers, why } from "./why.js";
import { button, header, later, pager, prose, results, section } from "./widgets.js";

const SIZE = 1000;
const LINE_CHARS = 1000;

const back = () => h("a.back", { href: link("why") }, "Files");
const chosenLine = () => Math.max(0, Number.parseInt(here().line) || 0);

export async function filePage() {
  const { path, project } = here();
  const from = chosenLine() ? Math.floor((chosenLine() - 1) / SIZE) * SIZE : offset();
  let file;
  try {
    file = await get("file_page", { path, project, limit: SIZE, offset: from });
  } catch (error) {
    if (![400, 404].includes(error.status)) throw error;
    // A file that is gone, or binary, has no lines to show but may have a history.
    const found = await why(path).catch(() => Promise.reject(error));
    return [back(), header(path, prose(error.message)), answers(found)];
  }
  const { element, update } = results(async () => {
    const line = chosenLine();
    const whole = button("Whole file", () => choose(null), { key: "w", tone: "quiet" });
    const title = line ? [`Why line ${number(line)} is there`, whole] : "What shaped this file";
    return [h("h2.split", title), answers(await why(line ? `${file.path}:${line}` : file.path))];
  });
  function choose(row) {
    code.querySelector("[aria-current]")?.removeAttribute("aria-current");
    row?.setAttribute("aria-current", "step");
    note({ line: row?.dataset.row, offset: row ? null : from });
    update();
  }
  function lineRow(text, index) {
    const line = from + index + 1;
    const state = { "aria-current": line === chosenLine() && "step" };
    const shown = text.length > LINE_CHARS ? `${text.slice(0, LINE_CHARS)}…` : text;
    return h("li", { "data-row": line, tabindex: -1, ...state }, h("span", shown));
  }
  const rowOf = ({ target }) => target.closest("li");
  const onclick = (event) => rowOf(event) && !getSelection().toString() && choose(rowOf(event));
  const onkeydown = (event) => event.key === "Enter" && choose(rowOf(event));
  const code = h("ol.card.code", { onclick, onkeydown }, file.lines.map(lineRow));
  element.append(h("p.muted", "Asking git and the log…"));
  update();
  const pages = () => pager({ offset: from, size: SIZE, shown: file.lines.length, total: file.total });
  return [
    back(),
    header(file.path, "Choose a line, with a click or with j, k and Enter, to see why it is there."),
    pages(),
    h("div.source", code, h("aside", element, later(lessons(file.path)))),
    pages(),
  ];
}

async function lessons(path) {
  const { memories, total } = await get("memory_page", { path, limit: 5, ...scope() });
  const all = h("a.all", { href: link("memories", { path }) }, `All ${number(total)}`);
  const list = h(
    "ul.list",
    memories.map((memory) => memoryCard(memory, [])),
  );
  return total > 0 && section(["Memories about it", all], list);
}
