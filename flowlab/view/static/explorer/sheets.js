// Sheets: choosing a number, going back to one that it read, and returning. Python writes each sheet.

import { focusOn, make } from "../dom.js";
import { patiently } from "../kernel.js";

const MOVES = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const PAGES = { PageUp: [-1, 0], PageDown: [1, 0] };
const MOST_REMEMBERED = 200;

const read = (element, name) => JSON.parse(element.dataset[name] ?? "null");
const clamp = (value, size) => Math.max(0, Math.min(value, size - 1));

/** The address of a row and column of a grid. */
function addressIn(grid, position) {
  const index = read(grid, "index");
  const plane = read(grid, "plane");
  for (const [at, axis] of plane.entries()) index[axis] = position[2 - plane.length + at];
  return [read(grid, "subject"), index];
}

export class Sheets {
  #explorer;
  #replies = new Map();
  #states = new WeakMap(); // For each holder: what it was last asked to show, and the way back.

  /** @param {import("../explorer.js").Explorer} explorer */
  constructor(explorer) {
    this.#explorer = explorer;
    const inHolder = (handle) => (event) => {
      const holder = event.target.closest(".fl-holder");
      if (holder) handle.call(this, holder, event);
    };
    // While capturing, so that an arrow inside a grid never steps the explorer.
    explorer.card.addEventListener("keydown", inHolder(this.#onKey), { capture: true });
    explorer.card.addEventListener("click", inHolder(this.#onClick));
    explorer.card.addEventListener("change", inHolder(this.#onChange));
    explorer.card.addEventListener("fl-choice", () => this.#holders.forEach(this.#follow, this));
  }

  get #holders() {
    return [...this.#explorer.card.querySelectorAll(".fl-holder")];
  }

  /** Fill the holders that have just appeared. `upcoming` is HTML that is likely to be shown next. */
  open(upcoming = "") {
    for (const holder of this.#holders.filter((each) => !this.#states.has(each))) {
      const look = this.#opening(holder);
      this.#states.set(holder, { look, shown: look, trail: [], ticket: 0 });
      if (look.address[1]) continue; // It shows the very number that `trace.element` asked for.
      if (holder.querySelector(".fl-sheet")) this.#follow(holder);
      else this.#show(holder, look).then(() => this.#follow(holder));
    }
    const unwritten = make("template", { innerHTML: upcoming }).content.querySelector(".fl-holder:not(:has(.fl-sheet))");
    if (unwritten) this.#fetch(unwritten, this.#opening(unwritten));
  }

  #opening(holder) {
    return { address: read(holder, "address") };
  }

  /** Resolves to `{sheet}` or `{error}`, or to null if nobody can answer. */
  async #fetch(holder, look) {
    const { asker, page, choice } = this.#explorer;
    const message = { scene: page.id, sheet: { workbook: read(holder, "workbook"), choice, ...look } };
    const key = JSON.stringify(message);
    if (this.#replies.size > MOST_REMEMBERED) this.#replies.clear();
    if (!this.#replies.has(key)) this.#replies.set(key, asker.ask(message));
    const reply = await this.#replies.get(key);
    if (!reply?.sheet) this.#replies.delete(key);
    return reply;
  }

  /** `focus` finds what should have the keys afterwards. By default, whatever is like what had them. */
  async #show(holder, look, { trail = this.#states.get(holder).trail, focus = "" } = {}) {
    const state = this.#states.get(holder);
    const { words } = this.#explorer.page;
    const ticket = ++state.ticket;
    state.look = look;
    holder.ariaBusy = true;
    const reply = await patiently(this.#fetch(holder, look), () => ticket === state.ticket && this.#tell(holder, words.waiting));
    if (ticket !== state.ticket || !holder.isConnected) return;
    holder.ariaBusy = false;
    if (!reply?.sheet) {
      state.look = state.shown;
      for (const box of holder.querySelectorAll("input")) box.value = box.defaultValue;
      return this.#tell(holder, reply?.error ?? words.lost);
    }
    const active = holder.querySelector(":focus");
    Object.assign(state, { shown: look, trail });
    holder.innerHTML = reply.sheet;
    this.#showTrail(holder, trail);
    this.#explorer.viewport?.resize();
    if (!active) return;
    const alike = active.dataset.control && holder.querySelector(`[data-control="${active.dataset.control}"]`);
    const target = (focus && holder.querySelector(focus)) || alike || holder.querySelector(".fl-chosen");
    focusOn(target ?? this.#explorer.card);
    this.#explorer.announce(holder.querySelector(".fl-working").innerText);
  }

  #tell(holder, html) {
    holder.classList.add("fl-unanswered");
    Object.assign(holder.querySelector(".fl-sheet-message"), { innerHTML: html, hidden: false });
  }

  #showTrail(holder, trail) {
    holder.classList.toggle("fl-deeper", trail.length > 0);
    const buttons = trail.map(({ label }, depth) => make("button", { className: "fl-button", dataset: { depth } }, label));
    holder.querySelector(".fl-way-back-steps").replaceChildren(...buttons);
  }

  /** The address on show, or the one that is on its way. */
  #address(holder) {
    const { address } = this.#states.get(holder).look;
    return address[1] ? address : read(holder.querySelector(".fl-sheet"), "address");
  }

  #corners(holder, selector) {
    const windows = [...holder.querySelectorAll(`${selector}[data-corner]`)];
    return Object.fromEntries(windows.map((grid) => [grid.dataset.key, read(grid, "corner")]));
  }

  /** Choose another number of the same result. */
  #choose(holder, address) {
    return this.#show(holder, { address, corners: this.#corners(holder, ".fl-outcome-grid") });
  }

  #goDeeper(holder, address) {
    const { shown, trail } = this.#states.get(holder);
    const sheet = holder.querySelector(".fl-sheet");
    const here = { look: { ...shown, address: read(sheet, "address") }, label: sheet.dataset.label };
    return this.#show(holder, { address }, { trail: [...trail, here], focus: ".fl-chosen" });
  }

  #return(holder, depth) {
    const { trail } = this.#states.get(holder);
    return this.#show(holder, trail[depth].look, { trail: trail.slice(0, depth), focus: ".fl-chosen" });
  }

  /** Keep to the explorer's example and channel. */
  #follow(holder) {
    if (!holder.isConnected || !holder.querySelector(".fl-sheet") || !this.#states.has(holder)) return;
    const [subject, index] = this.#address(holder);
    const wanted = [...index];
    let isStale = false;
    for (const { dataset } of holder.querySelectorAll(".fl-sheet-bar [data-follows]")) {
      const position = clamp(this.#explorer.choice[dataset.follows], dataset.size);
      isStale ||= position !== Number(dataset.now);
      if (!("ofOperand" in dataset)) wanted[dataset.axis] = position;
    }
    if (isStale) this.#choose(holder, [subject, wanted]);
  }

  #pick(holder, picker, typed) {
    const { axis, size, follows } = picker.dataset;
    const position = clamp(Math.trunc(Number(typed)) || 0, size);
    const grid = picker.closest(".fl-numbers");
    const { look } = this.#states.get(holder);
    const [subject, index] = this.#address(holder);
    if (grid) {
      // The other operands follow, since they show the slices of the same terms.
      const slices = { [grid.dataset.subject]: { ...look.slices?.[grid.dataset.subject], [axis]: position } };
      return this.#show(holder, { ...look, address: [subject, index], slices });
    }
    if (!follows) return this.#choose(holder, [subject, index.with(axis, position)]);
    // The number on show may lie in another example than the explorer's, and it is the one to keep.
    const shown = [...holder.querySelectorAll(".fl-sheet-bar [data-follows]")].map(({ dataset }) => [dataset.follows, Number(dataset.now)]);
    this.#explorer.choose({ ...Object.fromEntries(shown), [follows]: position });
  }

  /** Put a grid's window at this corner. */
  #moveWindow(holder, grid, corner, focus) {
    const corners = { ...this.#corners(holder, ".fl-numbers"), [grid.dataset.key]: corner };
    return this.#show(holder, { ...this.#states.get(holder).look, address: this.#address(holder), corners, moved: true }, { focus });
  }

  #press(holder, cell) {
    const grid = cell.closest(".fl-numbers");
    if (!grid.dataset.subject) return;
    const address = addressIn(grid, read(cell, "at"));
    if (grid.matches(".fl-outcome-grid")) this.#choose(holder, address);
    else this.#goDeeper(holder, address);
  }

