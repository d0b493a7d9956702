// Lines of Python and the nodes that they became. Pointing at either, or focusing it, marks the other.

const LINE = "[data-nodes]";

export class Lines {
  /** @type {Element | null} */
  #hovered = null;
  #node; // The one that the learner points at on the graph.

  /** @param {import("../explorer.js").Explorer} explorer */
  constructor(explorer) {
    this.explorer = explorer;
    const { card } = explorer;
    const hover = (line) => {
      if (line === this.#hovered) return;
      this.#hovered = line;
      this.#mark();
      if (line?.closest(".fl-python")) this.#reveal();
    };
    card.addEventListener("pointerover", ({ target }) => hover(target.closest(LINE)));
    card.addEventListener("pointerleave", () => hover(null));
    card.addEventListener("focusin", ({ target }) => target.matches(LINE) && this.#enter(target));
    card.addEventListener("focusout", ({ target }) => target.matches(LINE) && queueMicrotask(() => this.#mark()));
    card.addEventListener("keydown", (event) => this.#onKey(event), { capture: true });
  }

  /** Called when the graph, the panel or what is pointed at has changed. */
  refresh(node) {
    this.#node = node;
    // Each listing is one stop for the Tab key.
    for (const listing of this.explorer.card.querySelectorAll('.fl-listing:not(:has([tabindex="0"]))')) {
      listing.querySelector(LINE)?.setAttribute("tabindex", 0);
    }
    this.#mark();
  }

  #enter(line) {
    for (const each of line.parentNode.querySelectorAll(LINE)) each.tabIndex = each === line ? 0 : -1;
    this.#hovered = null;
    this.#mark();
    this.#reveal();
  }

  #reveal() {
    this.explorer.viewport?.reveal(this.explorer.card.querySelector(".fl-viewport .fl-linked"));
  }

  #onKey(event) {
    const by = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!event.target.matches(LINE) || !(by || event.key === "Escape")) return;
    event.preventDefault();
    event.stopPropagation();
    const lines = [...event.target.parentNode.querySelectorAll(LINE)];
    if (by) lines[lines.indexOf(event.target) + by]?.focus();
    else this.explorer.focus();
  }

  /** The visible nodes and boxes that stand for a line's nodes. */
  #shown(line) {
    return JSON.parse(line.dataset.nodes).map((id) => this.explorer.graph?.boxes[id] ?? id);
  }

  #mark() {
    const { card, pointer } = this.explorer;
    for (const each of card.querySelectorAll(".fl-linked")) each.classList.remove("fl-linked");
    const line = this.#hovered?.isConnected ? this.#hovered : this.#node ? null : card.querySelector(`${LINE}:focus`);
    const nodes = line ? this.#shown(line).map((id) => pointer?.elementOf(id)) : [];
    const lines = line ? [line] : [...card.querySelectorAll(LINE)].filter((each) => this.#shown(each).includes(this.#node));
    for (const each of [...nodes, ...lines]) each?.classList.add("fl-linked");
    card.classList.toggle("fl-linking", nodes.some(Boolean));
    const about = card.querySelector(".fl-line-about");
    if (!about) return;
    about.dataset.hint ??= about.innerHTML;
    const words = line?.dataset.about ?? about.dataset.hint;
    if (about.innerHTML !== words) about.innerHTML = words;
  }
}
