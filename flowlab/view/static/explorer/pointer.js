// What the learner points at or selects on the graph, and its tip. Whatever hover shows, the keyboard shows too.

import { applyStep } from "./stepper.js";

const LINGER = 220; // Time enough to move from a tag to its tip's buttons.

export class Pointer {
  /** @type {string | null} The id of a node, an output or a group. */
  selected = null;
  /** @type {string | null} */
  hovered = null;
  #timer = 0;

  /** @param {import("../explorer.js").Explorer} explorer */
  constructor(explorer) {
    this.explorer = explorer;
    this.tip = explorer.card.querySelector(".fl-tip");
    const viewport = explorer.viewport.element;
    viewport.addEventListener("pointerover", (event) => this.#hover(event.target.closest("[data-id]")?.dataset.id));
    viewport.addEventListener("pointerleave", () => this.#hover());
    viewport.addEventListener("scroll", () => this.refresh());
    this.tip.addEventListener("pointerenter", () => clearTimeout(this.#timer));
    this.tip.addEventListener("pointerleave", () => this.#hover());
  }

  /** The visible node that is, or makes, the thing with this id. */
  nodeOf(id) {
    return this.explorer.graph.nodes.find((node) => node.id === id || node.outputs.includes(id));
  }

  /** What `F` and `E` act on: the tensor pointed at, or the first that the node makes. */
  get output() {
    const id = this.hovered ?? this.selected;
    const node = this.nodeOf(id);
    return node && (node.id === id ? (node.outputs[0] ?? id) : id);
  }

  elementOf(id) {
    return id ? this.explorer.viewport.element.querySelector(`[data-id="${CSS.escape(id)}"]`) : null;
  }

  select(id) {
    clearTimeout(this.#timer);
    [this.selected, this.hovered] = [id, null];
    this.explorer.viewport.reveal(this.elementOf(id));
    this.refresh();
    if (id) this.explorer.announce(this.tip.hidden ? this.elementOf(id)?.textContent : this.tip.innerText);
  }

  /** Select the next node, from left to right, or the previous one. */
  move(by) {
    const { nodes } = this.explorer.graph;
    if (!nodes.length) return;
    const index = nodes.indexOf(this.nodeOf(this.selected));
    this.select(nodes.at(index < 0 ? Math.min(by, 0) : (index + by) % nodes.length).id);
  }

  refresh() {
    const { card, graph, stepper, viewport } = this.explorer;
    for (const name of ["fl-selected", "fl-pointed"]) card.querySelector(`.${name}`)?.classList.remove(name);
    this.elementOf(this.selected)?.classList.add("fl-selected");
    const id = this.hovered ?? this.selected;
    this.explorer.lines.refresh(this.nodeOf(id)?.id);
    const anchor = this.elementOf(id)?.getBoundingClientRect();
    const frame = viewport.element.getBoundingClientRect();
    const tip = id && graph.tips[id];
    this.tip.hidden = !anchor || !tip || anchor.right < frame.left || anchor.left > frame.right;
    if (this.tip.hidden) return;
    stepper.listing?.children[this.nodeOf(id)?.line]?.classList.add("fl-pointed");
    this.tip.innerHTML = tip;
    this.explorer.chooser.dress(this.tip);
    applyStep(this.tip, stepper.step);
    const bounds = card.getBoundingClientRect();
    const middle = (anchor.left + anchor.right) / 2 - bounds.left;
    const left = Math.max(Math.min(middle - 22, bounds.width - this.tip.offsetWidth - 6), 6);
    Object.assign(this.tip.style, { left: `${left}px`, top: `${anchor.bottom - bounds.top + 6}px` });
    this.tip.style.setProperty("--pointer", `${middle - left - 5}px`);
  }

  #hover(id = null) {
    clearTimeout(this.#timer);
    if (id === this.hovered) return;
    const settle = () => {
      this.hovered = id;
      this.refresh();
    };
    if (this.hovered === null) settle();
    else this.#timer = setTimeout(settle, id ? LINGER / 2 : LINGER);
  }
}
