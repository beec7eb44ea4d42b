// The list of sessions.

import { link, offset, scope } from "./address.js";
import { get } from "./api.js";
import { h } from "./dom.js";
import { clientName, counted, moment, time, titleOf } from "./format.js";
import { addMarks, markBadges } from "./marks.js";
import { badge, empty, header, meta, pager } from "./widgets.js";

const SIZE = 50;

export async function sessionsPage() {
  const found = await get("sessions", { limit: SIZE + 1, offset: offset(), ...scope() });
  const sessions = found.sessions.slice(0, SIZE);
  await addMarks(sessions, "sessions");
  const advice =
    "`yesterlog setup` connects your agents, and `yesterlog import` reads their past sessions.";
  return [
    header("Sessions", "What your agents did, the last active first."),
    sessions.length
      ? h("ul.list", sessions.map(sessionRow))
      : empty("sessions", "No sessions", advice),
    pager({
      offset: offset(),
      size: SIZE,
      shown: sessions.length,
      more: found.sessions.length > SIZE,
    }),
  ];
}

export function sessionRow(session) {
  const href = link("session", { id: session.id });
  const title = h("a.text.one-line", { href }, titleOf(session));
  return h("li", { "data-row": session.id, tabindex: -1 }, title, sessionMeta(session));
}

export function sessionMeta(session) {
  return meta(
    session.agent && badge(clientName(session.agent)),
    session.parent && h("a", { href: link("session", { id: session.parent }) }, badge("subagent")),
    time(session.last_at, moment),
    counted(session.steps, "step"),
    session.prompts > 0 && counted(session.prompts, "prompt"),
    session.failures > 0 && counted(session.failures, "failed call"),
    session.branch && `on ${session.branch}`,
    markBadges(session),
  );
}
