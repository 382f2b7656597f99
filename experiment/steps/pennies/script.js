// The penny sheet. The number fields hold the answer, and the coins are rendered from them.
import { suppressClicks } from "../clicks.js";
import { dispatchInput, showError } from "../fields.js";
import { fillPlaceholders, normalizeDigits } from "../text.js";

const DRAG_THRESHOLD_PX = 8;
const LONG_PRESS_MS = 250;
const MAX_UNDO_DEPTH = 200;
const PURSE = -1; // the index of the unplaced pennies, and what indexOf returns for anything but a box
const STEP_BY_KEY = { ArrowUp: 1, ArrowDown: -1, PageUp: 5, PageDown: -5 };

const isValidCount = (field) => /^\d*$/.test(field.value.trim());

class PennySheet extends HTMLElement {
  connectedCallback() {
    this.total = Number(this.dataset.count);
    this.form = this.closest("form");
    this.tray = this.querySelector(".tray");
    this.boxes = [...this.querySelectorAll(".box")];
    this.fields = this.boxes.map((box) => box.querySelector("input"));
    this.stepSize = 1;
    this.seenEdges = this.boxes.map(() => ({ top: false, bottom: false }));
    this.setState();
    this.addEventListener("click", (event) => this.onClick(event));
    this.addEventListener("keydown", (event) => this.onKeyDown(event));
    this.addEventListener("pointerdown", (event) => this.onPointerDown(event));
    this.addEventListener("focusin", (event) => this.onFocusIn(event));
    this.addEventListener("input", (event) => this.onInput(event));
    // WebKit's default action for mouseup collapses the selection that was made on focus.
    this.addEventListener("mouseup", (event) => event.target.matches("input") && event.preventDefault());
    // Registered up front, because a listener added during a touch cannot prevent scrolling.
    for (const type of ["touchmove", "contextmenu"]) {
      this.addEventListener(type, (event) => this.dragImage && event.preventDefault(), { passive: false });
    }
    this.connection = new AbortController();
    const { signal } = this.connection;
    for (const target of [window, window.visualViewport]) {
      for (const type of ["scroll", "resize"]) target?.addEventListener(type, () => this.updateSeenBoxes(), { signal });
    }
    // Its first callback comes after layout, when the page has been scrolled to the top.
    this.resizeObserver = new ResizeObserver(() => requestAnimationFrame(() => this.updateSeenBoxes()));
    this.resizeObserver.observe(this.form);
  }

  disconnectedCallback() {
    this.connection.abort();
    this.resizeObserver.disconnect();
    document.documentElement.style.scrollPaddingBottom = "";
  }

  getState() {
    return { undoStack: this.undoStack, seenEdges: this.seenEdges };
  }

  setState({ undoStack = [], seenEdges = this.seenEdges } = {}) {
    Object.assign(this, { undoStack, seenEdges, renderedCounts: this.getCounts(), editedField: null });
    this.render();
  }

  validate() {
    if (this.showFieldErrors()) return;
    const remaining = this.getRemainingCount();
    if (remaining) return showError(this.form, fillPlaceholders(this.dataset.needed, { placed: this.total - remaining }));
    this.updateSeenBoxes();
    const unseenBox = this.findUnseenBox();
    if (!unseenBox) return;
    showError(this.form, this.dataset.unseen, unseenBox.querySelector("button"));
    suppressClicks();
  }

  // Returns true if any field holds something other than a whole number.
  showFieldErrors() {
    const invalidFields = this.fields.filter((field) => !isValidCount(field));
    for (const field of invalidFields) showError(this.form, this.dataset.whole, field);
    return invalidFields.length > 0;
  }

  getCounts() {
    return this.fields.map((field) => (isValidCount(field) ? Number(field.value) : 0));
  }

  getRemainingCount() {
    return this.getCounts().reduce((remaining, count) => remaining - count, this.total);
  }

  getCountAt(index) {
    return index === PURSE ? this.getRemainingCount() : this.getCounts()[index];
  }

