// The keyboard. A control with `data-key` is pressed by that key: the focused row's, or the page's.

import { dialog } from "./dialogs.js";
import { h } from "./dom.js";
import { link } from "./place.js";

const SHORTCUTS = [
  ["/", "Search"],
  ["1 – 7", "Go to a page"],
  ["j k", "Next and previous row"],
  ["Enter", "Open the row"],
  ["e", "Explain a hit, or expand a step"],
  ["p c r f", "Pin, correct, retract, forget"],
  ["a u", "Approve or undo a dream run"],
  ["[ ]", "Previous and next page of a list"],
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
    : outsideFields(key, target);
  if (!action) return;
  event.preventDefault();
  action();
}

function inField(key, field) {
  if (key === "Escape") return () => field.blur();
  return key === "ArrowDown" && field.type === "search" && (() => move(null, 1));
}

function outsideFields(key, target) {
  const row = target.closest("[data-row]");
  if (key === "/") return search;
  if (key === "j" || (row && key === "ArrowDown")) return () => move(row, 1);
  if (key === "k" || (row && key === "ArrowUp")) return () => move(row, -1);
  if (key === "Enter")
    return target === row && (() => row.querySelector("a.text, summary")?.click());
  const controls = [...document.querySelectorAll(`[data-key="${CSS.escape(key)}"]`)];
  const control = controls.find((one) => [row, null].includes(one.closest("[data-row]")));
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
