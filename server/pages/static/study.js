// Shows one screen after another. The server owns the position; this page stores only a draft.
import { suppressClicks } from "./clicks.js";
import { Clock } from "./clock.js";
import { postJson } from "./connection.js";
import { Countdown } from "./countdown.js";
import { createEditTime, deleteDraft, readDraft, writeDraft } from "./drafts.js";
import {
  advanceOnEnter, clearErrors, findWidget, getLengthError, readFields, restoreFields, revealError, showError, validateForm,
} from "./fields.js";
import { addConfidence, appendTimerKey, getPhase, hasPhase, showPhase } from "./judgment.js";
import { SignDetector } from "./signs.js";

const SAVING_NOTICE_DELAY_MS = 700;
const DIAGRAM_SELECTOR = ".facts ~ details, .situations ~ details";

const form = document.querySelector("form");
const toast = document.querySelector(".toast");
const wording = form.dataset;
const detector = new SignDetector(form);

let position = Number(form.dataset.position);
let hasEnded = "ended" in form.dataset;
let clock = new Clock();
let reloadCount = 0;
let editTime = createEditTime();
let pendingSubmission = null;
let submitter = null;
let isRestoring = false;
let isDiagramClosed = false;
let countdown = null;
let timerKeys = []; // of the requests for a timed question, until that question is displayed
let judgment = null; // the final answer, while its confidence rating is open
let restoreJudgmentPhase = null;

function saveDraft() {
  if (hasEnded) return deleteDraft();
  writeDraft({
    position,
    form: readFields(form),
    ...clock.readDurations(),
    reloads: reloadCount,
    unsent: pendingSubmission,
    timer_keys: timerKeys,
    judgment,
    edited_at: editTime,
    pasted_length: detector.pastedLength,
    widget: findWidget(form)?.getState(),
  });
}

function saveEdit() {
  editTime = createEditTime();
  saveDraft();
}

function restoreDraft() {
  const draft = readDraft(position);
  if (!draft || hasEnded) return;
  clock = new Clock(draft);
  reloadCount = draft.reloads + 1;
  pendingSubmission = draft.unsent;
  editTime = draft.edited_at ?? editTime;
  detector.pastedLength = draft.pasted_length ?? 0;
  timerKeys = draft.timer_keys ?? [];
  judgment = draft.judgment;
  if (judgment) restoreJudgmentPhase = switchPhase("confidence");
  restoreInput(draft);
}

function restoreInput(draft) {
  isRestoring = true;
  restoreFields(form, draft.form);
  findWidget(form)?.setState(draft.widget);
  isRestoring = false;
}

// Continues with the answer that another tab has given to this screen, if there is one, and returns whether there is.
function adoptAnswer() {
  const draft = readDraft(position);
  if (!draft?.unsent && !draft?.judgment) return false;
  restoreDraft();
  resumeScreen();
  return true;
}

function resumeScreen(isTimerStarted) {
  if (pendingSubmission) sendSubmission();
  else if (isTimerStarted && getPhase(form) === "ready") startTimer();
  else clock.start();
}

// One extra history entry makes Back stay on the current screen. It is pushed during a user
// gesture, because WebKit's Back skips entries that were pushed without one.
function pushHistoryEntry(event) {
  if (event.isTrusted && !hasEnded && !history.state?.spare) history.pushState({ ...history.state, spare: true }, "");
}

function showScreen(screen) {
  ({ position, ended: hasEnded } = screen);
  // In the preview, each screen has its own URL, and so its own draft.
  if (screen.address) {
    deleteDraft();
    history.replaceState(history.state, "", screen.address);
  }
  replaceContent(screen.html);
  form.dataset.position = position;
  document.querySelector("progress").value = screen.progress;
  clock = new Clock();
  reloadCount = 0;
  countdown = judgment = null;
  timerKeys = [];
  detector.reset();
}

function replaceContent(html) {
  form.innerHTML = html;
  if (isDiagramClosed) form.querySelector(DIAGRAM_SELECTOR)?.removeAttribute("open");
  presentContent();
}

function switchPhase(phase) {
  const restore = showPhase(form, phase);
  presentContent();
  return restore;
}

function presentContent() {
  detector.trackHeading();
  suppressClicks();
  scrollTo(0, 0);
  const heading = form.querySelector("h1");
  heading.tabIndex = -1;
  heading.focus({ preventScroll: true });
}

function showNotice(message) {
  const notice = Object.assign(document.createElement("p"), { className: "notice", textContent: message });
  notice.setAttribute("role", "alert");
  form.querySelector(":scope > .notice[role=alert]")?.remove();
  form.prepend(notice);
}

