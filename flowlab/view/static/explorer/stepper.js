// Moving from step to step. Python has drawn every step already; this only shows one of them.

import { Nesting } from "./nesting.js";

const PLAY_INTERVAL = 1100;

/**
 * Give each element under `root` the classes that its `data-on` lists for this step: "fl-on:3-5,9-;fl-solid:4-4".
 * What is solid at any step since `since` is solid.
 */
export function applyStep(root, step, since = step) {
  for (const element of root.querySelectorAll("[data-on]")) {
    for (const entry of element.dataset.on.split(";")) {
      const [name, spans] = entry.split(":");
      const on = spans.split(",").some((span) => {
        const [first, last] = span.split("-");
        return step >= Number(first) && (last === "" || (name === "fl-solid" ? since : step) <= Number(last));
      });
      element.classList.toggle(name, on);
    }
  }
}

export class Stepper {
  /** @type {number | null} The stretch that is shown as one step, if any. `step` is then its last. */
  stretch = null;
  #timer = 0;
  #level = ""; // How deep the last step was, and whether it was a single one.
  #restoreLine = () => {};

  /**
   * The overview counts as the step after the last. Of the `hooks`, `dress` may change what a step shows, `onStep`
   * follows it, `isFolded` tells whether a stretch counts as one step, and `fetch` asks for steps not yet sent.
   */
  constructor(card, page, hooks) {
    this.card = card;
    this.page = page;
    this.hooks = hooks;
    this.nesting = new Nesting(card, page);
    this.overview = this.step = page.steps.length;
    this.panel = card.querySelector(".fl-panel");
    this.listing = card.querySelector(".fl-margin > .fl-listing");
  }

  get stepping() {
    return this.step < this.overview;
  }

  get since() {
    return this.nesting.firstOf(this);
  }

  first() {
    this.#moveTo(0, []);
  }

  last() {
    this.#moveTo(this.overview - 1, []);
  }

  next(options) {
    if (!this.stepping) this.#moveTo(0, [], options);
    else if (this.step < this.overview - 1) this.#moveTo(this.step + 1, this.nesting.around(this), options);
    else this.pause();
  }

  back() {
    if (this.since === 0) this.go(this.overview);
    else this.#moveTo(this.since - 1, this.nesting.around(this));
  }

  into() {
    const inside = [...this.nesting.around(this), this.stretch];
    if (!this.stepping) this.over();
    else if (this.stretch !== null) this.#goTo(this.nesting.holding(this.since, (each) => !inside.includes(each)));
  }

  over() {
    const [around, step] = [this.nesting.around(this), this.stepping ? this.step + 1 : 0];
    if (step < this.overview) this.#goTo(this.nesting.holding(step, (each) => !around.includes(each)));
  }

  out() {
    const parent = this.nesting.around(this).at(-1);
    if (parent === undefined) this.go(this.overview);
    else this.goToStretch(parent);
  }

  goToStretch(stretch) {
    this.#goTo(this.nesting.at(stretch));
  }

  go(step, { playing = false, stretch = /** @type {number | null} */ (null) } = {}) {
    if (!playing) this.pause();
    this.step = step < 0 ? this.overview : Math.min(step, this.overview);
    this.stretch = stretch;
    const { card, page } = this;
    card.classList.toggle("fl-stepping", this.stepping);
    card.dataset.step = this.stepping ? [...new Set([this.since + 1, this.step + 1])].join("-") : "overview";
    // Not on the card, where each change would have the whole graph styled anew.
    const cursor = card.querySelector(".fl-cursor");
    cursor?.style.setProperty("--from", page.edges[this.since]);
    cursor?.style.setProperty("--to", page.edges[this.step + 1] ?? 1);
    card.querySelector('.fl-timeline [data-action="overview"]')?.toggleAttribute("disabled", !this.stepping);
    applyStep(card, this.step, this.since);
    this.nesting.show(this);
    this.#present();
  }