  #onClick(holder, { target, clientX, clientY }) {
    const control = target.closest("[data-at], [data-go], [data-tab], [data-depth], [data-position], .fl-map");
    if (!control) return;
    const { at, go, tab, depth, position } = control.dataset;
    if (at) {
      control.tabIndex = 0;
      focusOn(control);
      this.#press(holder, control);
    } else if (go) this.#goDeeper(holder, JSON.parse(go));
    else if (tab) this.#show(holder, { address: [Number(tab), null] });
    else if (depth) this.#return(holder, Number(depth));
    else if (position) this.#pick(holder, control.closest("[data-axis]"), position);
    else {
      const [grid, box] = [control.closest(".fl-numbers"), control.getBoundingClientRect()];
      const shares = [(clientY - box.top) / box.height, (clientX - box.left) / box.width];
      const spot = read(grid, "shape").map((size, axis) => clamp(Math.floor(shares[axis] * size), size));
      const corner = read(grid, "window").map((size, axis) => spot[axis] - Math.floor(size / 2));
      if (grid.matches(".fl-outcome-grid")) this.#show(holder, { address: addressIn(grid, spot) });
      else this.#moveWindow(holder, grid, corner);
    }
  }

  #onChange(holder, { target }) {
    if (target.closest("[data-axis]")) this.#pick(holder, target.closest("[data-axis]"), target.value);
  }

  #onKey(holder, event) {
    const { target, key } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || event.shiftKey) return;
    const { trail } = this.#states.get(holder);
    const cell = target.closest("[data-at]");
    if (target.matches("input, select")) {
      if (key !== "Enter") return;
      this.#onChange(holder, event);
    } else if ((key === "Backspace" || key === "Escape") && trail.length) this.#return(holder, trail.length - 1);
    else if (key === "Escape") this.#explorer.focus();
    else if (cell && (key === "Enter" || key === " ")) this.#press(holder, cell);
    else if (cell && (MOVES[key] || PAGES[key])) this.#move(holder, cell, key);
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  #move(holder, cell, key) {
    const grid = cell.closest(".fl-numbers");
    const [shape, sizes] = [read(grid, "shape"), read(grid, "window")];
    const by = MOVES[key] ?? PAGES[key].map((each, axis) => each * sizes[axis]);
    const moved = (from) => from.map((at, axis) => clamp(at + by[axis], shape[axis]));
    if (grid.matches(".fl-outcome-grid")) {
      // From the number last asked for, so that keys pressed faster than the replies all count.
      const free = read(grid, "plane").map((axis) => this.#address(holder)[1][axis]);
      return this.#choose(holder, addressIn(grid, moved([0, 0, ...free].slice(-2))));
    }
    const selector = `[data-key="${grid.dataset.key}"] [data-at="${JSON.stringify(moved(read(cell, "at")))}"]`;
    const next = holder.querySelector(selector);
    const corner = read(grid, "corner")?.map((at, axis) => at + by[axis]);
    if (next) focusOn(next);
    else this.#moveWindow(holder, grid, corner, selector);
  }
}
