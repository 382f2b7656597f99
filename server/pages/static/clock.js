// Measures the response time of one screen, from its first paint. It is stopped while a request is pending.

const MAX_DURATION_MS = 2 ** 31 - 1;

export class Clock {
  constructor({ rt_ms = 0, hidden_ms = 0 } = {}) {
    this.elapsedMs = rt_ms;
    this.hiddenMs = hidden_ms;
    this.lastUpdate = null;
  }

  start() {
    this.isRunning = true;
    // An animation frame callback runs just before the paint, and a task queued from it runs just after.
    requestAnimationFrame(() =>
      setTimeout(() => {
        if (this.isRunning) this.updateDurations();
      }),
    );
  }

  // Must be called on every `visibilitychange`.
  readDurations() {
    if (this.lastUpdate !== null) this.updateDurations();
    const roundDuration = (ms) => Math.min(Math.round(ms), MAX_DURATION_MS);
    return { rt_ms: roundDuration(this.elapsedMs), hidden_ms: roundDuration(this.hiddenMs) };
  }

  stop() {
    this.readDurations();
    this.isRunning = false;
    this.lastUpdate = null;
  }

  updateDurations() {
    const now = performance.now();
    const deltaMs = now - (this.lastUpdate ?? now);
    this.elapsedMs += deltaMs;
    if (this.wasHidden) this.hiddenMs += deltaMs;
    this.lastUpdate = now;
    this.wasHidden = document.hidden;
  }
}
