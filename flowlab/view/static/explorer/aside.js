// The panel under the graph that can be closed: an experiment's answer, or a large value. And the experiments' buttons.

import { focusOn } from "../dom.js";

export class Aside {
  #explorer;
  shown; // As Python sent it, if any is open.

  /** @param {import("../explorer.js").Explorer} explorer */
  constructor(explorer) {
    this.#explorer = explorer;
  }

  /** `action` is that of the request which it answers. */
  show(aside, action = null) {
    const { card, sheets } = this.#explorer;
    const section = card.querySelector(".fl-aside");
    // A view that opens with an aside was asked for by nobody, and leaves the focus alone.
    const isAttended = card.matches(":focus-within") || (action !== null && document.activeElement === document.body);
    const field = section.querySelector(":focus")?.name;
    this.shown = aside;
    for (const button of card.querySelectorAll(".fl-experiments [data-request]")) {
      button.ariaPressed = JSON.parse(button.dataset.request).action === action;
    }
    section.hidden = !aside;
    section.firstElementChild.innerHTML = aside?.html ?? "";
    card.classList.toggle("fl-experimenting", Boolean(aside?.id));
    card.classList.toggle("fl-secret", Boolean(aside?.secret));
    if (!aside) return;
    sheets.open();
    this.#explorer.readOut(section);
    if (isAttended) focusOn(section.querySelector(`[name="${field}"]`) ?? section.querySelector("input, select") ?? card);
  }

  close() {
    this.show(null);
    this.#explorer.focus();
    if (this.#explorer.graph?.aside) this.#explorer.redraw({ aside: null });
  }

  /** Its question has been answered: put the reply in its place, and show the run as it was. */
  uncover(reply) {
    this.show({ html: this.#explorer.card.querySelector(".fl-aside .fl-heading").outerHTML + reply });
    this.#explorer.redraw({ aside: null });
  }

  /** Open a value that the graph shows only as a heat map, unless an experiment has the panel. */
  openLarge(output) {
    const { aside, large } = this.#explorer.graph;
    const html = aside === null && large[output];
    if (html) this.show({ html });
    return Boolean(html);
  }

  /** Show or hide the experiments' buttons. With `enter`, the keyboard goes to the first. */
  toggleExperiments({ enter = false } = {}) {
    const { card } = this.#explorer;
    const button = card.querySelector('[data-action="experiments"]');
    if (!button) return;
    const band = card.querySelector(".fl-experiments");
    band.hidden = !band.hidden;
    button.ariaPressed = !band.hidden;
    if (enter) focusOn(band.hidden ? card : band.querySelector("button"));
  }
}
