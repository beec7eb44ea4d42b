// One memory's whole life.

import { here, link, showsPrivate } from "./address.js";
import { get } from "./api.js";
import { h } from "./dom.js";
import { episodeCard } from "./episode-card.js";
import { hidden } from "./forget.js";
import { clientName, counted, moment, oneLine, shortId, shortSession, time } from "./format.js";
import { lineagePicture } from "./lineage.js";
import { addMarks, guardPatterns } from "./marks.js";
import { memoryActions } from "./memory-actions.js";
import { memoryLink, memoryMeta } from "./memory-card.js";
import { badge, folded, growing, header, icon, later, meta, prose, section } from "./widgets.js";

const TITLE_CHARS = 240;

export async function memoryPage() {
  const history = await get("history", { id: here().id, include_private: true });
  const { memory, sources, changes, deliveries } = history;
  const back = h("a.back", { href: link("memories") }, "Memories");
  if (memory.status === "erased") return [back, header("Forgotten", "This memory was erased.")];
  if (memory.privacy !== "open" && !showsPrivate()) {
    const leave = () => location.replace(link("memories"));
    return [back, hidden("memory", memory, leave)];
  }
  await addMarks([memory]);
  const { guard } = memory.marks;
  const title = prose(oneLine(memory.text, TITLE_CHARS));
  const texts = new Map(history.lineage.map(({ id, text }) => [id, text]));
  const successor = memory.superseded_by ?? memory.merged_into;
  const notice = (id, text) => h("a.notice", { href: memoryLink(id) }, icon("conflicts"), text);
  const listed = (name, items, draw) =>
    items.length > 0 && section(name, growing("ol.list", items, draw));
  return [
    back,
    header(title, memoryMeta(memory), memoryActions(memory, null)),
    memory.text.length > TITLE_CHARS && folded("div.text", memory.text),
    successor && notice(successor, `Its place was taken by “${wording(successor, texts)}”`),
    memory.conflicts
      .slice(0, 3)
      .map((id) => notice(id, `It may contradict the memory ${shortId(id)}.`)),
    memory.stale.length > 0 &&
      h("p.notice", icon("problem"), `The checkout no longer has ${memory.stale.join(", ")}.`),
    guard && section("Guard", h("div.card", meta(guardPatterns(guard)))),
    history.track_record && trackRecord(history.track_record),
    section("Lineage", lineagePicture(history)),
    listed("Changes", changes, (one) => changeRow(one, texts)),
    listed("Learned from", sources, sourceRow),
    sources.length > 0 && later(itsEpisode(memory)),
    listed("Delivered", deliveries.toReversed(), (one) => deliveryRow(one, texts)),
    h("p.muted", "Id ", h("code", memory.id)),
  ];
}

async function itsEpisode({ id }) {
  const { episode } = await get("episode", { id, include_private: showsPrivate() });
  return episode && section("The task that it came from", episodeCard(episode));
}

function trackRecord({ delivered, said_again: again, refused, failing }) {
  const session = (id) => h("a", { href: link("session", { id }) }, shortSession(id));
  const repeated = again.length
    ? `You still had to say it in ${counted(again.length, "session")}.`
    : "You have not had to say it again.";
  return section(
    "Did it help?",
    h(
      "div.card.answer",
      h(
        "div",
        delivered ? `Delivered ${counted(delivered, "time")}. ${repeated}` : "Not delivered yet.",
        refused > 0 && ` Its guard refused ${counted(refused, "call")}.`,
      ),
      again.length > 0 && meta(again.map(session)),
      failing && h("div", "Telling is not enough: correct its wording, promote it or guard it."),
    ),
  );
}

const inSession = (id) => id && `in session ${shortSession(id)}`;

function wording(id, texts) {
  return oneLine(texts.get(id) || shortId(id), 90);
}

function changeRow(change, texts) {
  const target = (id, index) => [
    index > 0 && " → ",
    h("a", { href: memoryLink(id) }, wording(id, texts)),
  ];
  return h(
    "li",
    h("div.text", change.targets.map(target)),
    meta(
      badge(change.type.replace("memory.", "").replace("conflict.noted", "possible conflict")),
      change.cancelled && badge("cancelled", "warn"),
      time(change.decided_at, moment),
      change.run
        ? h("a", { href: link("dreams", { id: change.run }) }, "by a dream")
        : `by ${change.author ?? `the ${change.origin}`}`,
      change.reason,
      change.similarity != null && `similarity ${change.similarity.toFixed(2)}`,
    ),
  );
}

function sourceRow({ id, text, quote, origin, at, session }) {
  const said = quote ? `“${quote}”` : (text ?? "(not shown)");
  const words = h("a.text", { href: link("event", { id }) }, oneLine(said, 400));
  const about = meta(badge(origin), time(at, moment), inSession(session));
  return h("li", { "data-row": id, tabindex: -1 }, words, about);
}

function deliveryRow({ id, memory, agent, at, session }, texts) {
  const words = h("a.text", { href: link("event", { id }) }, wording(memory, texts));
  const about = meta(badge(clientName(agent) ?? "an agent"), time(at, moment), inSession(session));
  return h("li", { "data-row": id, tabindex: -1 }, words, about);
}
