// Dialogs, and the line that says how a change went.

import { h, put } from "./dom.js";
import { button, prose } from "./parts.js";
import { refresh } from "./place.js";

const TOAST_SECONDS = 6;
let toastTimer;

export function toast(message, tone = "plain") {
  const element = document.getElementById("toast");
  put(element, h("div", { "data-tone": tone }, prose(message)));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => put(element), TOAST_SECONDS * 1000);
}

/** Makes a change that needs no question. */
export async function change(work, done) {
  try {
    await work();
    toast(done);
    refresh();
  } catch (error) {
    toast(error.message, "bad");
  }
}

/** With `confirm`, it asks, and closes once `work` has succeeded. `closed` runs in any case. */
export function dialog(title, body, { confirm, tone = "primary", work, closed } = {}) {
  const problem = h("p.problem", { role: "alert" });
  const cancel = button(confirm ? "Cancel" : "Close", () => element.close());
  const submit = confirm && h("button", { "data-tone": tone }, confirm);
  async function onsubmit(event) {
    event.preventDefault();
    if (!submit || submit.disabled) return;
    put(submit, "Working…").disabled = true;
    form.ariaBusy = "true";
    try {
      await work();
      element.close();
    } catch (error) {
      put(problem, prose(error.message));
    }
    put(submit, confirm).disabled = false;
    form.ariaBusy = null;
  }
  function onkeydown(event) {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  }
  function onclose() {
    element.remove();
    closed?.();
  }
  const footer = h("div.actions", cancel, submit);
  const form = h("form", { onsubmit, onkeydown }, h("h2", title), body, problem, footer);
  const element = h("dialog", { "aria-label": title, onclose }, form);
  document.body.append(element);
  element.showModal();
  (form.querySelector("[data-focus]") ?? cancel).focus();
  return submit;
}
