// A memory's lineage as a picture. Time runs down the middle; each memory has the steps that it
// came from on its left, and the sessions that were told it on its right.

import { link } from "./address.js";
import { h, svg } from "./dom.js";
import { clientName, counted, day, oneLine, shortSession } from "./format.js";
import { memoryLink } from "./memory-card.js";

const WIDTH = 900;
const SOURCES = { title: "Learned from", x: 2, width: 240, height: 72, shape: "a.box" };
const MEMORIES = { title: "Memory", x: 296, width: 330, height: 88, shape: "a.box" };
const SESSIONS = { title: "Told to", x: 698, width: 200, height: 52, shape: "a.box.session" };
const TOP = 30;
const BETWEEN_ROWS = 46;
const BETWEEN_BOXES = 8;
const MOST_ROWS = 5;
const MOST_BESIDE = 3;
const EDGES = { "memory.merged": "merged into", "memory.superseded": "superseded by" };

export function lineagePicture(history) {
  const { lineage, memory } = history;
  const index = lineage.findIndex(({ id }) => id === memory.id);
  const start = Math.max(0, Math.min(index - (MOST_ROWS >> 1), lineage.length - MOST_ROWS));
  const shown = lineage.slice(start, start + MOST_ROWS);
  const rows = new Map();
  const shapes = [];
  let top = TOP;
  for (const record of shown) {
    const [sources, sessions] = [sourcesOf(record, history), sessionsOf(record, history)];
    const height = Math.max(
      MEMORIES.height,
      stacked(SOURCES, sources),
      stacked(SESSIONS, sessions),
    );
    const y = top + height / 2;
    rows.set(record.id, { y, place: rows.size });
    shapes.push(
      beside(SOURCES, sources, y, (at) => curve(right(SOURCES), at, MEMORIES.x, y)),
      beside(SESSIONS, sessions, y, (at) => curve(right(MEMORIES), y, SESSIONS.x, at)),
      box(MEMORIES, y, memoryBox(record, record.id === memory.id)),
    );
    top += height + BETWEEN_ROWS;
  }
  const columns = [SOURCES, MEMORIES, SESSIONS];
  const picture = svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${top - BETWEEN_ROWS + 4}`, role: "group", "aria-label": "Lineage" },
    arrowhead(),
    columns.map(({ title, x }) => svg("text.column", { x: x + 2, y: 14 }, title)),
    decisions(history.changes, rows),
    shapes,
  );
  const hidden = lineage.length - shown.length;
  const rest = `${counted(hidden, "more memory", "more memories")} in this lineage. Open the first or the last one to move along it.`;
  const figure = h("figure.lineage", picture, hidden > 0 && h("figcaption", rest));
  // A narrow window shows the middle column first.
  const centre = () => (figure.scrollLeft = (figure.scrollWidth - figure.clientWidth) / 2);
  new ResizeObserver(centre).observe(figure);
  return figure;
}

function memoryBox({ id, text, status, pinned, at }, chosen) {
  const label = `${pinned ? "pinned" : status} · ${day(at)}`;
  return { href: memoryLink(id), label, text: text || "(forgotten)", status, chosen };
}

/** A survivor also lists the sources of what was merged into it. Those are drawn at their own. */
function sourcesOf(record, { lineage, sources }) {
  const merged = lineage.filter((other) => other.merged_into === record.id);
  const inherited = new Set(merged.flatMap((other) => other.sources));
  const own = new Set(record.sources.filter((id) => !inherited.has(id)));
  const boxes = sources
    .filter(({ id }) => own.has(id))
    .map(({ id, origin, at, text }) => ({
      href: link("event", { id }),
      label: `${origin} · ${day(at)}`,
      text: text ?? "(not shown)",
    }));
  const direct = own.has(record.id) && `Stored by the ${record.origin}`;
  return boxes.length ? atMost(boxes, "step") : [{ text: direct || "The same steps" }];
}

function sessionsOf(record, { deliveries }) {
  const own = deliveries.filter((told) => told.memory === record.id);
  const lastBySession = new Map(own.map((told) => [told.session, told]));
  const boxes = [...lastBySession.values()].reverse().map(({ id, agent, at, session }) => ({
    href: link("event", { id }),
    label: `${clientName(agent) ?? "an agent"} · ${day(at)}`,
    text: session ? shortSession(session) : "no session",
  }));
  return boxes.length ? atMost(boxes, "session") : [{ text: "No session yet" }];
}

function atMost(boxes, noun) {
  if (boxes.length <= MOST_BESIDE) return boxes;
  const left = boxes.length - MOST_BESIDE + 1;
  return [...boxes.slice(0, MOST_BESIDE - 1), { text: `and ${counted(left, `more ${noun}`)}` }];
}

const right = (column) => column.x + column.width;
const stacked = (column, boxes) => boxes.length * (column.height + BETWEEN_BOXES) - BETWEEN_BOXES;

function beside(column, boxes, middle, connect) {
  const first = middle - (stacked(column, boxes) - column.height) / 2;
  return boxes.map((content, index) => {
    const y = first + index * (column.height + BETWEEN_BOXES);
    return [content.href && connect(y), box(column, y, content)];
  });
}

function box({ x, width, height, shape }, middle, { href, label, text, status, chosen }) {
  const frame = { x, y: middle - height / 2, width, height };
  const words = h("div.words", label && h("small", label), h("p", oneLine(text, 200)));
  const content = svg("foreignObject", frame, words);
  if (!href) return svg("g.aside", content);
  const state = { href, "data-status": status, "aria-current": chosen && "page" };
  return svg(
    shape,
    state,
    svg("title", oneLine(text, 400)),
    svg("rect", { ...frame, rx: 10 }),
    content,
  );
}

function curve(x1, y1, x2, y2) {
  const x = (x1 + x2) / 2;
  return svg("path.tie", { d: `M${x1} ${y1}C${x} ${y1} ${x} ${y2} ${x2} ${y2}` });
}

function decisions(changes, rows) {
  const drawable = changes.filter(
    (one) => EDGES[one.type] && one.targets.every((id) => rows.has(id)),
  );
  // Of several decisions about one pair, the one in force is drawn.
  drawable.sort((a, b) => b.cancelled - a.cancelled);
  const byPair = new Map(drawable.map((change) => [change.targets.join(), change]));
  return [...byPair.values()].map(({ type, targets, cancelled }) => {
    const [from, to] = targets.map((id) => rows.get(id));
    const [y1, y2] = [from.y + MEMORIES.height / 2, to.y - MEMORIES.height / 2];
    const adjacent = to.place === from.place + 1;
    const [middle, side] = [MEMORIES.x + MEMORIES.width / 3, right(MEMORIES)];
    const around = `M${side} ${y1 - 14}C${side + 60} ${y1} ${side + 60} ${y2} ${side + 2} ${y2 + 14}`;
    const path = {
      d: adjacent ? `M${middle} ${y1}V${y2 - 2}` : around,
      "marker-end": "url(#arrow)",
    };
    const label = adjacent
      ? { x: middle + 12, y: (y1 + y2) / 2 + 3 }
      : { x: side + 8, y: y1 + 16, "text-anchor": "end" };
    const words = svg("text", label, EDGES[type], cancelled && " (undone)");
    return svg("g.decision", { "data-cancelled": cancelled }, svg("path", path), words);
  });
}

function arrowhead() {
  const frame = { viewBox: "0 0 8 8", refX: 7, refY: 4, markerWidth: 6, markerHeight: 6 };
  return svg(
    "marker",
    { id: "arrow", orient: "auto", ...frame },
    svg("path", { d: "M0 0L8 4L0 8z" }),
  );
}