  movePennies(source, destination, maxCount = this.stepSize) {
    const counts = this.getCounts();
    const movedCount = Math.min(maxCount, this.getCountAt(source));
    if (movedCount <= 0 || source === destination) return;
    if (source !== PURSE) counts[source] -= movedCount;
    if (destination !== PURSE) counts[destination] += movedCount;
    this.setCounts(counts);
  }

  setCounts(counts) {
    const previousCounts = this.getCounts();
    this.fields.forEach((field, index) => {
      if (counts[index] !== previousCounts[index]) field.value = counts[index] || "";
    });
    dispatchInput(this);
  }

  undoMove() {
    if (!this.undoStack.length) return;
    this.renderedCounts = this.undoStack.pop();
    this.setCounts(this.renderedCounts);
  }

  onInput({ target }) {
    for (const field of this.fields) {
      const text = normalizeDigits(field.value);
      if (field.value !== text) field.value = text;
    }
    const counts = this.getCounts();
    const hasChanged = String(counts) !== String(this.renderedCounts);
    // Consecutive keystrokes in one field are one move.
    if (hasChanged && target !== this.editedField) {
      this.undoStack = [...this.undoStack, this.renderedCounts].slice(-MAX_UNDO_DEPTH);
    }
    if (hasChanged || target === this) this.editedField = target === this ? null : target;
    this.renderedCounts = counts;
    this.showFieldErrors();
    this.render();
  }

  onFocusIn({ target }) {
    this.editedField = null;
    target.select?.();
    // A screen reader announces the box's label on focus, whether or not the box is in the viewport.
    const index = this.boxes.indexOf(target.closest(".box"));
    if (index >= 0) this.seenEdges[index] = { top: true, bottom: true };
  }

  onClick({ target }) {
    if (this.hasDragged || target.closest(".error")) return;
    const index = this.boxes.indexOf(target.closest(".box"));
    // Page translation wraps labels in <font>, so `target` may be a descendant of the button.
    const button = target.closest("button");
    if (target.matches("input")) target.select();
    else if (button?.matches("[data-undo]")) this.undoMove();
    else if (button?.matches("[data-more]")) this.scrollToUnseenBox();
    else if (button?.dataset.handful) this.selectStepSize(button);
    else if (button?.dataset.add === "-1") this.movePennies(index, PURSE);
    else if (index >= 0) this.movePennies(PURSE, index);
  }

  onKeyDown(event) {
    const index = this.fields.indexOf(event.target);
    const step = STEP_BY_KEY[event.key];
    if (event.key === "z" && (event.ctrlKey || event.metaKey)) this.undoMove();
    else if (index >= 0 && step > 0) this.movePennies(PURSE, index, step);
    else if (index >= 0 && step < 0) this.movePennies(index, PURSE, -step);
    // Implicit submission would send the sheet before the participant has reviewed it.
    else if (index >= 0 && event.key === "Enter") (this.fields[index + 1] ?? this.querySelector(".primary")).focus();
    else return;
    event.preventDefault();
  }

  selectStepSize(selected) {
    this.stepSize = Number(selected.dataset.handful);
    for (const button of this.querySelectorAll("[data-handful]")) button.setAttribute("aria-pressed", button === selected);
  }

  // A box counts as seen once both edges of its label have been in the viewport, clear of the sticky controls.
  updateSeenBoxes() {
    if (!this.isConnected) return;
    const { offsetTop = 0, height = innerHeight } = window.visualViewport ?? {};
    const sticky = getComputedStyle(this.tray).position === "sticky" ? this.tray : this.querySelector(".purse");
    const stickyRect = sticky.getBoundingClientRect();
    const bottom = Math.min(offsetTop + height, stickyRect.top);
    this.boxes.forEach((box, index) => {
      const rect = box.querySelector(".state").getBoundingClientRect();
      for (const edge of ["top", "bottom"]) this.seenEdges[index][edge] ||= rect[edge] >= offsetTop && rect[edge] <= bottom;
    });
    const unseenBox = this.findUnseenBox();
    this.querySelector("[data-more]").hidden = !unseenBox || unseenBox.getBoundingClientRect().bottom <= bottom;
    document.documentElement.style.scrollPaddingBottom = `${stickyRect.height + 8}px`;
  }