// Disables the form until the server replies. `messages` has the texts for a slow and for a failed request.
async function postWhileInert(url, body, messages) {
  // study.css stands in for `inert` before iOS 15.5.
  form.toggleAttribute("inert", true);
  let wasRetried = false;
  const timer = setTimeout(() => (toast.textContent ||= messages.saving), SAVING_NOTICE_DELAY_MS);
  const reply = await postJson(url, body, () => {
    wasRetried = true;
    toast.textContent = messages.offline;
  });
  clearTimeout(timer);
  toast.textContent = "";
  form.toggleAttribute("inert", false);
  return { ...reply, wasRetried };
}

function showNextScreen(reply) {
  const previousPosition = position;
  showScreen(reply);
  if (reply.status === 409) showNotice(wording.already_answered);
  // Another tab may be ahead of this one, with a draft of the new screen.
  if (position !== previousPosition) restoreDraft();
  resumeScreen(reply.timer_started);
  saveEdit();
}

async function sendSubmission() {
  saveEdit();
  const reply = await postWhileInert(location.pathname, pendingSubmission, wording);
  pendingSubmission = null;
  if (reply.html) return showNextScreen(reply);
  if (judgment) {
    restoreJudgmentPhase();
    detector.trackHeading();
    clock = new Clock(judgment);
    judgment = null;
  }
  const field = [...form.elements].find((element) => element.name === reply.field);
  revealError(showError(form, reply.status === 422 ? reply.error : wording.refused, field));
  clock.start();
  countdown?.start();
  saveEdit();
}

// Requests a timed question. The server replies with the time that has elapsed since any page first displayed it.
async function startTimer() {
  const draft = readDraft(position);
  const { starting, offline, reconnected } = form.querySelector("[data-phase]").dataset;
  timerKeys = appendTimerKey(timerKeys);
  saveEdit();
  const request = { position, keys: timerKeys };
  const reply = await postWhileInert(`${location.pathname}/timer`, request, { saving: starting, offline });
  if (reply.html) return showNextScreen(reply);
  if (reply.status !== 200) return revealError(showError(form, wording.refused));
  // The participant may no longer be watching. The next request includes this key, and so restarts the timer.
  if (reply.elapsed_ms === 0 && (reply.wasRetried || document.hidden)) return showNotice(reconnected);
  timerKeys = [];
  clock = new Clock({ rt_ms: reply.elapsed_ms, hidden_ms: Math.min(draft?.hidden_ms ?? 0, reply.elapsed_ms) });
  if (!reply.question) return handleExpiry();
  replaceContent(reply.question);
  if (draft) restoreInput(draft);
  countdown = new Countdown(form.querySelector(".timer"), reply, handleExpiry);
  clock.start();
  saveEdit();
  countdown.start();
}

function handleExpiry() {
  clock.stop();
  countdown = null;
  if (!adoptAnswer()) switchPhase("expired");
}

function submitForm() {
  if (form.hasAttribute("inert") || hasEnded || countdown?.update()) return;
  const phase = getPhase(form);
  if ((phase === "ready" || phase === "expired") && adoptAnswer()) return;
  if (phase === "ready") return startTimer();
  if (!validateForm(form)) return;
  countdown?.stop();
  clock.stop();
  const answer = { form: readFields(form, submitter), ...clock.readDurations() };
  if (!phase && hasPhase(form, "confidence")) return askForConfidence(answer);
  pendingSubmission = {
    position,
    ...(judgment ? addConfidence(judgment, answer) : answer),
    reloads: reloadCount,
    signs: detector.getSigns(),
    ...(detector.isTranslated() && { translated: true }),
  };
  sendSubmission();
}

function askForConfidence(answer) {
  judgment = answer;
  restoreJudgmentPhase = switchPhase("confidence");
  clock = new Clock();
  clock.start();
  saveEdit();
}

// SubmitEvent.submitter needs iOS 15.4. Every submission, even by Enter, starts with a click on a button.
form.addEventListener("click", ({ target }) => (submitter = target.closest("button")));
form.addEventListener("submit", (event) => {
  event.preventDefault();
  submitForm();
});
// `toggle` does not bubble.
form.addEventListener("toggle", ({ target }) => target.matches(DIAGRAM_SELECTOR) && (isDiagramClosed = !target.open), true);
// In the capture phase, so that a widget's own listener can show an error afterwards.
form.addEventListener("input", ({ target }) => clearErrors(target.closest(".question") ?? form), { capture: true });
form.addEventListener("input", ({ target }) => {
  const message = getLengthError(form, target);
  if (message) showError(form, message, target);
  if (!isRestoring) saveEdit();
});
form.addEventListener("keydown", (event) => advanceOnEnter(form, event));
for (const type of ["click", "keydown"]) addEventListener(type, pushHistoryEntry, { capture: true });
document.addEventListener("visibilitychange", saveDraft);
addEventListener("pagehide", saveDraft);
addEventListener("popstate", saveDraft);

document.querySelector("#needs-script").remove();
suppressClicks();
restoreDraft();
resumeScreen("timerStarted" in form.dataset);
