// Steps inside steps. A stretch is the run of steps in one call, layer, loop, turn or branch.
// A place on the timeline is `{ step, stretch }`: one step, or a whole stretch, which stands at its last step.

import { make } from "../dom.js";

const NARROWEST_CAPTION = 148;

export class Nesting {
  #stretches;
  #innermost = []; // By step.

  constructor(card, page) {
    this.card = card;
    this.count = page.steps.length;
    this.#stretches = page.stretches;
    page.stretches.forEach(({ first, last }, number) => {
      for (let step = first; step <= last; step++) this.#innermost[step] = number;
    });
  }

  at(stretch) {
    return { step: this.#stretches[stretch].last, stretch };
  }

  firstOf({ step, stretch }) {
    return stretch === null ? step : this.#stretches[stretch].first;
  }

  /** The stretches that a place is inside, outermost first. */
  around({ step, stretch }) {
    const found = [];
    let each = stretch === null ? (this.#innermost[step] ?? null) : this.#stretches[stretch].parent;
    for (; each !== null; each = this.#stretches[each].parent) found.unshift(each);
    return found;
  }

  /** The place that holds a step: the outermost stretch around it that `isWhole`, or else the step. */
  holding(step, isWhole) {
    const stretch = this.around({ step, stretch: null }).find(isWhole);
    return stretch === undefined ? { step, stretch: null } : this.at(stretch);
  }

  /** The places beside one, and the stretches around it. They are the likeliest to be wanted next. */
  near(place) {
    const around = this.around(place);
    const parent = this.#stretches[around.at(-1)] ?? { first: 0, last: this.count - 1 };
    const found = [];
    for (let step = parent.first; step <= parent.last; step = found.at(-1).step + 1) {
      found.push(this.holding(step, (each) => !around.includes(each)));
    }
    const index = found.findIndex(({ step }) => step === place.step);
    return found.slice(Math.max(index - 1, 0), index + 4);
  }

  /** Mark the chips, open a row for each level, and write the breadcrumb. */
  show(place) {
    const { card } = this;
    const around = this.around(place);
    const open = place.stretch === null ? around : [...around, place.stretch];
    for (const row of card.querySelectorAll(".fl-level")) {
      row.hidden = !open.includes(Number(row.dataset.level));
      row.classList.toggle("fl-previewed", Number(row.dataset.level) === place.stretch);
    }
    for (const chip of card.querySelectorAll(".fl-timeline > .fl-chips > *, .fl-level:not([hidden]) button")) {
      const stretch = "stretch" in chip.dataset ? Number(chip.dataset.stretch) : null;
      const step = stretch === null ? Number(chip.dataset.step) : this.#stretches[stretch].last;
      chip.classList.toggle("fl-ahead", this.firstOf({ step, stretch }) > place.step);
      chip.classList.toggle("fl-solid", step === place.step && stretch === place.stretch);
      chip.classList.toggle("fl-around", around.includes(stretch));
    }
    if (!this.#stretches.length) return;
    this.#writeTrail(place, around);
    const isStepping = place.step < this.count;
    card.querySelector('[data-action="into"]').disabled = isStepping && place.stretch === null;
    card.querySelector('[data-action="out"]').disabled = !isStepping;
    this.align();
  }

  /** Put each row under the chip that it opens, with a funnel between them. */
  align() {
    for (const row of this.card.querySelectorAll(".fl-level:not([hidden])")) {
      const chips = row.querySelector(".fl-chips");
      const above = this.card.querySelector(`.fl-chips > [data-stretch="${row.dataset.level}"]`).getBoundingClientRect();
      const whole = row.getBoundingClientRect();
      const percent = (x) => ((x - whole.left) / whole.width) * 100;
      chips.style.marginRight = 0;
      const width = 100 - percent(chips.getBoundingClientRect().left);
      const [left, right] = [percent(above.left), percent(above.right)];
      const spare = 100 - width - (NARROWEST_CAPTION / row.offsetWidth) * 100;
      const end = 100 - Math.max(Math.min(100 - (left + right + width) / 2, spare), 0);
      chips.style.marginRight = `${100 - end}%`;
      row.firstElementChild.style.clipPath = `polygon(${left}% 0, ${right}% 0, ${end}% 100%, ${end - width}% 100%)`;
    }
  }

  #writeTrail(place, around) {
    const trail = this.card.querySelector(".fl-trail");
    const link = (text, dataset) => make("button", { className: "fl-button fl-link", dataset }, text);
    const here = this.card.querySelector(".fl-chips > .fl-solid:not([hidden] *)");
    const name = place.stretch === null ? here?.dataset.name : this.#stretches[place.stretch].label;
    const links = [link(trail.dataset.root, { action: "overview" }), ...around.map((stretch) => link(this.#stretches[stretch].label, { stretch }))];
    const current = make("b", { ariaCurrent: "step", textContent: place.step < this.count ? name : trail.dataset.root });
    const before = place.step < this.count ? links : [];
    trail.replaceChildren(...before.flatMap((each) => [each, make("span", { ariaHidden: true }, "›")]), current);
  }
}
