// Predict, then reveal. Python has worded every reply (see question.py), so this works with no kernel.

import { focusOn } from "../dom.js";
import { applyStep } from "./stepper.js";

/** The numbers in "[1, −2.5]", "1/4" or "True", or null if there is anything else. */
function numbersIn(text) {
  const spelt = text.toLowerCase().replaceAll("−", "-").replaceAll("true", "1").replaceAll("false", "0");
  const numbers = (spelt.replace(/\s*\/\s*/g, "/").match(/[^\s,;[\]()]+/g) ?? []).map((word) =>
    word.split("/").map(Number).reduce((above, below) => above / below),
  );
  return numbers.length && numbers.every(Number.isFinite) ? numbers : null;
}

function accepts({ bounds }, numbers) {
  return numbers.length === bounds.length && bounds.every(([low, high], at) => low <= numbers[at] && numbers[at] <= high);
}

export class Guesser {
  active = false; // Whether each step asks before it shows.
  #replies = new Map(); // By step.

  /** @param {import("../explorer.js").Explorer} explorer */
  constructor(explorer) {
    this.explorer = explorer;
  }

  /** The question that the current step has yet to have answered. */
  get pending() {
    const { page, stepper } = this.explorer;
    return this.active && !this.#replies.has(stepper.step) ? page.steps[stepper.step]?.question : null;
  }

  toggle() {
    const { card, stepper } = this.explorer;
    this.active = !this.active;
    this.#replies.clear();
    card.querySelector('[data-action="guess"]').ariaPressed = this.active;
    if (!this.active) return stepper.go(stepper.step);
    this.explorer.aside.close();
    stepper.go(stepper.stepping && stepper.step < stepper.overview - 1 ? stepper.step + 1 : 0);
  }

  /** What the panel shows for a step: its question, or the step itself under the reply. */
  dress(shown) {
    const { card, page, stepper } = this.explorer;
    const guessing = this.active && stepper.stepping;
    card.classList.toggle("fl-guessing", guessing);
    card.classList.toggle("fl-asking", Boolean(this.pending));
    if (this.pending) return { ...shown, main: this.pending.html, side: "", wide: false, text: null };
    if (!guessing) return shown;
    const reply = `<div class="fl-form fl-reply">${this.#replies.get(stepper.step) ?? ""}${page.words.onward}</div>`;
    return { ...shown, main: reply + shown.main, text: null };
  }

  /** While a step asks, the graph stands as it did a step before, with the ring on what comes next. */
  coverGraph() {
    const { stepper, viewport } = this.explorer;
    if (!viewport) return;
    for (const cover of viewport.element.querySelectorAll(".fl-cover")) cover.remove();
    if (!this.pending) return;
    const rings = viewport.element.querySelectorAll(".fl-on:has(> .fl-now)");
    applyStep(viewport.element, Math.max(stepper.step - 1, 0));
    for (const ring of viewport.element.querySelectorAll(".fl-on:has(> .fl-now)")) ring.classList.remove("fl-on");
    for (const ring of rings) ring.classList.add("fl-on");
    // The first step has no step before it, so its value is drawn already.
    for (const { on } of this.pending.blanks) {
      for (const tag of viewport.element.querySelectorAll(`[data-id="${CSS.escape(on)}"] .fl-tag:not(.fl-gradient)`)) {
        tag.insertAdjacentHTML("beforeend", '<text class="fl-number fl-cover" y="4">?</text>');
      }
    }
  }

  /** Put the focus where the learner goes on: in the first box, or on "Next". */
  focus() {
    focusOn(this.explorer.card.querySelector(".fl-panel :is(.fl-question input, .fl-reply button)"));
  }

  next() {
    const { stepper } = this.explorer;
    stepper.go(stepper.step + 1);
    if (!stepper.stepping) this.toggle();
  }

  /** Answer the question that this form belongs to. With `unmarked`, only show the answer. */
  answer(form, { unmarked = false } = {}) {
    const { explorer } = this;
    const inAside = form.closest(".fl-aside");
    const { blanks, verdicts } = inAside ? explorer.aside.shown.question : this.pending;
    const boxes = [...form.querySelectorAll("input")];
    let lines = blanks.map(({ shown }) => shown);
    if (!unmarked) {
      const guesses = boxes.map((box) => (box.type === "checkbox" ? [Number(box.checked)] : numbersIn(box.value)));
      if (guesses.includes(null)) return this.#askAgain(form, boxes[guesses.indexOf(null)]);
      const marks = blanks.map((blank, at) => accepts(blank, guesses[at]));
      lines = [verdicts[marks.filter(Boolean).length], ...blanks.map((each, at) => (marks[at] ? each.right : each.wrong))];
    }
    const reply = lines.filter(Boolean).map((line) => `<div>${line}</div>`).join(" ");
    if (inAside) return explorer.aside.uncover(reply);
    this.#replies.set(explorer.stepper.step, reply);
    explorer.stepper.go(explorer.stepper.step);
  }

  /** Enter in one box of several goes on to the next that is empty. Only other text gets the hint. */
  #askAgain(form, box) {
    const isNext = !box.value && box !== document.activeElement && form.querySelector("input:focus");
    box.select();
    focusOn(box);
    if (isNext || form.querySelector(".fl-note")) return;
    form.insertAdjacentHTML("beforeend", `<div class="fl-note" role="alert">${this.explorer.page.words.unreadable}</div>`);
  }
}
