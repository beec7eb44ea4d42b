// One task of a session: what was asked, what was done and how it ended.

import { link } from "./address.js";
import { h } from "./dom.js";
import { counted, moment, shortId, time } from "./format.js";
import { badge, growing, meta, prose } from "./widgets.js";

const ENDINGS = {
  merged: ["merged", "accent"],
  committed: ["committed", "accent"],
  undone: ["undone", "warn"],
  open: ["left open", "warn"],
  answered: ["answered"],
};

export function episodeCard(episode) {
  const { session, project } = episode;
  const stepLink = (step) => link("session", { id: session, view: "steps", step, project });
  const to = (step, ...text) => h("a", { href: stepLink(step) }, text);
  const part = (name, items, draw) =>
    items.length > 0 && [h("dt", name), h("dd", growing("ul", items, (i) => h("li", draw(i)), 6))];
  const run = ({ command, passed, step }) => [
    to(step, h("code", command)),
    " ",
    passed ? badge("passed") : badge("failed", "bad"),
  ];
  const commit = ({ id, subject, step }) => to(step, id && h("code", `${shortId(id)} `), subject);
  const said = (text, step) => h("a.text", { href: stepLink(step) }, prose(text));
  const { id, request, conclusion } = episode;
  return h(
    "article.card.episode",
    { "data-row": id, tabindex: -1 },
    said(request || "No request was recorded", id),
    meta(
      badge(...ENDINGS[episode.ending]),
      time(episode.first_at, moment),
      to(episode.first_step, counted(episode.steps, "step")),
    ),
    h(
      "dl.outcome",
      part("Changed", episode.files, ({ path, step }) => to(step, h("code", path))),
      part("Checked", episode.commands, run),
      part("Commits", episode.commits, commit),
      part("Undone", episode.undone, ({ text, sources }) => said(text, sources.at(-1))),
      part("Open", episode.open, (text) => text),
      conclusion && [h("dt", "Outcome"), h("dd", said(conclusion, episode.answer))],
    ),
  );
}
