// Displays the time that is left for a judgment, and reports when it has run out.
import { fillPlaceholders } from "./text.js";

const UPDATE_INTERVAL_MS = 50;
const WARNING_SECONDS = 5;

export class Countdown {
  constructor(element, { deadline_ms, elapsed_ms }, onExpiry) {
    Object.assign(this, { element, onExpiry, deadlineMs: deadline_ms });
    this.monotonicEnd = performance.now() + deadline_ms - elapsed_ms;
    this.wallClockEnd = Date.now() + deadline_ms - elapsed_ms;
  }

  // performance.now() pauses while a device sleeps, and Date.now() can be set back, so the earlier end applies.
  getRemainingMs() {
    return Math.max(0, Math.min(this.monotonicEnd - performance.now(), this.wallClockEnd - Date.now()));
  }

  start() {
    this.interval = setInterval(() => this.update(), UPDATE_INTERVAL_MS);
    this.update();
  }

  stop() {
    clearInterval(this.interval);
    this.interval = null;
  }

  // Returns true if the countdown was running and has now expired.
  update() {
    if (!this.interval) return false;
    const remainingMs = this.getRemainingMs();
    if (remainingMs > 0) {
      this.render(remainingMs);
      return false;
    }
    this.stop();
    this.onExpiry();
    return true;
  }

  render(remainingMs) {
    const seconds = Math.ceil(remainingMs / 1000);
    const text = fillPlaceholders(this.element.dataset.secondsLeft, { seconds });
    this.element.querySelector("i").style.width = `${(100 * remainingMs) / this.deadlineMs}%`;
    this.element.classList.toggle("urgent", remainingMs < this.deadlineMs / 3);
    // The label cannot be compared with `text`, because the browser may have translated it.
    if (seconds === this.displayedSeconds) return;
    this.displayedSeconds = seconds;
    this.element.querySelector("[role=timer]").textContent = text;
    // Screen readers do not announce a timer. One warning is given, unless it would interrupt the question itself.
    if (seconds === WARNING_SECONDS && this.deadlineMs >= 2000 * WARNING_SECONDS) {
      this.element.querySelector("[role=status]").textContent = text;
    }
  }
}