  togglePlay() {
    if (this.#timer) return this.pause();
    if (!this.overview) return;
    if (this.step >= this.overview - 1) this.first();
    else this.next();
    this.#timer = setInterval(() => {
      if (this.card.isConnected) this.next({ playing: true });
      else this.pause();
    }, PLAY_INTERVAL);
    this.#showPlaying();
  }

  pause() {
    clearInterval(this.#timer);
    this.#timer = 0;
    this.#showPlaying();
  }

  /** Forget how tall the panel has been, as when its width changes. */
  relax() {
    if (this.panel) this.panel.style.minHeight = "";
    this.nesting.align();
  }

  /** Scroll the listing, and nothing around it, to a line. */
  reveal(line) {
    const { scrollTop, clientHeight } = this.listing;
    if (line.offsetTop < scrollTop || line.offsetTop + line.offsetHeight > scrollTop + clientHeight) {
      this.listing.scrollTop = line.offsetTop - clientHeight / 2;
    }
  }

  /** A folded box is one step, unless it is among those that the learner is `inside` already. */
  #moveTo(step, inside, options) {
    this.#goTo(this.nesting.holding(step, (each) => !inside.includes(each) && this.hooks.isFolded(each)), options);
  }

  #goTo({ step, stretch }, options) {
    this.go(step, { ...options, stretch });
  }

  #entry({ step, stretch }) {
    return stretch === null ? (this.page.steps[step] ?? this.page.overview) : this.page.stretches[stretch];
  }

  #present(instead = null) {
    const entry = this.#entry(this);
    const isSent = "main" in entry;
    // Until its words come, a step keeps the panel's height and shows nothing in it.
    const shown = this.hooks.dress(isSent ? entry : { ...entry, main: instead ?? "", side: "" });
    this.card.querySelector(".fl-cursor")?.setAttribute("class", `fl-cursor fl-${shown.tone}`);
    this.#fill(shown);
    this.#light(shown);
    this.hooks.onStep(shown);
    if (!isSent && instead === null) this.#fetch();
  }

  async #fetch() {
    const entry = this.#entry(this);
    const wanted = this.nesting.near(this).filter((place) => !("main" in this.#entry(place)));
    const isCurrent = () => this.#entry(this) === entry && this.panel?.isConnected;
    const { told = [], error = "" } = await this.hooks.fetch(wanted, (note) => isCurrent() && this.#present(note));
    for (const [index, words] of told.entries()) Object.assign(this.#entry(wanted[index]), words);
    if (isCurrent()) this.#present(error);
  }

  #showPlaying() {
    this.card.querySelector('[data-action="play"]')?.setAttribute("aria-pressed", this.#timer > 0);
  }

  #fill({ main, side, wide, tone = "forward" }) {
    if (!this.panel) return;
    // From step to step of one level the panel only grows, so that the timeline under it seldom moves.
    const level = this.stepping ? `${this.nesting.around(this).length} ${this.stretch === null}` : "";
    const steady = level && level === this.#level;
    this.panel.style.minHeight = steady ? `${this.panel.offsetHeight}px` : "";
    this.#level = level;
    this.panel.className = `fl-section fl-panel fl-${tone}${wide ? " fl-wide" : ""}`;
    this.panel.querySelector(".fl-main").innerHTML = main;
    this.panel.querySelector(".fl-side").innerHTML = side;
  }

  #light({ spot, tone }) {
    this.#restoreLine();
    const line = spot ? this.listing?.children[spot.line] : null;
    if (!line) {
      const fetched = this.listing?.querySelector(".fl-lit");
      if (fetched && !this.stepping) this.reveal(fetched);
      return;
    }
    const original = line.cloneNode(true);
    this.#restoreLine = () => line.replaceWith(original);
    line.className = `fl-source-line fl-lit fl-${tone}`;
    line.dataset.now = this.page.words.now;
    line.querySelector("code").innerHTML = spot.html;
    this.reveal(line);
  }
}
