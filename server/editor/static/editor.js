// Turns events on elements with `data-action` into edits, and those with `data-view`, `data-open` or `data-preview`
// into changes of the query string. The server renders all HTML.
import "./network.js";
import "./step_dragging.js";
import "./uploads.js";
import { updateFrame } from "./preview_frame.js";
import { hasUnsavedEdits, queueEdit, queueLoad } from "./requests.js";

const TEXT_CONTROLS = "textarea, input:not([type])";
const pageId = Math.random();
let focusCount = 0; // keystrokes between two changes of focus are one undo step

function readEdit(element, fields = {}) {
  const { action, path = "[]", argument = "" } = element.dataset;
  return { action, path: JSON.parse(path), argument, ...fields };
}

function readValue(element) {
  if (element.matches(".checkboxes")) return [...element.querySelectorAll(":checked")].map((box) => box.value);
  if (element.type !== "checkbox") return element.value;
  return String(element.checked) === element.dataset.default ? "" : String(element.checked);
}

function setViewArguments(values) {
  queueLoad((url) => {
    const before = url.search;
    for (const [key, value] of Object.entries(values)) url.searchParams.set(key, value);
    return url.search !== before;
  });
}

function revealCurrentSection() {
  const link = document.querySelector("nav [aria-current]");
  link?.closest("nav").scrollTo({ left: link.offsetLeft - (innerWidth - link.offsetWidth) / 2 });
}

function stepHistory(button) {
  if (button) queueEdit(button, () => readEdit(button), { isHistoryStep: true });
}

document.addEventListener("input", ({ target }) => {
  if (!target.matches(TEXT_CONTROLS) || !target.dataset.action || "onChange" in target.dataset) return;
  const typing_id = `${pageId} ${focusCount} ${target.id}`;
  queueEdit(target, () => readEdit(target, { value: target.value, typing_id }), { isTyping: true });
});

document.addEventListener("change", ({ target }) => {
  if (target.dataset.view) {
    return setViewArguments({ [target.dataset.view]: target.value, ...(target.dataset.view === "preview" && { screen: 0 }) });
  }
  const element = target.closest(".checkboxes") ?? target;
  if (!element.dataset.action || (target.matches(TEXT_CONTROLS) && !("onChange" in target.dataset))) return;
  const value = readValue(element);
  queueEdit(element, () => readEdit(element, { value }));
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.dataset.action) return;
  event.preventDefault();
  const { value = "", ...options } = Object.fromEntries(new FormData(form));
  const input = form.elements.value ?? {};
  input.value = "";
  queueEdit(form, () => readEdit(form, { value, options }), { onRefusal: () => (input.value ||= value) });
});

document.addEventListener("click", (event) => {
  const element = event.target.closest("button, a");
  if (!element || element.ariaDisabled === "true") return;
  const { action, open, view, dialog, argument, path } = element.dataset;
  if (action === "undo" || action === "redo") stepHistory(element);
  else if (action) {
    // A double click must not remove the entry that takes the place of the removed one.
    if (event.detail > 1 && action !== "move_item") return;
    const isUpward = Number(argument) < JSON.parse(path).at(-1);
    const removalNotice = element.ariaLabel?.startsWith("Remove ") && `Removed ${element.ariaLabel.slice("Remove ".length)}.`;
    queueEdit(element, () => readEdit(element, { value: element.value }), { isUpward, removalNotice });
  } else if (open) queueLoad((url) => url.searchParams.append("open", open), { focusId: open });
  else if (view) setViewArguments({ [view]: element.value });
  else if (dialog) document.getElementById(dialog).showModal();
  else if (element.id === "preview-toggle") element.setAttribute("aria-expanded", element.ariaExpanded !== "true");
  else if (element.href && !element.target && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    const { href } = element;
    queueLoad((url) => (url.href = href), { isNavigation: true, path: location.pathname });
  }
});

document.addEventListener("focusin", ({ target }) => {
  focusCount++;
  let values = {};
  for (let element = target; (element = element.parentElement?.closest("[data-preview]")); ) {
    values = { ...JSON.parse(element.dataset.preview), ...values };
  }
  if (target.matches("input, textarea, select") && Object.keys(values).length) setViewArguments(values);
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (key === "Enter" && target.matches("textarea.text") && !event.isComposing) event.preventDefault();
  // In a text field, the browser's own undo applies.
  if (!(event.ctrlKey || event.metaKey) || target.matches(TEXT_CONTROLS) || !["z", "y"].includes(key.toLowerCase())) return;
  event.preventDefault();
  stepHistory(document.getElementById(event.shiftKey || key === "y" ? "redo" : "undo"));
});

document.addEventListener("pagemerged", revealCurrentSection);
addEventListener("popstate", () => queueLoad(() => true, { isHistoryStep: true }));
addEventListener("beforeunload", (event) => hasUnsavedEdits() && event.preventDefault());
updateFrame();
revealCurrentSection();