  findUnseenBox() {
    return this.boxes.find((_, index) => !(this.seenEdges[index].top && this.seenEdges[index].bottom));
  }

  scrollToUnseenBox() {
    this.findUnseenBox()?.scrollIntoView({ block: "start" });
    suppressClicks();
  }

  // On a touch screen, a drag from a box starts with a long press, so that a swipe still scrolls.
  onPointerDown(down) {
    this.hasDragged = false;
    if (!down.isPrimary || down.button || !down.target.closest(".coins, .purse") || down.target.closest("button")) return;
    const source = this.boxes.indexOf(down.target.closest(".box"));
    const count = Math.min(this.stepSize, this.getCountAt(source));
    if (count <= 0) return;
    const needsLongPress = down.pointerType === "touch" && source !== PURSE;
    const findDropTarget = (event) => document.elementFromPoint(event.clientX, event.clientY)?.closest(".box, .tray");
    const timer = needsLongPress ? setTimeout(() => this.moveDragImage(down, count), LONG_PRESS_MS) : undefined;
    const controller = new AbortController();
    const onMove = (event) => {
      const distance = Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY);
      if (!this.hasDragged && distance <= DRAG_THRESHOLD_PX) return;
      if (needsLongPress && !this.dragImage) return onEnd(event);
      this.hasDragged = true;
      this.moveDragImage(event, count);
      const dropTarget = findDropTarget(event);
      for (const box of this.boxes) box.classList.toggle("target", box === dropTarget);
    };
    const onEnd = (event) => {
      controller.abort();
      clearTimeout(timer);
      this.dragImage?.remove();
      this.dragImage = null;
      for (const box of this.boxes) box.classList.remove("target");
      const dropTarget = event.type === "pointerup" && this.hasDragged && findDropTarget(event);
      if (dropTarget) this.movePennies(source, this.boxes.indexOf(dropTarget));
      // Reset after the click event that follows pointerup.
      setTimeout(() => (this.hasDragged = false));
    };
    const { signal } = controller;
    addEventListener("pointermove", onMove, { signal });
    addEventListener("pointerup", onEnd, { signal });
    addEventListener("pointercancel", onEnd, { signal });
  }

  moveDragImage({ clientX, clientY }, count) {
    this.dragImage ??= this.appendChild(Object.assign(document.createElement("div"), { className: "coins drag-image" }));
    this.renderCoins(this.dragImage, count);
    this.dragImage.style.transform = `translate(${clientX}px, ${clientY}px)`;
  }

  render() {
    const remaining = this.getRemainingCount();
    this.getCounts().forEach((count, index) => this.renderCoins(this.boxes[index].querySelector(".coins"), count));
    this.renderCoins(this.querySelector(".purse .coins"), Math.ceil((8 * remaining) / this.total));
    const template = remaining > 0 ? this.dataset.left : remaining < 0 ? this.dataset.over : this.dataset.done;
    this.querySelector("[role=status]").textContent = fillPlaceholders(template, { left: remaining, over: -remaining });
    this.querySelector("[data-undo]").setAttribute("aria-disabled", !this.undoStack.length);
    this.classList.toggle("over", remaining < 0);
  }

  renderCoins(container, count) {
    count = Math.max(0, Math.min(count, this.total));
    while (container.children.length > count) container.lastChild.remove();
    while (container.children.length < count) container.append(document.createElement("i"));
    // Coins overlap in two rows, so that adding one causes no layout shift.
    container.style.setProperty("--columns", Math.max(7, Math.ceil(count / 2)));
  }
}

customElements.define("penny-sheet", PennySheet);
