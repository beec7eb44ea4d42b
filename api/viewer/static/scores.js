// Why a hit ranks where it does. The ranker's many signals are summed into a few plain reasons.

import { h } from "./dom.js";

// [signals, when they help, when they count against]. The first pattern that fits a name holds.
const REASONS = [
  [/abandoned/, "its turn was abandoned", "its turn was abandoned"],
  [/period|tells_when/, "it fits the time you ask about", "it does not fit the time you ask about"],
  [/^tells_|diagnosis/, "it gives the kind of answer you ask for", "it is not the kind of answer you ask for"],
  [/link|hop/, "it is tied to a file or name you mention", "it is not tied to what you mention"],
  [/author/, "it is by the person you name", "it is by someone else"],
  [/^answers_|request/, "it answers a question like yours", "it answers another question"],
  [/verbose/, "it has room for detail", "it is long"],
  [/missing/, "it has your words", "it is tool output that lacks some of your words"],
  [/episode/, "its task is about this", "its task is about other things"],
  [/session/, "its session is about this", "its session is about other things"],
  [/window|leading|wide|before/, "the talk around it is about this", "the talk around it matters less"],
  [/meaning/, "it means much the same", "it means something else"],
  [/words|phrases|passage/, "it has your words", "your words are common here"],
  [/^reply$|conclusion/, "it is the agent's answer", "it is the agent's answer"],
  [/narration/, "it is a remark in passing", "it is a remark in passing"],
  [/^asks$/, "it is a question", "it is a question"],
  [/^memory$/, "it is a memory", "it is a memory"],
  [/^user$/, "you said it", "you said it"],
  [/tool/, "it is tool output", "it is tool output"],
  [/machine/, "a program wrote it", "a program wrote it"],
  [/recency/, "it is recent", "it is old"],
  [/./, "it reads like an answer", "it does not read like an answer"],
];
const SLIGHT = 0.03;

/** `signals` holds what each one added to the score. */
export function explained(signals) {
  const sums = new Map();
  for (const [name, part] of Object.entries(signals)) {
    const reason = REASONS.find(([pattern]) => pattern.test(name));
    sums.set(reason, (sums.get(reason) ?? 0) + part);
  }
  const most = Math.max(...[...sums.values()].map(Math.abs));
  const reasons = [...sums]
    .map(([[, helps, hurts], sum]) => ({ words: sum > 0 ? helps : hurts, share: sum / most }))
    .filter(({ share }) => Math.abs(share) >= SLIGHT)
    .sort((a, b) => b.share - a.share);
  const best = reasons.filter(({ share }) => share > 0).slice(0, 2);
  const words = best.map((one) => one.words).join(", and ") || "nothing matched better";
  const summary = h("summary", { "data-key": "e" }, `Why: ${words}`);
  return h("details.why", summary, h("table", reasons.map(row)));
}

function row({ words, share }) {
  const width = `${100 * Math.abs(share)}%`;
  const bar = h("div.bar", { "data-tone": share < 0 && "bad", style: { width } });
  const effect = share < 0 ? "counts against" : share > 0.5 ? "helps a lot" : "helps";
  return h("tr", h("th", words), h("td", bar), h("td", effect));
}
