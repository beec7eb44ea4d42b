// How far each reader of the log has come.

import { link } from "./address.js";
import { get } from "./api.js";
import { h } from "./dom.js";
import { counted, moment, number, shortId } from "./format.js";
import { badge, facts, header, icon, section } from "./widgets.js";

const PURPOSES = {
  lexical: "Search by words",
  vector: "Search by meaning; its lag includes texts that wait to be embedded",
  episodic: "Sessions and timelines",
  ledger: "Memories and their lineage",
  graph: "Files, symbols and errors",
  code: "Which steps changed which lines, for Why",
  commands: "The commands that build, test and run a project",
  items: "The key-value store",
  extraction: "Learns memories from steps",
};

const readersOf = (status) => [
  ...Object.entries(status.projections),
  ["extraction", status.extraction],
];

/** The whole status in a few words, and their tone. */
export function health(status) {
  const readers = readersOf(status).map(([, reader]) => reader);
  const lag = Math.max(...readers.map((reader) => reader.lag), status.model?.lag ?? 0);
  const hasProblem = status.problems.length || readers.some((reader) => reader.set_aside.length);
  if (hasProblem) return ["Needs a look", "bad"];
  return lag ? [`${number(lag)} behind`, "warn"] : ["Up to date", "accent"];
}

export async function statusPage() {
  const [status, { sync }] = await Promise.all([get("status"), get("sync_status")]);
  const { model } = status;
  const readers = readersOf(status);
  const head = h(
    "tr",
    ["Reader", "Position", "Lag"].map((name) => h("th", name)),
  );
  const deadLetters = readers.flatMap(([name, reader]) =>
    reader.set_aside.map((one) => deadLetterRow(name, one)),
  );
  return [
    header(
      "Status",
      "Everything is derived from the log. Lag is what is still to be read.",
      badge(...health(status)),
    ),
    status.problems.map(alert),
    h("div.card", h("table.readers", head, readers.map(readerRow))),
    deadLetters.length > 0 && section("Dead letters", h("ul.list", deadLetters)),
    model &&
      section(
        "Language model",
        h(
          "div.card",
          facts({
            Model: model.name,
            "Tokens today": `${number(model.spent)} of ${number(model.cap)}${model.paused ? ", so it is paused" : ""}`,
            Waiting: counted(model.lag, "event"),
          }),
        ),
      ),
    sync && syncSection(sync),
    section(
      "The log",
      h(
        "div.card",
        facts({
          "Events, in all projects": number(status.events),
          Home: h("code", status.home),
          "Head hash": status.head && h("code", status.head),
        }),
      ),
    ),
  ];
}

function syncSection(sync) {
  const last = (at) => (at ? moment(at) : "never");
  const problems = sync.reachable ? sync.skipped : ["The folder is away or empty."];
  const about = facts({
    Folder: h("code", sync.folder),
    "Last sent": last(sync.sent_at),
    "Last received": last(sync.received_at),
    "Waiting to be sent": counted(sync.waiting, "event"),
    "Private events": sync.private ? "are sent too" : "stay here",
    "Left out": sync.excluded.join(", "),
  });
  return section("Sync with your other machines", problems.map(alert), h("div.card", about));
}

const alert = (problem) => h("p.notice", { role: "alert" }, icon("problem"), problem);

function readerRow([name, { position, lag }]) {
  return h(
    "tr",
    h("td", h("strong", name), h("div.muted", PURPOSES[name] ?? "A projection of your own")),
    h("td", number(position)),
    h("td", lag ? badge(`${number(lag)} behind`, "warn") : badge("none", "accent")),
  );
}

function deadLetterRow(name, { id, error }) {
  const event = h("a", { href: link("event", { id }) }, h("code", shortId(id)));
  return h("li", `${name} could not take `, event, `: ${error}`);
}
