// The keyboard. A control with `data-key` is pressed by that key: the focused row's, or the page's.

import { link } from "./address.js";
import { dialog } from "./dialogs.js";
import { h } from "./dom.js";
import { undoLast } from "./memory-actions.js";

const SHORTCUTS = [
  ["/", "Search, or filter the list"],
  ["1 – 9", "Go to a page"],
  ["j k", "Next and previous row"],
  ["Enter", "Open the row"],
  ["e", "Explain a hit, or expand a step"],
  ["a e d", "Accept, edit or dismiss a suggestion"],
  ["p c r f", "Pin, correct, retract, forget"],
  ["m g", "Promote to the rules file, or guard"],
  ["x X", "Choose the row, or all of the page"],
  ["z", "Undo your last change to memories"],
  ["a u", "Approve or undo a dream run"],
  ["[ ]", "Previous and next page of a list"],
  ["G", "The end of a session"],
  ["w", "From a line to its whole file"],
  ["o", "Switch project"],
  ["t", "Light or dark"],
  ["Esc", "Leave a field, or close a dialog"],
];

export function showShortcuts() {
  const keys = (text) => text.split(" ").map((key) => (key === "–" ? key : h("kbd", key)));
  const rows = SHORTCUTS.map(([text, effect]) => h("tr", h("td", keys(text)), h("td", effect)));
  dialog("Keyboard", h("table.shortcuts", rows));
}

export function onKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (document.querySelector("dialog[open]")) return;
  const action = target.matches("select, input[type=search], input[type=date]")
    ? inField(key, target)
    : outsideFields(event);
  if (!action) return;
  event.preventDefault();
  action();
}

function inField(key, field) {
  if (key === "Escape") return () => field.blur();
  return key === "ArrowDown" && field.type === "search" && (() => move(null, 1));
}

function outsideFields(event) {
  const { key, target } = event;
  const row = target.closest("[data-row]");
  if (key === "/") return search;
  if (key === "j" || (row && key === "ArrowDown")) return () => move(row, 1);
  if (key === "k" || (row && key === "ArrowUp")) return () => move(row, -1);
  if (event.repeat) return null; // a held key must not decide on row after row
  if (key === "z") return undoLast;
  if (key === "Enter")
    return target === row && (() => row.querySelector("a.text, summary")?.click());
  const controls = [...document.querySelectorAll(`[data-key="${CSS.escape(key)}"]`)];
  const control = controls.find(
    (one) => !one.closest("[hidden]") && [row, null].includes(one.closest("[data-row]")),
  );
  return control && (() => (control.matches("select") ? control.focus() : control.click()));
}

function search() {
  const field = document.getElementById("query");
  if (!field) return location.assign(link("search"));
  field.focus();
  field.select();
}

function move(row, by) {
  const rows = [...document.querySelectorAll("[data-row]")];
  const next = row
    ? rows[rows.indexOf(row) + by]
    : rows.find((one) => one.getBoundingClientRect().top >= 0);
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "nearest" });
}

/** By the second click of a double click, the next row's button may be under the pointer. */
export function onClick(event) {
  if (event.detail < 2 || !event.target.closest("button")) return;
  event.preventDefault();
  event.stopPropagation();
}
