// Filling the window. While the page is hidden, no key may reach it: there, X cuts a cell.

import { focusOn } from "../dom.js";
import { Fitter } from "./fitting.js";

const TAB_STOPS = "button, input, select, summary, [tabindex]";

export class Presenter {
  #card;
  #onChange;
  #fitter;
  /** @type {AbortController | null} Ends the listeners of a presentation. */
  #showing = null;

  constructor(card, onChange) {
    [this.#card, this.#onChange] = [card, onChange];
    this.#fitter = new Fitter(card);
  }

  get active() {
    return this.#showing !== null;
  }

  toggle() {
    if (this.active) this.end();
    else this.#begin();
    focusOn(this.#card);
  }

  markButton() {
    this.#card.querySelector('[data-action="present"]')?.setAttribute("aria-pressed", this.active);
  }

  /** Fit the card anew, as when a panel has been hidden. */
  refit() {
    this.#fitter.relax();
    if (this.active) this.#fitter.fit();
    this.#card.dispatchEvent(new Event("fl-refit"));
  }

  end() {
    if (!this.#showing) return;
    this.#showing.abort();
    this.#showing = null;
    this.#card.popover = null;
    this.#card.classList.remove("fl-presenting");
    this.#fitter.relax();
    this.markButton();
    this.#onChange();
  }

  #begin() {
    const card = this.#card;
    this.#showing = new AbortController();
    card.classList.add("fl-presenting");
    // A popover is the one way out of the notebook's clipping that needs no permission.
    card.popover = "manual";
    card.showPopover();
    const options = { capture: true, signal: this.#showing.signal };
    // Whatever takes the focus by itself, such as a dialog, has to be seen.
    window.addEventListener("focusin", ({ target }) => card.contains(target) || this.end(), options);
    window.addEventListener("keydown", (event) => this.#confine(event), options);
    window.addEventListener("resize", () => this.refit(), options);
    const changes = new MutationObserver((records) => this.#changed(records));
    changes.observe(card, { childList: true, subtree: true, attributeFilter: ["hidden"] });
    this.#showing.signal.addEventListener("abort", () => changes.disconnect());
    this.markButton();
    this.#onChange();
    this.refit();
  }

  /** Whatever a step or a reply puts in the card is fitted before it is painted. */
  #changed(records) {
    if (records.every(({ target }) => target.closest(".fl-tip, .fl-spoken"))) return;
    if (!this.#card.matches(".fl-stepping")) this.#fitter.relax();
    this.#fitter.fit();
    this.#card.dispatchEvent(new Event("fl-refit"));
  }

  #confine(event) {
    const card = this.#card;
    if (!card.matches(":popover-open")) return this.end(); // The page has taken the card away.
    if (!card.contains(event.target)) {
      event.stopPropagation();
      focusOn(card);
    }
    if (event.key !== "Tab") return;
    const isStop = (each) => each.tabIndex >= 0 && !each.disabled && each.checkVisibility({ visibilityProperty: true });
    const stops = [card, ...card.querySelectorAll(TAB_STOPS)].filter(isStop);
    const ahead = event.shiftKey ? Node.DOCUMENT_POSITION_PRECEDING : Node.DOCUMENT_POSITION_FOLLOWING;
    if (stops.some((each) => (document.activeElement ?? card).compareDocumentPosition(each) & ahead)) return;
    event.preventDefault();
    focusOn(stops.at(event.shiftKey ? -1 : 0));
  }
}
