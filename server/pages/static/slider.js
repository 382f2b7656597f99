// A slider from 0 to 100 that has no value until it is used. The number field holds the answer.
import { dispatchInput } from "./fields.js";
import { normalizeDigits } from "./text.js";

const THUMB_WIDTH_PX = 28;

class RatingSlider extends HTMLElement {
  connectedCallback() {
    this.range = this.querySelector("[type=range]");
    this.numberField = this.querySelector("[name]");
    this.range.addEventListener("input", () => this.setValue(this.range.value));
    this.range.addEventListener("keydown", (event) => this.onKeyDown(event));
    this.numberField.addEventListener("input", () => this.render());
    // Browsers differ on whether a tap moves the thumb, and none reports a tap on the hidden thumb itself.
    const track = this.querySelector(".track");
    track.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      track.setPointerCapture(event.pointerId);
      this.valueBeforeDrag = this.numberField.value;
      this.trackPointer(event);
    });
    track.addEventListener("pointermove", (event) => track.hasPointerCapture(event.pointerId) && this.trackPointer(event));
    // The browser cancels the pointer when the touch becomes a scroll.
    track.addEventListener("pointercancel", () => this.setValue(this.valueBeforeDrag));
    track.addEventListener("click", () => this.range.focus({ preventScroll: true }));
    this.render();
  }

  trackPointer({ clientX }) {
    const { left, width } = this.range.getBoundingClientRect();
    const fraction = Math.min(1, Math.max(0, (clientX - left - THUMB_WIDTH_PX / 2) / (width - THUMB_WIDTH_PX)));
    this.setValue(Math.round(100 * (getComputedStyle(this).direction === "rtl" ? 1 - fraction : fraction)));
  }

  onKeyDown(event) {
    if (/^\p{Nd}$/u.test(event.key)) {
      this.numberField.focus();
      this.setValue(event.key);
    } else if (event.key === " ") this.setValue(this.range.value);
    // form.requestSubmit() needs iOS 16.
    else if (event.key === "Enter") this.numberField.form.querySelector("button.primary").click();
    else return;
    event.preventDefault();
  }

  setValue(value) {
    this.numberField.value = value;
    dispatchInput(this.numberField);
  }

  render() {
    const text = normalizeDigits(this.numberField.value).replace(/%$/, "");
    if (this.numberField.value !== text) this.numberField.value = text;
    const isValid = /^\d+(\.0*)?$/.test(text.trim()) && Number(text) <= 100;
    this.numberField.setCustomValidity(isValid ? "" : this.numberField.dataset.rangeError);
    this.range.value = isValid ? Number(text) : 50;
    this.range.setAttribute("aria-valuetext", isValid ? Number(text) : this.dataset.unset);
    this.classList.toggle("unset", !isValid);
  }
}

customElements.define("rating-slider", RatingSlider);
