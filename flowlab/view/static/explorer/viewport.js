// Panning and zooming. The graph keeps its size unless it nearly fits, since text that is shrunk cannot be read.

import { onRelease } from "../dom.js";

const NEARLY_FITS = 11 / 12; // Names are 12 px, and stay legible down to 11.
const ZOOM_RANGE = [0.1, 4];
const DRAG_THRESHOLD = 4;

export class Viewport {
  /** @type {number | null} The learner's own zoom. */
  #chosen = null;
  scale = 1;

  constructor(canvas) {
    this.canvas = canvas;
    this.element = canvas.querySelector(".fl-viewport");
    this.element.addEventListener("scroll", () => this.#shade());
    this.element.addEventListener("pointerdown", (event) => this.#drag(event));
    this.element.addEventListener("wheel", (event) => this.#pinch(event), { passive: false });
  }

  get svg() {
    return this.element.firstElementChild;
  }

  show(svg) {
    const { scrollLeft, scrollTop } = this.element;
    this.element.innerHTML = this.markup = svg;
    this.resize();
    this.element.scrollTo(scrollLeft, scrollTop);
  }

  resize() {
    if (!this.svg || !this.element.clientWidth) return;
    const { width, height } = this.svg.viewBox.baseVal;
    this.canvas.style.setProperty("--least", `${Math.ceil(height * NEARLY_FITS) + 8}px`);
    const across = this.element.clientWidth / width;
    const natural = this.canvas.closest(".fl-presenting")
      ? Math.max(Math.min(this.#fitting(), 1.8), NEARLY_FITS)
      : Math.min(across >= NEARLY_FITS ? across : 1, 1);
    this.scale = this.#chosen ?? natural;
    this.svg.style.width = `${Math.floor(width * this.scale)}px`;
    this.svg.style.height = `${Math.floor(height * this.scale)}px`;
    this.#shade();
  }

  /** Zoom about a point of the screen: by default, the middle of the viewport. */
  zoom(factor, point) {
    const frame = this.element.getBoundingClientRect();
    const { x, y } = point ?? { x: frame.left + frame.width / 2, y: frame.top + frame.height / 2 };
    const before = this.svg.getBoundingClientRect();
    this.#chosen = Math.min(Math.max(this.scale * factor, ZOOM_RANGE[0]), ZOOM_RANGE[1]);
    this.resize();
    const after = this.svg.getBoundingClientRect();
    this.element.scrollBy(
      after.left + ((x - before.left) * after.width) / before.width - x,
      after.top + ((y - before.top) * after.height) / before.height - y,
    );
  }

  /** Show the whole graph; or, if it is whole already, go back to its natural size. */
  fit() {
    const fitting = this.#fitting();
    this.#chosen = this.scale > fitting + 0.01 ? fitting : null;
    this.resize();
  }

  pan(direction) {
    this.element.scrollBy({ left: direction * 0.7 * this.element.clientWidth, behavior: "smooth" });
  }

  reset() {
    this.#chosen = null;
    this.resize();
  }

  /** Scroll the graph, and not the notebook, until an element of it is in view. */
  reveal(element) {
    if (!element) return;
    const frame = this.element.getBoundingClientRect();
    const { left, right, top, bottom } = element.getBoundingClientRect();
    const sideways = left < frame.left + 20 || right > frame.right - 110;
    // Of a graph in several rows, the element's whole row shows if it can.
    const row = element.closest(".fl-graph-row")?.getBoundingClientRect();
    const [high, low] = row && row.height <= frame.height ? [row.top, row.bottom] : [top - 10, bottom + 30];
    const upright = high < frame.top || low > frame.bottom;
    this.element.scrollBy(
      sideways ? (left + right - frame.left - frame.right) / 2 : 0,
      upright ? (high + low - frame.top - frame.bottom) / 2 : 0,
    );
  }

  #fitting() {
    const { width, height } = this.svg.viewBox.baseVal;
    const tallest = parseFloat(getComputedStyle(this.element).maxHeight) || this.canvas.clientHeight;
    return Math.min(this.canvas.clientWidth / width, (tallest - 8) / height);
  }

  #shade() {
    const { scrollLeft, scrollWidth, clientWidth, scrollHeight, clientHeight } = this.element;
    this.canvas.classList.toggle("fl-overflowing", scrollWidth > clientWidth + 1 || scrollHeight > clientHeight + 1);
    this.canvas.classList.toggle("fl-more-left", scrollLeft > 1);
    this.canvas.classList.toggle("fl-more-right", scrollLeft + clientWidth < scrollWidth - 1);
  }

  #pinch(event) {
    // A plain wheel belongs to the notebook. A pinch on a touchpad arrives with the control key.
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    this.zoom(Math.exp(-Math.max(Math.min(event.deltaY, 60), -60) / 200), { x: event.clientX, y: event.clientY });
  }

  #drag(start) {
    if (start.button !== 0 || start.pointerType === "touch") return;
    const { scrollLeft, scrollTop } = this.element;
    const move = (event) => {
      const [across, down] = [event.clientX - start.clientX, event.clientY - start.clientY];
      if (Math.hypot(across, down) < DRAG_THRESHOLD) return;
      this.element.setPointerCapture(start.pointerId);
      this.element.scrollTo(scrollLeft - across, scrollTop - down);
    };
    this.element.addEventListener("pointermove", move, { signal: onRelease() });
  }
}
