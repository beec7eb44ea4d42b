// Dialogs, and the line that says how a change went.

import { refresh } from "./address.js";
import { h, put } from "./dom.js";
import { button, prose } from "./widgets.js";

const TOAST_SECONDS = 6;
const UNDO_SECONDS = 20;
const CANNOT_STOP = "This is under way, and cannot be stopped.";
let toastTimer;
let isChanging = false;

/** `action` is a button to go with it. */
export function toast(message, tone = "plain", action = null) {
  const element = document.getElementById("toast");
  put(element, h("div", { "data-tone": tone }, h("span", prose(message)), action));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => put(element), (action ? UNDO_SECONDS : TOAST_SECONDS) * 1000);
}

/** Makes a change that needs no question. One that is asked for before the last one is drawn
 * would be aimed at what is no longer there, so it is ignored. */
export async function change(work, done) {
  if (isChanging) return;
  isChanging = true;
  const main = document.getElementById("page");
  main.ariaBusy = "true";
  try {
    await work();
    if (done) toast(done);
    await refresh();
  } catch (error) {
    toast(error.message, "bad");
    main.ariaBusy = null;
  }
  isChanging = false;
}

/** With `confirm`, it asks, and closes once `work` has succeeded. `closed` runs in any case. */
export function dialog(title, body, { confirm, tone = "primary", work, closed } = {}) {
  const problem = h("p.problem", { role: "alert" });
  const underWay = h("p.muted", { role: "status" });
  const cancel = button(confirm ? "Cancel" : "Close", () => element.close());
  const submit = confirm && h("button", { "data-tone": tone }, confirm);
  async function onsubmit(event) {
    event.preventDefault();
    if (!submit || submit.disabled) return;
    put(submit, "Working…").disabled = true;
    cancel.disabled = true;
    put(underWay, CANNOT_STOP);
    try {
      await work();
      cancel.disabled = false;
      element.close();
    } catch (error) {
      if (element.isConnected) put(problem, prose(error.message));
      else toast(error.message, "bad");
    }
    put(submit, confirm).disabled = cancel.disabled = false;
    put(underWay);
  }
  function onkeydown(event) {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  }
  function onclose() {
    if (cancel.disabled) toast(CANNOT_STOP); // a browser lets Esc through in the end
    element.remove();
    closed?.();
  }
  const oncancel = (event) => cancel.disabled && event.preventDefault();
  const footer = h("div.actions", cancel, submit);
  const form = h("form", { onsubmit, onkeydown }, h("h2", title), body, problem, underWay, footer);
  const element = h("dialog", { "aria-label": title, onclose, oncancel }, form);
  document.body.append(element);
  element.showModal();
  (form.querySelector("[data-focus]") ?? cancel).focus();
  return submit;
}
