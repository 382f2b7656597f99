// Reads, restores and validates the fields of the current screen.
// A custom element that is a child of the form may define getState(), setState(state) and validate().
import { fillPlaceholders } from "./text.js";

export function readFields(form, submitter) {
  const entries = [...new FormData(form)];
  if (submitter?.name) entries.push([submitter.name, submitter.value]);
  // The server's JSON parser rejects a lone surrogate.
  return Object.fromEntries(entries.map(([name, value]) => [name, value.replace(/\p{Cs}/gu, "")]));
}

export function restoreFields(form, values) {
  for (const [name, value] of Object.entries(values)) {
    const field = form.elements[name];
    if (field) field.value = value;
  }
  for (const field of form.querySelectorAll("input[name], textarea")) dispatchInput(field);
}

export function dispatchInput(element) {
  element.dispatchEvent(new Event("input", { bubbles: true }));
}

export function findWidget(form) {
  return [...form.children].find((child) => child.getState);
}

export function clearErrors(container) {
  for (const error of container.querySelectorAll(".error")) {
    if (error.matches("[data-errors]")) error.textContent = "";
    else error.remove();
  }
  for (const field of container.querySelectorAll("[aria-invalid]")) {
    field.removeAttribute("aria-invalid");
    field.removeAttribute("aria-describedby");
  }
}

// Shows `message` beside `field`, or beside the submit button if `field` is undefined. Returns the error element.
export function showError(form, message, field) {
  const container = field?.closest(".question, .box");
  let error = container ? container.querySelector(".error") : form.querySelector("[data-errors]");
  if (!error) {
    error = Object.assign(document.createElement("p"), { className: "error", id: `error-${field?.name}` });
    error.setAttribute("role", "alert");
    if (container?.matches(".box")) container.append(error);
    else if (container) container.firstElementChild.after(error);
    else (form.querySelector(".actions:not([hidden])") ?? form).prepend(error);
  }
  error.textContent = message;
  field?.setAttribute("aria-invalid", "true");
  field?.setAttribute("aria-describedby", error.id);
  return error;
}

// Scrolls `error` into view, with as much of its question as fits, and focuses that question.
export function revealError(error) {
  const container = error.closest(".question, .box");
  // A question's first control, because focusing a slider's number field would open a keyboard over the slider.
  const control = container?.querySelector(container.matches(".box") ? "[aria-invalid]" : "input, textarea");
  control?.focus({ preventScroll: true });
  container?.scrollIntoView({ block: "start" });
  if (!error.closest(".tray") || getComputedStyle(error.parentElement).position !== "sticky") {
    error.scrollIntoView({ block: "nearest" });
  }
}

// Returns an error message if `field` exceeds its `data-max-length`. `maxlength` would truncate silently.
export function getLengthError(form, field) {
  const limit = Number(field.dataset.maxLength);
  const length = limit ? [...field.value.trim()].length : 0;
  return length > limit ? fillPlaceholders(form.dataset.text_over_limit, { length, limit }) : "";
}

function getFieldError(form, field) {
  if (!field.validity.valueMissing) return field.validity.customError ? field.validationMessage : getLengthError(form, field);
  return field.type === "radio" ? form.dataset.choice_needed : form.dataset.answer_needed;
}

// Shows the errors that need no request, and returns true if there are none. The server validates again.
export function validateForm(form) {
  clearErrors(form);
  for (const field of form.querySelectorAll("input, textarea")) {
    const message = getFieldError(form, field);
    if (message) showError(form, message, field);
  }
  findWidget(form)?.validate();
  const error = form.querySelector(".error:not(:empty)");
  if (error) revealError(error);
  return !error;
}

// On a screen with several questions, Enter moves to the next one, since submitting would skip optional ones.
export function advanceOnEnter(form, event) {
  if (event.key !== "Enter" || event.isComposing || !event.target.matches("input:not(rating-slider *)")) return;
  const questions = [...form.querySelectorAll(".question")];
  if (questions.length < 2) return;
  event.preventDefault();
  const next = questions[questions.indexOf(event.target.closest(".question")) + 1];
  const control = next?.querySelector(":checked") ?? next?.querySelector("input, textarea");
  (control ?? form.querySelector("button.primary")).focus();
}
