// The suggestions that wait, each with the words that it rests on.

import { here, link, offset, paged } from "./address.js";
import { get } from "./api.js";
import { h } from "./dom.js";
import { counted, fromOrigin, oneLine, time } from "./format.js";
import { correct, decide, guard, promote } from "./memory-actions.js";
import { memoryLink } from "./memory-card.js";
import { selection } from "./selection.js";
import { badge, button, empty, growing, header, meta, pager, prose } from "./widgets.js";

const SIZE = 20;
const QUOTES = 2;
const SPEAKERS = { user: "You", agent: "The agent" };
const IN_BULK = [
  ["Accept", "a", (chosen) => decide("accept", chosen)],
  ["Dismiss", "d", (chosen) => decide("dismiss", chosen)],
  ["Promote", "m", promote],
];

export async function reviewPage() {
  const load = (offset) => get("review_page", { project: here().project, limit: SIZE, offset });
  const { items, total } = await paged(SIZE, load, (page) => page.items);
  const about = "No agent is told a suggestion until you accept it. A dismissed one stays away.";
  const top = header("Review", about);
  if (!total) {
    const advice = "`yesterlog learn` finds lessons in your sessions. The doubtful ones wait here.";
    return [top, empty("review", "Nothing waits for review", advice)];
  }
  const { bar, box } = selection(counted(total, "suggestion"), IN_BULK);
  return [
    top,
    bar,
    items.map((item, index) => card(item, box, index === 0)),
    pager({ offset: offset(), size: SIZE, shown: items.length, total }),
  ];
}

function card({ suggestion, quotes, replaces }, box, isFirst) {
  const memory = { ...suggestion, status: "suggested" };
  const { id, kind, sessions, paths, situation, guard: proposed } = suggestion;
  function act(label, key, action) {
    const element = button(label, action, { key });
    element.append(h("kbd", { "aria-hidden": "true" }, key));
    return element;
  }
  const replaced = ([id, text]) =>
    h("p.note", "It would replace ", h("a", { href: memoryLink(id) }, `“${oneLine(text, 200)}”`));
  return h(
    "article.card.suggestion",
    { "data-row": id, tabindex: -1, "data-focus": isFirst },
    box(memory),
    h("a.text", { href: memoryLink(id) }, prose(suggestion.text)),
    meta(
      badge(kind),
      fromOrigin(suggestion.origin),
      sessions.length > 1 && `in ${sessions.length} sessions`,
      paths.length > 0 && `for ${oneLine(paths.join(", "), 90)}`,
      situation && `when: ${oneLine(situation.name, 70)}`,
      proposed && badge("a guard is proposed", "accent"),
    ),
    Object.entries(replaces).map(replaced),
    growing("ol.quotes", quotes, quotation, QUOTES),
    h(
      "div.actions",
      act("Accept", "a", () => decide("accept", [memory])),
      act("Edit", "e", () => correct(memory)),
      act("Dismiss", "d", () => decide("dismiss", [memory])),
      act("Promote", "m", () => promote([memory])),
      act("Guard", "g", () => guard(memory)),
    ),
  );
}

function quotation({ quote, before, after, answers }) {
  return h(
    "li",
    answers && h("p.asked", `After the agent's “${answers}”`),
    h("div.text", before, h("mark", oneLine(quote.text, 2000)), after),
    meta(
      quote.origin === "user" && quote.author ? quote.author : SPEAKERS[quote.origin],
      time(quote.at),
      h("a", { href: link("event", { id: quote.step }) }, "In its session"),
    ),
  );
}
