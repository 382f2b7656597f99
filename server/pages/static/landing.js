// Starts a participant, or resumes the one who started on this device.
import { suppressClicks } from "./clicks.js";
import { postJson } from "./connection.js";
import { persistValue, readHistoryState, readLocalStorage } from "./storage.js";

const main = document.querySelector("main");
const toast = document.querySelector(".toast");
const tokenKey = `pennylab token ${location.pathname} ${main.dataset.key}`;
// In a lab, the last screen links to #next, which deletes the previous participant's token.
if (location.hash === "#next") {
  persistValue(tokenKey, null);
  history.replaceState(null, "", location.pathname);
}
let isStarting = false;

// The token is persisted before it is sent, and identifies the participant, so a lost response,
// a reload or a double click creates one participant. `button` is undefined on an automatic resume.
async function startParticipant(token, button) {
  if (isStarting) return;
  isStarting = true;
  const previousToken = readLocalStorage(tokenKey);
  persistValue(tokenKey, token);
  const busyButton = button ?? main.querySelector(":is(#new, #returning):not([hidden]) button");
  const label = busyButton?.textContent;
  setButtonState(busyButton, main.dataset.starting, true);
  const reply = await postJson(`start${location.search}`, { token }, () => (toast.textContent = toast.dataset.offline));
  // After a click this page stays in the history, so that Back arrives here and resumes the study.
  if (reply.address) return button ? location.assign(reply.address) : location.replace(reply.address);
  persistValue(tokenKey, previousToken === token ? null : previousToken);
  history.replaceState(null, "");
  // The study has become full or paused since this page was rendered. A reload shows which.
  if (reply.turned_away) return location.reload();
  toast.textContent = reply.error;
  setButtonState(busyButton, label, false);
  isStarting = false;
}

function setButtonState(button, label, isBusy) {
  button?.replaceChildren(label);
  button?.setAttribute("aria-disabled", isBusy);
}

function resumeFromHistory() {
  const token = readHistoryState(tokenKey);
  if (token) startParticipant(token);
}

main.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-start], [data-resume]");
  if (!button) return;
  // Read at the time of the click, because another tab may have started since this page loaded.
  const storedToken = button.matches("#returning [data-start]") ? null : readLocalStorage(tokenKey);
  startParticipant(storedToken ?? main.dataset.token, button);
});
// A page restored from the back/forward cache does not run this module again.
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted) return;
  isStarting = false;
  resumeFromHistory();
});

const hasStarted = !!readLocalStorage(tokenKey);
document.querySelector("#needs-script").remove();
document.querySelector("#returning").hidden = !hasStarted;
document.querySelector("#new").hidden = hasStarted && !("refusal" in main.dataset);
suppressClicks();
resumeFromHistory();
