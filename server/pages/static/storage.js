// Persists JSON values in the tab's history entry, which survives a reload even if localStorage is
// blocked, and in localStorage, which outlives the tab. Either may throw, and neither is required.

function ignoreErrors(action) {
  try {
    return action();
  } catch {
    return null;
  }
}

export function readHistoryState(key) {
  return history.state?.[key];
}

export function writeHistoryState(key, value) {
  ignoreErrors(() => history.replaceState({ ...history.state, [key]: value }, ""));
}

export function readLocalStorage(key) {
  return ignoreErrors(() => JSON.parse(localStorage.getItem(key)));
}

export function writeLocalStorage(key, value) {
  ignoreErrors(() => (value ? localStorage.setItem(key, JSON.stringify(value)) : localStorage.removeItem(key)));
}

export function persistValue(key, value) {
  writeHistoryState(key, value);
  writeLocalStorage(key, value);
}
