// Links two variables of the drawing: by dragging from cause to effect, or by choosing one and then the other.
import { queueEdit } from "./requests.js";

let cause = null; // the chosen node
let drag = null;

const findNode = (element) => element?.closest?.(".canvas .node");

function setCause(node) {
  cause?.setAttribute("aria-pressed", "false");
  for (const canvas of document.querySelectorAll(".canvas")) {
    const hint = canvas.querySelector("[role=status]");
    hint.dataset.original ??= hint.textContent;
    hint.textContent = canvas.contains(node) ? `Now choose the effect of ${node.dataset.role}. Escape cancels.` : hint.dataset.original;
  }
  (cause = node)?.setAttribute("aria-pressed", "true");
}

function addLink(from, to) {
  const canvas = to.closest(".canvas");
  setCause(null);
  if (from === to || !canvas.contains(from)) return;
  queueEdit(canvas, () => ({ action: "add_link", path: JSON.parse(canvas.dataset.path), argument: from.dataset.role, value: to.dataset.role }));
}

function chooseNode(node) {
  if (cause) addLink(cause, node);
  else setCause(node);
}

function endDrag() {
  drag?.line.removeAttribute("d");
  drag = null;
}

document.addEventListener("pointerdown", ({ target, button }) => {
  const node = findNode(target);
  if (node && button === 0) drag = { node, line: node.ownerSVGElement.querySelector(".draft") };
  else if (cause) setCause(null);
});
document.addEventListener("pointermove", ({ clientX, clientY }) => {
  if (!drag) return;
  const end = new DOMPoint(clientX, clientY).matrixTransform(drag.node.ownerSVGElement.getScreenCTM().inverse());
  const { e: x, f: y } = drag.node.transform.baseVal[0].matrix;
  drag.line.setAttribute("d", `M${x},${y} L${end.x},${end.y}`);
});
document.addEventListener("pointerup", ({ clientX, clientY }) => {
  const node = drag && findNode(document.elementFromPoint(clientX, clientY));
  if (node && node === drag.node) chooseNode(node);
  else if (node) addLink(drag.node, node);
  endDrag();
});
document.addEventListener("pointercancel", endDrag);
// A screen reader's click has no pointer events.
document.addEventListener("click", ({ target, detail }) => detail === 0 && findNode(target) && chooseNode(findNode(target)));
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && cause) setCause(null);
  if (!findNode(event.target) || !["Enter", " "].includes(event.key)) return;
  event.preventDefault();
  chooseNode(event.target);
});
document.addEventListener("pagemerged", () => cause && setCause(cause.isConnected ? cause : null));
