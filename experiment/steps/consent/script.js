// Asks for confirmation before a decline, which is irreversible.
import { suppressClicks } from "../clicks.js";

class ConsentButtons extends HTMLElement {
  connectedCallback() {
    this.addEventListener("click", (event) => {
      if (!event.target.closest("[data-toggle]")) return;
      event.preventDefault();
      this.toggleConfirmation();
    });
  }

  toggleConfirmation() {
    const [buttons, confirmation] = this.children;
    confirmation.hidden = buttons.hidden;
    buttons.hidden = !buttons.hidden;
    suppressClicks();
    (buttons.hidden ? confirmation : buttons.querySelector("[data-toggle]")).focus({ preventScroll: true });
    this.scrollIntoView({ block: "nearest" });
  }
}

customElements.define("consent-buttons", ConsentButtons);
