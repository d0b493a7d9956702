// Questions to the Python half of a widget. Each one ends: with its reply, or with null if none can come.

import { hearDespiteLateStart } from "./late_start.js";

const PATIENCE = 700; // After this long without a reply, a view says that it is waiting.
const PULSE = 2000;
const GRACE = 2000; // A front end may report that the kernel is idle before it hands over the reply.

/** Await a reply, and call `onWaiting` if it is slow to come. */
export async function patiently(reply, onWaiting) {
  const waiting = setTimeout(onWaiting, PATIENCE);
  return Promise.resolve(reply).finally(() => clearTimeout(waiting));
}

export class Kernel {
  #model;
  #element;
  #onLost;
  #waiting = new Map();

  /** `model` and `element` are anywidget's. `onLost` is called whenever the kernel turns out to be gone. */
  constructor(model, element, onLost) {
    [this.#model, this.#element, this.#onLost] = [model, element, onLost];
    hearDespiteLateStart(model);
    model.on("msg:custom", this.#receive);
    model.on("comm_live_update", this.#lose); // A widget begins live, so the only news is a restart.
    if (this.#isRestored) queueMicrotask(this.#lose);
  }

  /** Python answers with `{ticket, reply}`. */
  ask(content) {
    return new Promise((resolve) => {
      // Every view of one widget hears every reply, so a ticket must be this view's alone.
      const ticket = Math.random().toString(36).slice(2);
      // A kernel that was restarted from elsewhere takes a message, and goes idle without a word.
      const status = ({ content }) => {
        if (content.execution_state === "idle") setTimeout(() => this.#waiting.has(ticket) && this.#lose(), GRACE);
      };
      // One that is still starting may lose the question, and one that is shut down tells no widget.
      // Both show only in what becomes of a later message.
      const pulse = setInterval(() => this.tell({ kind: "pulse" }, { iopub: { status } }), PULSE);
      this.#waiting.set(ticket, (reply) => {
        clearInterval(pulse);
        this.#waiting.delete(ticket);
        resolve(reply);
      });
      this.tell({ ...content, ticket }, { iopub: { status } });
    });
  }

  /** Send a message that has no reply. */
  tell(content, callbacks) {
    if (this.#isRestored) return this.#lose();
    try {
      this.#model.send(content, callbacks);
    } catch {
      this.#lose();
    }
  }

  close() {
    this.#model.off("msg:custom", this.#receive);
    this.#model.off("comm_live_update", this.#lose);
    this.#onLost = () => {};
    this.#lose();
  }

  /** Whether the widget was made from a notebook's saved state, with no kernel behind it. */
  get #isRestored() {
    return this.#element.classList.contains("jupyter-widgets-disconnected");
  }

  #receive = ({ ticket, reply }) => this.#waiting.get(ticket)?.(reply);

  #lose = () => {
    this.#onLost();
    for (const settle of this.#waiting.values()) settle(null);
  };
}
