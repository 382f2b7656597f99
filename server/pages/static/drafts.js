// Stores the current screen's draft. All tabs share one copy in localStorage, where the latest edit wins.
// A draft written by an earlier release has no `edited_at`.
import { persistValue, readHistoryState, readLocalStorage, writeHistoryState, writeLocalStorage } from "./storage.js";

const getKey = () => `pennylab draft ${location.pathname}`;
const getEditTime = (draft) => draft?.edited_at ?? 0;

// Returns a timestamp later than the stored draft's, even if the system clock was set back.
export function createEditTime() {
  return Math.max(Date.now(), getEditTime(readLocalStorage(getKey())) + 1);
}

export function writeDraft(draft) {
  writeHistoryState(getKey(), draft);
  if (draft.edited_at >= getEditTime(readLocalStorage(getKey()))) writeLocalStorage(getKey(), draft);
}

// A submitted but unacknowledged answer takes precedence. Browsers rate-limit history writes, so two
// copies of one edit can differ in `rt_ms`.
export function readDraft(position) {
  return [readHistoryState(getKey()), readLocalStorage(getKey())]
    .filter((draft) => draft?.position === position)
    .sort((a, b) => !!b.unsent - !!a.unsent || getEditTime(b) - getEditTime(a) || b.rt_ms - a.rt_ms)[0];
}

export function deleteDraft() {
  persistValue(getKey(), null);
}
