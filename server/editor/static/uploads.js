// Uploads a file, and puts its path in a field: alone, or as a Markdown image at the caret.
import { showNotice } from "./requests.js";

const MAX_FILE_BYTES = 2_000_000; // the server's limit. It may close the connection before a larger body is sent
const dialog = document.querySelector("#image-dialog");
const form = dialog.querySelector("form");
let textArea = null;

async function uploadFile(file) {
  if (file.size > MAX_FILE_BYTES) throw new Error("This file is larger than 2 MB. Make it smaller, and add it again.");
  const response = await fetch(`upload?${new URLSearchParams({ name: file.name })}`, { method: "PUT", body: file });
  const { path, error } = await response.json();
  if (!response.ok) throw new Error(error);
  return path;
}

function insertText(control, text, start, end) {
  control.focus();
  control.setRangeText(text, start, end, "end");
  control.dispatchEvent(new Event("input", { bubbles: true }));
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-image-for]");
  if (!button) return;
  textArea = document.getElementById(button.dataset.imageFor);
  form.reset();
  form.querySelector(".error").textContent = "";
  dialog.showModal();
});

form.addEventListener("submit", async (event) => {
  if (event.submitter.value !== "add") return;
  event.preventDefault();
  try {
    const path = await uploadFile(form.elements["image-file"].files[0]);
    const description = form.elements["image-description"].value.replace(/[\\[\]*_`<]/g, "\\$&");
    const offset = textArea.selectionEnd || textArea.value.length;
    dialog.close();
    insertText(textArea, `${offset ? "\n\n" : ""}![${description}](${path})${offset < textArea.value.length ? "\n\n" : ""}`, offset, offset);
  } catch (error) {
    form.querySelector(".error").textContent = error.message;
  }
});

document.addEventListener("change", async ({ target }) => {
  if (!target.dataset.uploadFor || !target.files.length) return;
  const control = document.getElementById(target.dataset.uploadFor);
  try {
    insertText(control, await uploadFile(target.files[0]), 0, control.value.length);
  } catch (error) {
    showNotice(error.message);
  }
  target.value = "";
});
