// Polls the page and replaces its data-live elements, preserving focus, scroll offsets and form input elsewhere.

const POLL_INTERVAL_MS = 4000;
const toast = document.querySelector(".toast");

for (const link of document.querySelectorAll(".link")) link.textContent = new URL("..", location) + link.dataset.ending;

for (const input of document.querySelectorAll(".study-url")) input.value ||= new URL("..", location);

// A second click would replace the first one's result with "already sent". The server refuses it in any case.
let isSubmitting = false;
addEventListener("pageshow", () => {
  isSubmitting = false;
  for (const button of document.querySelectorAll("button[aria-disabled]")) button.removeAttribute("aria-disabled");
});
addEventListener("submit", (event) => {
  if (!event.target.getAttribute("action")?.startsWith("prolific-")) return;
  if (isSubmitting) return event.preventDefault();
  isSubmitting = true;
  event.submitter?.setAttribute("aria-disabled", "true");
});

function updateElement(element, updated) {
  if (!updated || updated.innerHTML === element.innerHTML) return;
  const getFocusable = () => [...element.querySelectorAll("a, button, .scrolling")];
  const focusIndex = getFocusable().indexOf(document.activeElement);
  const scrollOffsets = [...element.querySelectorAll(".scrolling")].map((table) => table.scrollLeft);
  element.replaceChildren(...updated.childNodes);
  element.querySelectorAll(".scrolling").forEach((table, index) => (table.scrollLeft = scrollOffsets[index] ?? 0));
  getFocusable()[focusIndex]?.focus({ preventScroll: true });
}

async function refreshPage() {
  const response = await fetch(location.href, { signal: AbortSignal.timeout(15000) });
  if (response.status === 401) return location.reload();
  if (!response.ok) throw new Error(response.statusText);
  const updated = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const element of document.querySelectorAll("[data-live]")) updateElement(element, updated.getElementById(element.id));
  toast.textContent = "";
}

while (document.querySelector("[data-live]")) {
  await new Promise((resolve) => setTimeout(resolve, POLL_INTERVAL_MS));
  if (document.hidden) continue;
  await refreshPage().catch(() => (toast.textContent = "The server is not answering, so these figures may be out of date."));
}
