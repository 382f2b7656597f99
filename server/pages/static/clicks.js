// Keeps the second click of a double click from activating content that the first click revealed.

const DOUBLE_CLICK_INTERVAL_MS = 500; // the default of Windows and macOS

let timer;

// The class `arriving` disables pointer events. A screen is served with it, to cover the time until scripts run.
export function suppressClicks() {
  const main = document.querySelector("main");
  main.classList.add("arriving");
  clearTimeout(timer);
  timer = setTimeout(() => main.classList.remove("arriving"), DOUBLE_CLICK_INTERVAL_MS);
}

// A suppressed click must not move the focus either.
addEventListener("mousedown", (event) => document.querySelector(".arriving") && event.preventDefault());
// Auto-repeat of a held Enter key is the keyboard's equivalent of a double click.
addEventListener(
  "keydown",
  (event) => {
    if (!event.repeat || event.key !== "Enter" || event.target.matches("textarea")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);
