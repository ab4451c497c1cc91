// Actions: dialogs, and sending their forms as JSON.
import { applyConnection, isLive, refresh } from "./live.js";
import { describe, toast } from "./messages.js";

const LISTS = {
  lines: (text) => text.split("\n"),
  commas: (text) => text.split(",").map((item) => item.trim()),
  json: JSON.parse,
};
const NO_ANSWER = {
  error: "the server did not answer, so this may or may not have been done",
  hint: "look again once the page is live",
};
// Dialogs that were left with Escape, by their template's id. They keep what was typed.
const drafts = new Map();
const openedWith = new WeakMap();

const valueOf = (field) => (field.type === "checkbox" ? field.checked : field.value);
const fieldsOf = (form) => [...form.querySelectorAll("[name]:is(input, select, textarea)")];
const isChanged = (field) => valueOf(field) !== openedWith.get(field);
const isTypedIn = (dialog) => fieldsOf(dialog).some((field) => field.type !== "hidden" && isChanged(field));

// Resolves to { answer } or { problem }.
export async function post(address, values) {
  try {
    const response = await fetch(address, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(values),
    });
    const body = await response.json();
    body.warnings?.forEach((warning) => toast(warning, "warn"));
    return response.ok ? { answer: body } : { problem: body };
  } catch {
    return { problem: NO_ANSWER };
  }
}

export function openDialog(id) {
  let dialog = drafts.get(id);
  if (!dialog) {
    dialog = document.createElement("dialog");
    dialog.append(document.getElementById(id).content.cloneNode(true));
    dialog.setAttribute("aria-label", dialog.querySelector("h2").textContent);
    fieldsOf(dialog).forEach((field) => openedWith.set(field, valueOf(field)));
    dialog.addEventListener("close", () => {
      if (dialog.open || (!dialog.returnValue && isTypedIn(dialog))) return;
      drafts.delete(id);
      dialog.remove();
    });
    drafts.set(id, dialog);
    document.body.append(dialog);
  }
  applyConnection();
  dialog.showModal();
}

function values(form) {
  // Sending only what was changed leaves other people's edits to other fields alone.
  const isSent = (field) => !("changesOnly" in form.dataset) || field.type === "hidden" || isChanged(field);
  const read = (field) => LISTS[field.dataset.list]?.(field.value) ?? valueOf(field);
  return Object.fromEntries(fieldsOf(form).filter(isSent).map((field) => [field.name, read(field)]));
}

function report(form, problem) {
  const place = form.closest("dialog[open]")?.querySelector(".problem");
  if (!place) return toast(describe(problem), "bad");
  if (problem.seen) {
    form.elements.seen.value = problem.seen;
    problem.hint = "what you typed is kept; send it again to replace the fields that you changed";
  }
  if (problem.hint?.includes("--accept-risk")) {
    form.querySelector("[data-risk]")?.removeAttribute("hidden");
    problem.hint = "to merge all the same, accept the risks";
  }
  place.replaceChildren(...describe(problem));
  place.scrollIntoView({ block: "nearest" });
}

export async function submit(form) {
  if (!isLive() || "busy" in form.dataset) return;
  form.dataset.busy = "";
  form.querySelector(".problem")?.replaceChildren();
  applyConnection();
  const { done, then } = form.dataset;
  const { problem } = await post(form.dataset.post, values(form));
  await refresh();
  delete form.dataset.busy;
  applyConnection();
  if (problem) return report(form, problem);
  const dialog = form.closest("dialog");
  if (dialog && !dialog.open) dialog.showModal(); // only an open one can close, and so be dropped
  dialog?.close("done");
  if (then) location.assign(then);
  else toast(done);
}

addEventListener("beforeunload", (event) => {
  if ([...drafts.values()].some((dialog) => dialog.open && isTypedIn(dialog))) event.preventDefault();
});
