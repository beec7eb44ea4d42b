// The rows of a list that are ticked, and the bar that acts on all of them at once.

import { h, put } from "./dom.js";
import { button } from "./widgets.js";

/** `actions` are [label, key, function of the chosen items]. Their keys go before a row's own, so
 * `bar` belongs above the list. `box` gives an item its checkbox. */
export function selection(count, actions) {
  const boxes = new Map();
  const chosen = () => [...boxes].filter(([box]) => box.checked).map(([, item]) => item);
  const words = h("span", count);
  const buttons = h(
    "div.actions",
    { hidden: true },
    actions.map(([label, key, act]) => button(label, () => act(chosen()), { key })),
  );
  const all = h("input", {
    type: "checkbox",
    "aria-label": "Choose all of this page",
    "data-key": "X",
    onchange() {
      for (const box of boxes.keys()) box.checked = all.checked;
      changed();
    },
  });
  function changed() {
    const { length } = chosen();
    all.checked = length === boxes.size;
    all.indeterminate = length > 0 && !all.checked;
    buttons.hidden = !length;
    put(words, length ? `${length} chosen` : count);
  }
  function box(item) {
    const labels = { "aria-label": "Choose", "data-key": "x" };
    const input = h("input.choose", { type: "checkbox", ...labels, onchange: changed });
    boxes.set(input, item);
    return input;
  }
  return { bar: h("div.chosen", h("label.check", all, words), buttons), box };
}
