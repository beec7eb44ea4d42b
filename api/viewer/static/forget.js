// Forgetting: first what would go, then what was done.

import { refresh, showsPrivate } from "./address.js";
import { post } from "./api.js";
import { dialog } from "./dialogs.js";
import { h, put } from "./dom.js";
import { counted, oneLine } from "./format.js";
import { badge, button, empty, prose } from "./widgets.js";

const PAGE = 200;
const NAMES = {
  "memory.noted": "memory",
  "step.recorded": "step",
  "checkpoint.recorded": "checkpoint",
  "context.delivered": "delivery",
  "guard.set": "guard",
  "call.refused": "refusal",
  "session.compacted": "recap",
  "session.started": "session's start",
  "session.ended": "session's end",
  "session.summarized": "summary",
  "lesson.proposed": "lesson's evidence",
  "step.amended": "amendment",
  "code.missed": "stale names",
  "dream.examined": "dream evidence",
};

/** `filter` is what the route takes. `then` runs once the reader has seen the report. */
export function forget(title, filter, then = refresh) {
  const going = h("div.results");
  const preview = () => ({ dry_run: true, include_private: showsPrivate() });
  const extra = h("div");
  let chosen, latest;
  async function work() {
    for (const box of extra.querySelectorAll("input")) box.disabled = true;
    const result = await post("forget", chosen);
    dialog(`Erased ${counted(result.events.length, "event")}`, report(result), { closed: then });
  }
  const warning = h(
    "p",
    "This destroys the text in the log and in every index. It cannot be undone.",
  );
  const submit = dialog(title, [warning, going, extra], {
    confirm: "Forget for good",
    tone: "danger",
    work,
  });

  async function look(wanted) {
    submit.disabled = true;
    latest = wanted;
    put(going, h("p.muted", "Looking for all that was derived from it…"));
    try {
      const found = await post("forget", { ...wanted, ...preview() });
      if (wanted !== latest) return;
      put(going, listed(found.events));
      if (wanted === filter && !extra.firstChild) put(extra, wider(filter, found, look));
      chosen = wanted;
      submit.disabled = !found.events.length;
    } catch (error) {
      put(going, h("p.problem", { role: "alert" }, prose(error.message)));
    }
  }
  look(filter);
}

/** What stands for a private event while those are not shown. It can be forgotten unread. */
export function hidden(noun, { id, privacy }, then) {
  const erase = button("Forget", () => forget(`Forget this ${noun}?`, { ids: [id] }, then));
  return empty("lock", `This ${noun} is ${privacy}`, "Switch on “Show private” to see it.", erase);
}

function listed(events) {
  if (!events.length) return h("p", "Nothing would be erased.");
  const list = h("ul.going");
  const more = h("button", { type: "button", onclick: extend }, "Show more");
  function extend() {
    const shown = list.children.length;
    list.append(...events.slice(shown, shown + PAGE).map(row));
    if (list.children.length === events.length) more.remove();
  }
  extend();
  return [h("h3", `${counted(events.length, "event")} would go`), list, events.length > PAGE && more];
}

function row({ type, derived, text, privacy }) {
  const words = h("span", oneLine(text) || `(${privacy})`);
  return h("li", badge(NAMES[type] ?? type), derived && badge("derived", "warn"), words);
}

/** An offer to erase the copies that the filter leaves behind. */
function wider(filter, { sources, elsewhere }, look) {
  function offer(label, fields) {
    const onchange = ({ target }) => look(target.checked ? { ...filter, ...fields } : filter);
    return h("label.check", h("input", { type: "checkbox", onchange }), label);
  }
  if (filter.ids && sources.length) {
    const ids = [...filter.ids, ...sources];
    return offer(`Also the ${counted(sources.length, "step")} that it came from`, { ids });
  }
  const others = `Also the ${counted(elsewhere, "event")} with this text in other projects`;
  return elsewhere > 0 && offer(others, { all_projects: true });
}

function report({ leftovers, unreachable }) {
  const list = (items) =>
    h(
      "ul",
      items.map((item) => h("li", item)),
    );
  return [
    leftovers.length
      ? [h("p", "The text still occurs in other events, or in a name, in:"), list(leftovers)]
      : h("p", "The home's files were searched, and the text is gone."),
    unreachable.length > 0 && [h("h3", "Out of reach"), list(unreachable)],
  ];
}
