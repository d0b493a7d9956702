// The example and the channel that the graph's pictures show. Python draws them (see choices.py); this swaps them in.

export class Chooser {
  #explorer;
  #swaps = {};
  #firsts = new WeakMap(); // What each picture held before its first swap.
  #isAsking = false;
  #hasFailed = false;

  /** @param {import("../explorer.js").Explorer} explorer */
  constructor(explorer) {
    this.#explorer = explorer;
    explorer.card.addEventListener("fl-choice", () => this.#follow());
    explorer.card.addEventListener("change", ({ target }) => {
      if (target.matches(".fl-picker input")) this.#set(target, Number.parseInt(target.value, 10));
    });
  }

  /** Go to the next example or channel, or to the previous one. Past the last is the first. */
  move(name, by) {
    const field = this.#explorer.card.querySelector(`.fl-picker [data-choice="${name}"]`);
    const count = Number(field?.dataset.count);
    if (field) this.#set(field, (this.#explorer.choice[name] + by + count) % count);
  }

  /** A new drawing of the graph shows the first example and channel. */
  redrawn() {
    this.#swaps = {};
    this.#follow();
  }

  /** Bring the pictures under an element up to date. */
  dress(root) {
    for (const picture of root.querySelectorAll("[data-picture]")) {
      const swap = this.#swaps[picture.dataset.picture];
      if (swap !== undefined && !this.#firsts.has(picture)) this.#firsts.set(picture, picture.innerHTML);
      if (this.#firsts.has(picture)) picture.innerHTML = swap ?? this.#firsts.get(picture);
    }
  }

  #set(field, position) {
    const { choice: name, count } = field.dataset;
    const wanted = Number.isNaN(position) ? this.#explorer.choice[name] : position;
    this.#explorer.choose({ [name]: Math.max(0, Math.min(wanted, count - 1)) });
  }

  /** One question is out at a time, so a key held down leaves the kernel no queue. */
  async #follow() {
    const { asker, card, choice, graph, page } = this.#explorer;
    for (const field of card.querySelectorAll(".fl-picker input")) {
      field.value = Math.min(choice[field.dataset.choice], field.dataset.count - 1);
    }
    if (!graph || this.#isAsking) return;
    this.#isAsking = true;
    const swaps = await this.#swapsFor(choice, graph, page);
    this.#isAsking = false;
    if (choice !== this.#explorer.choice || graph !== this.#explorer.graph) return this.#follow();
    if (!swaps || this.#hasFailed) asker.tell(swaps ? null : page.words[asker.prepared ? "no_pictures" : "lost"]);
    this.#hasFailed = !swaps;
    if (!swaps) return;
    this.#swaps = swaps;
    this.dress(this.#explorer.viewport.element);
    this.#explorer.pointer.refresh();
  }

  /** A saved file has a few choices in its page. */
  async #swapsFor(choice, { diagram, folded, aside, svg }, page) {
    const { ask, prepared } = this.#explorer.asker;
    if (!(choice.example || choice.channel) || !svg.includes("data-picture")) return {};
    if (!prepared) return (await ask({ scene: page.id, diagram, folded, aside, pictures: choice }))?.pictures;
    return diagram === 0 && aside === null ? page.choices?.[`${choice.example},${choice.channel}`] : null;
  }
}
