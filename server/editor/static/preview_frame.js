// Shows the participant's screen. A new version loads in a hidden frame first, so that typing causes no flicker.

let isFrameChosen = false;

export function updateFrame() {
  const container = document.querySelector("#frames");
  if (!container || container.lastElementChild?.dataset.src === container.dataset.src) return;
  container.querySelector(".loading")?.remove();
  if (!container.dataset.src) return container.replaceChildren();
  const frame = Object.assign(document.createElement("iframe"), { className: "loading", title: "The participant's screen" });
  frame.src = frame.dataset.src = container.dataset.src;
  frame.addEventListener("load", () => revealFrame(frame), { once: true });
  container.append(frame);
}

function revealFrame(frame) {
  const previous = frame.previousElementSibling;
  const getPosition = (element) => element.dataset.src.split("-").at(-1);
  if (previous && getPosition(previous) === getPosition(frame)) frame.contentWindow.scrollTo(0, previous.contentWindow.scrollY);
  previous?.remove();
  frame.className = "";
  frame.contentWindow.addEventListener("pointerdown", () => (isFrameChosen = true), { capture: true });
}

// A screen whose deadline passes focuses its next heading. That must not interrupt typing in the form.
let lastFocused = null;
addEventListener("focusin", ({ target }) => ([lastFocused, isFrameChosen] = [target, false]));
addEventListener("keydown", ({ key }) => (isFrameChosen = key === "Tab"));
addEventListener("blur", () =>
  setTimeout(() => document.activeElement.matches("iframe") && !isFrameChosen && lastFocused?.focus({ preventScroll: true })),
);
