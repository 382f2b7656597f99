// Sends edits and loads pages, one request at a time, and merges each reply into the page.
import { morphElement } from "./morph.js";
import { updateFrame } from "./preview_frame.js";

const TYPING_DELAY_MS = 250;
const RETRY_DELAY_MS = 2000;
const UNDO_NOTICE_MS = 8000;
const POLL_INTERVAL_MS = 1000;
const OFFLINE_NOTICE = "The editor is not answering. If you stopped it, start it again with pennylab edit, and open the new link.";

const app = document.querySelector("#app");
const notice = document.querySelector("#notice > div");
const tasks = []; // each is { element, prepare, ... }. `prepare` runs just before sending, when paths are current
let isRunning = false;
let typingTimer = null;
let noticeTimer = null;

export const hasUnsavedEdits = () => tasks.some((task) => task.isEdit);

export function showNotice(message, typedText = "", canUndo = false) {
  notice.querySelector("[data-action=undo]").hidden = !canUndo;
  clearTimeout(noticeTimer);
  if (canUndo) noticeTimer = setTimeout(() => showNotice(""), UNDO_NOTICE_MS);
  notice.hidden = !message;
  notice.querySelector("p").textContent = message;
  Object.assign(notice.querySelector("textarea"), { value: typedText, hidden: !typedText });
}

// `getEdit` returns the fields of an Edit in actions.py. Typing waits for a pause, or for any other task.
export function queueEdit(element, getEdit, { isTyping = false, ...options } = {}) {
  const last = tasks.at(-1);
  if (!(isTyping && last?.element === element && !last.isSent)) {
    tasks.push({ element, isEdit: true, prepare: () => element.isConnected && getEdit(), ...options });
  }
  showSaveStatus();
  clearTimeout(typingTimer);
  typingTimer = setTimeout(runTasks, isTyping ? TYPING_DELAY_MS : 0);
}

// `changeUrl` mutates or replaces the page's URL, and returns false if nothing needs to be loaded.
export function queueLoad(changeUrl, options = {}) {
  const prepare = () => {
    const url = new URL(location.href);
    if (changeUrl(url) === false) return false;
    history[options.isNavigation && url.href !== location.href ? "pushState" : "replaceState"](null, "", url);
    return null;
  };
  tasks.push({ prepare, ...options });
  runTasks();
}

function showSaveStatus() {
  const status = document.querySelector("#save-status");
  if (status && hasUnsavedEdits()) status.textContent = "Saving…";
}

async function runTasks() {
  if (isRunning) return;
  isRunning = true;
  document.body.dataset.busy = "";
  try {
    while (tasks.length) await runTask(tasks[0]);
  } finally {
    isRunning = false;
    delete document.body.dataset.busy;
  }
}

async function runTask(task) {
  task.isSent = true;
  const edit = (task.edit = task.prepare());
  if (edit === false) return tasks.shift();
  const url = new URL(location.href);
  // A field that has been emptied stays on the page while it has the focus.
  if (document.activeElement.id) url.searchParams.append("open", document.activeElement.id.split("--")[0]);
  const body = edit && JSON.stringify({ revision: app.dataset.revision, ...edit });
  const { status, text } = await fetchWithRetries(url, edit ? { method: "POST", headers: { "Content-Type": "application/json" }, body } : {});
  tasks.shift();
  const next = new DOMParser().parseFromString(text, "text/html");
  const typedText = task.element?.matches("textarea, input:not([type])") && status > 400 && status !== 422 ? task.element.value : "";
  if (!next.querySelector("#app")) {
    return showNotice(status === 413 ? "This text is too long to save." : "The editor could not do that. Its terminal may say why.", typedText);
  }
  // Later edits name fields by their position in a version that is gone.
  if (status === 409) tasks.length = 0;
  mergePage(next, task, status);
  if (edit || app.dataset.notice) showNotice(app.dataset.notice, typedText);
  if (status !== 200) task.onRefusal?.();
  else if (task.removalNotice) showNotice(task.removalNotice, "", true);
}

async function fetchWithRetries(url, options) {
  for (let attempt = 0; ; attempt++) {
    try {
      const response = await fetch(url, options);
      if (attempt) showNotice("");
      return { status: response.status, text: await response.text() };
    } catch {
      showNotice(OFFLINE_NOTICE);
      await new Promise((resolve) => setTimeout(resolve, RETRY_DELAY_MS));
    }
  }
}

function mergePage(next, task, status) {
  const focused = document.activeElement;
  const nextApp = next.querySelector("#app");
  const isReplaced = task.isHistoryStep || status === 409 || (!task.isEdit && nextApp.dataset.revision !== app.dataset.revision);
  const isBeingEdited = (control) =>
    tasks.some(({ element }) => element?.contains(control)) ||
    control.name === "value" ||
    (control === focused && control.matches("textarea, input:not([type])") && !isReplaced &&
      !(control === task.element && "onChange" in control.dataset));
  morphElement(app, nextApp, isBeingEdited);
  document.title = next.title;
  showSaveStatus();
  updateFrame();
  if (app.dataset.nextUrl) followNextUrl(task);
  else if (task.focusId) focusField(task.focusId);
  else if (task.isNavigation && location.hash) focusField(decodeURIComponent(location.hash.slice(1)));
  else if (task.isNavigation && task.path !== location.pathname) showPageStart();
  document.dispatchEvent(new Event("pagemerged"));
}

function followNextUrl(task) {
  const { action } = task.edit;
  const target = new URL(app.dataset.nextUrl, location.href);
  const url = new URL(location.href);
  url.pathname = target.pathname;
  url.hash = "";
  if (target.searchParams.has("entry")) for (const key of ["preview", "screen"]) url.searchParams.delete(key);
  for (const [key, value] of target.searchParams) url.searchParams[key === "open" ? "append" : "set"](key, value);
  history.replaceState(null, "", url);
  const id = decodeURIComponent(target.hash.slice(1));
  if (!id) showPageStart();
  else if (action === "move_item") focusMoveButton(id, task.isUpward);
  else if (action !== "rename_entry") focusField(id, action.startsWith("add") || action.startsWith("duplicate"));
}

function focusMoveButton(id, isUpward) {
  const entry = document.getElementById(`${id}--entry`) ?? document.getElementById(id);
  const buttons = [...(entry?.querySelectorAll("[data-action=move_item]") ?? [])].slice(0, 2);
  (isUpward ? buttons : buttons.reverse()).find((button) => !button.disabled)?.focus();
}

function showPageStart() {
  scrollTo(0, 0);
  document.querySelector("h1").focus({ preventScroll: true });
}

// Focuses the field `id`, or else its closest ancestor that the page shows.
function focusField(id, entersGroup = true) {
  let element = null;
  for (const parts = id.split("-"); parts.length && !element; parts.pop()) element = document.getElementById(parts.join("-"));
  if (!element) return;
  const control = entersGroup && element.querySelector("textarea, select, input:not(.entry-name, [type=file])");
  (control || element).focus({ preventScroll: true });
  element.scrollIntoView({ block: element.matches("textarea, input, select") ? "center" : "nearest" });
}

setInterval(async () => {
  if (tasks.length || document.hidden) return;
  const stamp = await fetch("stamp").then((response) => response.ok && response.text(), () => false);
  if (stamp && stamp !== app.dataset.stamp && !tasks.length) queueLoad(() => true);
}, POLL_INTERVAL_MS);
notice.lastElementChild.addEventListener("click", () => showNotice(""));
if (location.hash) focusField(decodeURIComponent(location.hash.slice(1)));
