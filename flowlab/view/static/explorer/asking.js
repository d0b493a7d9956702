// The explorer's questions to Python, or to the replies in a saved file, and the line that says what came of them.

import { patiently } from "../kernel.js";
import { Prepared } from "./prepared.js";

/** What tells one drawing of a page's graph from another. */
const viewOf = ({ diagram, folded, aside }) => JSON.stringify([diagram, folded.toSorted(), aside]);

export class Asker {
  #explorer;
  #latest = 0;
  #drawn = new Map(); // The page's graphs so far, which can return while the kernel is busy or gone.
  #isLost = false;

  /**
   * `ask` is null in a saved file, whose `page` has the replies.
   * @param {import("../explorer.js").Explorer} explorer
   */
  constructor(explorer, page, ask) {
    this.#explorer = explorer;
    this.prepared = ask ? null : new Prepared(page);
    this.ask = ask ?? ((message) => this.prepared?.ask(message));
  }

  /** The explorer has put another page on show. */
  turnedTo(page) {
    this.#drawn.clear();
    if (page.unmarked) this.keep(page.unmarked);
    this.prepared?.markRuns(this.#explorer.card, page);
    this.tell(null);
  }

  keep(graph) {
    this.#drawn.set(viewOf(graph), graph);
  }

  /** Ignore the reply to whatever is still being asked. */
  drop() {
    this.#latest++;
    this.#explorer.card.ariaBusy = false;
  }

  loseKernel() {
    this.#isLost = true;
    this.tell(null);
  }

  /** Resolves to the words of some steps, or to `{error}`. */
  async steps(places, onWaiting) {
    const { id, words } = this.#explorer.page;
    if (this.prepared) return { error: words.step_not_saved };
    return (await patiently(this.ask({ scene: id, places }), () => onWaiting(words.waiting))) ?? { error: words.lost };
  }

  /** A `quiet` message is one that the learner did not ask for, so a saved file need not excuse itself. */
  async send({ quiet = false, ...changes }) {
    const explorer = this.#explorer;
    const { diagram = 0, folded = [], aside = null } = explorer.graph ?? {};
    const { id, words } = explorer.page;
    const message = { scene: id, diagram, folded, aside, ...changes };
    const graph = !changes.request && this.#drawn.get(viewOf(message));
    const ticket = ++this.#latest;
    explorer.card.ariaBusy = true;
    const reply = graph ? { graph } : await patiently(this.ask(message), () => ticket === this.#latest && this.tell(words.waiting));
    if (ticket !== this.#latest) return;
    explorer.card.ariaBusy = false;
    if (!graph && !this.prepared) this.#isLost = !reply;
    this.tell(!reply && this.prepared && !quiet ? words.needs_kernel : reply?.error, Boolean(reply?.error));
    if (reply?.page) explorer.show(reply.page);
    if (reply?.graph) explorer.showGraph(reply.graph);
    if (reply?.aside) explorer.aside.show(reply.aside, changes.request.action);
  }

  /** With nothing else to tell, a lost kernel stays told. */
  tell(html, isError = false) {
    const message = this.#explorer.card.querySelector(".fl-message");
    const told = html ?? (this.#isLost ? this.#explorer.page.words.lost : "");
    Object.assign(message, { innerHTML: told, hidden: !told });
    message.classList.toggle("fl-error", isError);
  }
}
