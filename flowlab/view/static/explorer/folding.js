// Folding and opening the graph's boxes: by hand, to reach a name, and as the steps go in and out of them.

/** A group and those around it, innermost first. */
function outwards(group, parents) {
  return group in parents ? [group, ...outwards(parents[group], parents)] : [];
}

export class Folder {
  #explorer;
  #opened = new Set(); // The boxes that are open only for as long as the steps are inside them. A what-if keeps them.
  #asked = ""; // The folding that is on its way, as JSON.

  /** @param {import("../explorer.js").Explorer} explorer */
  constructor(explorer) {
    this.#explorer = explorer;
  }

  /** The groups and names of the diagram on show. */
  get #outline() {
    return this.#explorer.page.diagrams[this.#explorer.graph.diagram];
  }

  foldAll() {
    return this.#explorer.redraw({ folded: Object.keys(this.#outline.parents) });
  }

  async toggle(group) {
    const explorer = this.#explorer;
    const { folded } = explorer.graph;
    await explorer.redraw({ folded: folded.includes(group) ? folded.filter((each) => each !== group) : [...folded, group], toggled: group });
    explorer.viewport.reveal(explorer.pointer.elementOf(group));
  }

  async toggleSelected() {
    const { aside, pointer } = this.#explorer;
    const id = pointer?.selected;
    if (!id || (aside.openLarge(pointer.output) && !(id in this.#outline.parents))) return;
    const group = id in this.#outline.parents ? id : pointer.nodeOf(id)?.group;
    if (!group) return;
    await this.toggle(group);
    this.#explorer.pointer.select(group);
  }

  /** Select the next node whose name holds the text, opening the groups around it. */
  async find(text) {
    const explorer = this.#explorer;
    const wanted = text.trim().toLowerCase();
    const found = this.#outline.names.filter(([name]) => name.toLowerCase().includes(wanted));
    found.sort(([a], [b]) => Number(b.toLowerCase() === wanted) - Number(a.toLowerCase() === wanted));
    explorer.asker.tell(found.length ? null : explorer.page.words.not_found);
    if (!found.length) return;
    const [, id, group] = found[(found.findLastIndex(([, each]) => each === explorer.pointer.selected) + 1) % found.length];
    const around = outwards(group, this.#outline.parents);
    const folded = explorer.graph.folded.filter((each) => !around.includes(each));
    if (folded.length < explorer.graph.folded.length) await explorer.redraw({ folded, toggled: group });
    explorer.pointer.select([id, ...around].find((each) => explorer.pointer.elementOf(each)));
  }

  /** Whether a stretch's box is folded, or will be again once it is left. */
  isFolded(stretch) {
    const { graph, page } = this.#explorer;
    const { group } = page.stretches[stretch];
    return this.#opened.has(group) || (graph?.diagram === 0 ? graph : page.diagrams[0])?.folded.includes(group);
  }

  /** Open the boxes of the stretches that the current step is in, and fold those that it has left. */
  async follow(stretches) {
    const { graph, page } = this.#explorer;
    if (graph?.diagram !== 0 || graph.aside !== null) return;
    const { parents } = page.diagrams[0];
    const wanted = outwards(stretches.map((each) => page.stretches[each].group).findLast((group) => group in parents), parents);
    const opening = wanted.filter((group) => graph.folded.includes(group));
    const closing = [...this.#opened].filter((group) => group in parents && !wanted.includes(group));
    const folded = [...new Set([...graph.folded.filter((group) => !opening.includes(group)), ...closing])].sort();
    const toggled = opening[0] ?? closing.find((group) => !graph.folded.includes(group));
    const asked = JSON.stringify([page.id, folded]);
    if (asked === this.#asked || !(toggled || this.#asked)) return;
    for (const group of opening) this.#opened.add(group);
    this.#asked = asked;
    await this.#explorer.redraw({ folded, toggled, quiet: true });
    if (this.#asked !== asked) return;
    this.#asked = "";
    for (const group of this.#explorer.graph.folded) this.#opened.delete(group);
    this.#explorer.revealNow();
  }
}
