// A saved explorer keeps its step in the page's address: "#step=17", or "#step=5-9" for a folded box taken whole.
// The second explorer on a page has "step2", and so on.

import { ownsAddress } from "./host.js";

const fields = () => new URLSearchParams(location.hash.slice(1));

export class Address {
  #explorer;
  #run; // The page that a link opens. The steps of a what-if or of another run are not kept.
  #name;

  /**
   * `element` holds the explorer.
   * @param {import("../explorer.js").Explorer} explorer
   */
  constructor(explorer, element) {
    const position = [...document.querySelectorAll("[data-saved-explorer]")].indexOf(element);
    if (position < 0 || !ownsAddress()) return;
    this.#explorer = explorer;
    this.#run = explorer.page.id;
    this.#name = position ? `step${position + 1}` : "step";
    this.#read();
    addEventListener("hashchange", () => this.#read());
  }

  write() {
    if (!this.#name) return;
    const { card, page, stepper } = this.#explorer;
    const step = stepper.stepping && page.id === this.#run ? card.dataset.step : null;
    if (step === fields().get(this.#name)) return;
    const kept = new URLSearchParams([...fields()].filter(([name, value]) => value && name !== this.#name));
    if (step) kept.append(this.#name, step);
    const url = new URL(location.href);
    url.hash = String(kept);
    history.replaceState(history.state, "", url);
  }

  #read() {
    const { card, page, stepper } = this.#explorer;
    const [, from, to = from] = /^(\d+)(?:-(\d+))?$/.exec(fields().get(this.#name) ?? "") ?? [];
    const [first, last] = [from, to].map(Number);
    if (page.id !== this.#run || !(last >= 1 && last <= page.steps.length)) return;
    const isNamedLast = [...fields().keys()].at(-1) === this.#name;
    const stretch = page.stretches.findIndex((each) => each.first === first - 1 && each.last === last - 1);
    stepper.go(last - 1, { stretch: first === last || stretch < 0 ? null : stretch });
    if (!isNamedLast) return;
    // Whatever is above it on the page changes its height until all has loaded.
    card.scrollIntoView();
    addEventListener("load", () => setTimeout(() => card.scrollIntoView()), { once: true });
  }
}
