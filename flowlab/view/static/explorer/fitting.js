// Fitting a card to the window, so that the whole of each step shows. It measures whatever the card holds.
// What gives way, in order: the memory strip, the source, part of the graph, and last the size of the panels.

const GRAPH_SHARE = 0.42; // Of the window: as much as the graph asks for while stepping.
const LEAST_GRAPH = 150; // Enough for the current node and its tags.
const SMALLEST_ZOOM = 0.4;
const ZOOM_STEP = 0.96;

const isInFlow = (element) => element.checkVisibility() && !/absolute|fixed/.test(getComputedStyle(element).position);
const isCutOff = (element) => element.scrollWidth > element.clientWidth + 1 && element.clientWidth > 0;

export class Fitter {
  #card;

  constructor(card) {
    this.#card = card;
  }

  /** The memory strip stays away once it has gone, or the buttons over it would jump from step to step. */
  fit() {
    const card = this.#card;
    card.classList.remove("fl-fit-source");
    this.#zoom("");
    const whole = parseFloat(card.querySelector(".fl-canvas")?.style.getPropertyValue("--least")) || 0;
    const wanted = card.querySelector(".fl-canvas")?.checkVisibility() ? Math.min(whole, GRAPH_SHARE * card.clientHeight) : 0;
    if (this.#room() < wanted && card.matches(".fl-stepping")) card.classList.add("fl-fit-memory");
    if (!this.#fits(wanted)) this.#tryWithoutSource();
    for (let zoom = ZOOM_STEP; zoom > SMALLEST_ZOOM && !this.#fits(Math.min(wanted, LEAST_GRAPH)); zoom *= ZOOM_STEP) {
      this.#zoom(zoom);
    }
  }

  /** Take back all that gave way. */
  relax() {
    this.#card.classList.remove("fl-fit-memory", "fl-fit-source");
    this.#zoom("");
  }

  /** On each panel, as a custom property on the card would have the whole graph styled anew at every try. */
  #zoom(zoom) {
    for (const panel of this.#card.querySelectorAll(":scope > .fl-section")) panel.style.zoom = zoom;
  }

  /** The source stays if its going would gain nothing. */
  #tryWithoutSource() {
    const [room, wasCutOff] = [this.#room(), this.#isCutOff()];
    this.#card.classList.add("fl-fit-source");
    this.#card.classList.toggle("fl-fit-source", this.#room() > room + 8 || (wasCutOff && !this.#isCutOff()));
  }

  #fits(graphHeight) {
    return this.#room() >= graphHeight && !this.#isCutOff();
  }

  /** The height that is left for the graph. */
  #room() {
    const others = [...this.#card.children].filter((each) => !each.matches(".fl-canvas") && isInFlow(each));
    return others.reduce((left, each) => left - each.getBoundingClientRect().height, this.#card.clientHeight);
  }

  #isCutOff() {
    const parts = this.#card.querySelectorAll(":scope > .fl-section, :scope > .fl-section :is(div, table)");
    return [...parts].some((each) => isCutOff(each) && (each.matches(".fl-section") || /auto|scroll/.test(getComputedStyle(each).overflowX)));
  }
}
