// Reorders steps by dragging. Their arrow buttons do the same by keyboard or touch.
import { queueEdit } from "./requests.js";

let source = null;

const getIndex = (step) => Number(step.querySelector("[data-drag-index]").dataset.dragIndex);
const findStep = ({ target }) => source && target.closest?.(".step");

function clearMarker() {
  for (const step of document.querySelectorAll("[data-drop]")) delete step.dataset.drop;
}

document.addEventListener("dragstart", ({ target }) => (source = target.dataset?.dragIndex ? target.closest(".step") : null));
document.addEventListener("dragend", clearMarker);
document.addEventListener("dragover", (event) => {
  const step = findStep(event);
  clearMarker();
  if (!step || step === source) return;
  event.preventDefault();
  step.dataset.drop = getIndex(step) < getIndex(source) ? "before" : "after";
});
document.addEventListener("drop", (event) => {
  const step = findStep(event);
  if (!step) return;
  event.preventDefault();
  const edit = { action: "move_item", path: ["steps", getIndex(source)], argument: String(getIndex(step)) };
  queueEdit(step, () => edit);
});
