// Detects signs of automation, and machine translation, on the current screen.

const MAX_PASTED_LENGTH = 50; // enough for a recruiter's ID or an email address

export class SignDetector {
  constructor(form) {
    this.form = form;
    this.reset();
    // A screen reader or a switch device sends only `click`.
    for (const type of ["pointerdown", "keydown", "click"]) {
      addEventListener(type, (event) => (this.hadInput ||= event.isTrusted), { capture: true });
    }
    for (const type of ["copy", "cut", "dragstart"]) {
      form.addEventListener(type, ({ target }) => {
        this.copiedText = target.value?.slice(target.selectionStart, target.selectionEnd);
      });
    }
    form.addEventListener("paste", (event) => this.countPastedText(event.target, event.clipboardData));
    form.addEventListener("drop", (event) => this.countPastedText(event.target, event.dataTransfer));
  }

  reset() {
    this.hadInput = false;
    this.pastedLength = 0;
    this.trackHeading();
  }

  // Must be called whenever a script replaces the heading.
  trackHeading() {
    this.originalHeading = this.form.querySelector("h1").textContent;
  }

  // Text that was copied from one of the form's own fields is not counted.
  countPastedText(target, transfer) {
    const text = transfer?.getData("text/plain").replace(/\r\n/g, "\n") ?? "";
    if (target.matches("textarea") && text !== this.copiedText) this.pastedLength += text.length;
  }

  getSigns() {
    const signs = {
      webdriver: navigator.webdriver,
      no_input: !this.hadInput,
      pasted: this.pastedLength > MAX_PASTED_LENGTH,
    };
    return Object.keys(signs).filter((name) => signs[name]);
  }

  // No browser has an API for this. Translators wrap text in <font>, change <html lang>, or only replace text.
  isTranslated() {
    return (
      !!this.form.querySelector("font") ||
      document.documentElement.lang !== this.form.dataset.language ||
      this.form.querySelector("h1").textContent !== this.originalHeading
    );
  }
}
