// The phases of a judgment with a deadline or a confidence rating: "ready", the judgment itself, and then
// "confidence" or "expired". See judgment.html.

const MAX_KEY_COUNT = 20;
const MAX_CONFIDENCE_MS = 999_999_999;

// Returns undefined during the judgment itself, and on every other kind of screen.
export function getPhase(form) {
  return form.querySelector("[data-phase]")?.dataset.phase;
}

export function hasPhase(form, phase) {
  return !!form.querySelector(`[data-template=${phase}]`);
}

// Replaces the form's content, and returns a function that restores it.
export function showPhase(form, phase) {
  const previousNodes = [...form.childNodes];
  const content = form.querySelector(`[data-template=${phase}]`).content.cloneNode(true);
  form.replaceChildren(content, ...form.querySelectorAll("[data-template]"));
  return () => form.replaceChildren(...previousNodes);
}

// Both arguments have the keys form, rt_ms and hidden_ms. The result has the durations of `judgment`.
export function addConfidence(judgment, confidence) {
  const confidenceMs = Math.min(confidence.rt_ms, MAX_CONFIDENCE_MS);
  return { ...judgment, form: { ...judgment.form, ...confidence.form, confidence_rt_ms: String(confidenceMs) } };
}

// A new key takes the timer over, so that another tab that holds only the earlier keys cannot restart it.
export function appendTimerKey(keys) {
  // `randomUUID` needs HTTPS and iOS 15.4.
  return [...keys, crypto.getRandomValues(new Uint32Array(4)).join("-")].slice(-MAX_KEY_COUNT);
}
