// The explorer. Python writes every sentence and number (see server.py); this shows them and passes on questions.

import { focusOn, make } from "./dom.js";
import { Address } from "./explorer/address.js";
import { Aside } from "./explorer/aside.js";
import { Asker } from "./explorer/asking.js";
import { Chooser } from "./explorer/choosing.js";
import { listen } from "./explorer/controls.js";
import { Editor } from "./explorer/editing.js";
import { Folder } from "./explorer/folding.js";
import { Guesser } from "./explorer/guessing.js";
import { leave } from "./explorer/host.js";
import { Lines } from "./explorer/lines.js";
import { Pointer } from "./explorer/pointer.js";
import { Presenter } from "./explorer/presenting.js";
import { Sheets } from "./explorer/sheets.js";
import { Stepper, applyStep } from "./explorer/stepper.js";
import { Viewport } from "./explorer/viewport.js";
import { unpacked } from "./packing.js";

const WIDE_WINDOW = 1200;

export class Explorer {
  #address;
  #trail = /** @type {any[]} */ ([]); // The page on show, after those from which it is a detour.
  choice = { example: 0, channel: 0 }; // What every picture and grid shows, at every step.
  // These are made anew for each page.
  /** @type {Stepper} */ stepper;
  /** @type {Guesser} */ guesser;

  constructor(element, page, ask) {
    this.card = make("div", { className: "fl fl-card fl-explorer", tabIndex: 0, role: "application" });
    this.asker = new Asker(this, page, ask);
    this.aside = new Aside(this);
    this.folder = new Folder(this);
    this.editor = new Editor(this);
    this.chooser = new Chooser(this);
    this.presenter = new Presenter(this.card, () => this.#resized());
    this.sheets = new Sheets(this);
    this.lines = new Lines(this);
    listen(this);
    element.replaceChildren(this.card);
    this.show(page);
    this.#followWidth();
    this.#address = new Address(this, element);
  }

  focus() {
    focusOn(this.card);
  }

  close() {
    this.stepper.pause();
    this.presenter.end();
  }

  show(page) {
    this.editor.across(() => this.#replace(page));
  }

  /** Go back to the real run, whatever is still being asked. */
  reset() {
    this.asker.drop();
    this.editor.forget();
    this.show(this.realPage);
  }

  /** Go back from a detour, such as from a plan to its run. */
  turnBack() {
    this.asker.drop();
    this.show(this.#trail[this.page.depth - 1]);
  }

  #replace(page) {
    const { card, stepper: previous } = this;
    const step = previous?.stepping && previous.overview === page.steps.length ? previous.step : page.steps.length;
    const hadFocus = card.contains(document.activeElement);
    const wasExperimenting = card.querySelector(".fl-experiments")?.hidden === false;
    const menu = card.querySelector(".fl-menu[open]")?.className;
    previous?.pause();
    this.page = page;
    this.#trail[page.depth] = page;
    if (!page.whatIf && !page.depth) this.realPage = page;
    Object.assign(card, { innerHTML: page.html, lang: page.language, ariaLabel: page.words.explorer });
    card.classList.toggle("fl-error", page.error);
    card.querySelector(".fl-what-if").hidden = !page.whatIf;
    if (menu) card.getElementsByClassName(menu)[0]?.setAttribute("open", "");
    this.presenter.markButton();
    this.asker.turnedTo(page);
    this.guesser = new Guesser(this);
    this.stepper = new Stepper(card, page, {
      dress: (shown) => this.guesser.dress(shown),
      onStep: (shown) => this.#stepped(shown),
      isFolded: (stretch) => !this.guesser.active && this.folder.isFolded(stretch),
      fetch: (places, onWaiting) => this.asker.steps(places, onWaiting),
    });
    this.viewport = page.graph && new Viewport(card.querySelector(".fl-canvas"));
    this.pointer = page.graph && new Pointer(this);
    this.graph = null;
    if (page.graph) this.showGraph(page.graph);
    const isAlike = step < page.steps.length && page.stretches[previous.stretch ?? -1]?.last === step;
    this.stepper.go(step, { stretch: isAlike ? previous.stretch : null });
    this.aside.show(page.aside);
    if (wasExperimenting) this.aside.toggleExperiments();
    if (hadFocus) this.focus();
  }

  showGraph(graph) {
    this.graph = graph;
    this.asker.keep(graph);
    this.viewport.show(this.#svgOf(graph));
    applyStep(this.viewport.element, this.stepper.step, this.stepper.since);
    this.guesser.coverGraph();
    for (const button of this.card.querySelectorAll("[data-diagram]")) {
      button.ariaPressed = Number(button.dataset.diagram) === graph.diagram;
    }
    this.chooser.redrawn();
    this.pointer.hovered = null;
    this.pointer.refresh();
  }

  /** A question is about the run that the header shows, so it waits for an edit that is under way. */
  async request(request) {
    const node = this.pointer?.nodeOf(this.pointer.selected)?.id ?? null;
    if (await this.#isStillWanted()) await this.#request({ ...request, node });
  }

  async whatIf(edited) {
    await this.#request({ action: "what_if", arguments: edited, node: null });
  }

  /** Show another example or channel. Whatever depends on them listens for "fl-choice" on the card. */
  choose(changes) {
    this.choice = { ...this.choice, ...changes };
    this.card.dispatchEvent(new CustomEvent("fl-choice"));
  }

  /** Ask for the graph folded otherwise, in its other form, or with other marks. */
  async redraw(changes) {
    if (this.graph && (await this.#isStillWanted())) await this.asker.send(changes);
  }

  async switchDiagram(diagram = 1 - this.graph?.diagram) {
    const outline = this.page.diagrams[diagram];
    if (!outline) return;
    await this.redraw({ diagram: Number(diagram), folded: outline.folded });
    const inGraph = (selector) => this.viewport.element.querySelector(selector);
    this.viewport.reveal(inGraph(".fl-on > .fl-now") ?? inGraph(".fl-glyph.fl-backward") ?? inGraph(".fl-glyph"));
  }

  escape() {
    const menu = this.card.querySelector(".fl-menu[open]");
    if (menu) {
      menu.open = false;
      this.focus();
    } else if (this.pointer?.selected) this.pointer.select(null);
    else if (this.aside.shown) this.aside.close();
    else if (this.presenter.active) this.presenter.toggle();
    else leave(this.card);
  }

  revealNow() {
    this.viewport?.reveal(this.viewport.element.querySelector(".fl-on > .fl-now"));
  }

  announce(text) {
    this.card.querySelector(".fl-spoken").textContent = text ?? "";
  }

  /** Announce what a panel says, without the controls that a screen reader names when it reaches them. */
  readOut(panel) {
    const parts = [...(panel.querySelector(":scope > .fl-stack") ?? panel).children];
    this.announce(parts.map((each) => (each.matches(".fl-form:not(.fl-reply)") ? "" : each.innerText)).join("\n"));
  }

  /** Wait for the editor. What was clicked meanwhile is dropped if the edit failed, so that its error stays. */
  async #isStillWanted() {
    const [{ page }, wasEdited] = [this, this.card.matches(".fl-outdated")];
    await this.editor.settled;
    return !wasEdited || this.page !== page;
  }

  async #request(request) {
    const step = this.stepper.stepping ? this.stepper.step : null;
    if (this.guesser.pending) this.guesser.toggle();
    await this.asker.send({ request: { ...request, step } });
  }

  #stepped({ text }) {
    this.#address?.write();
    if (this.card.matches(":focus-within") || (this.guesser.active && document.activeElement === document.body)) {
      if (typeof text === "string") this.announce(text);
      else this.readOut(this.card.querySelector(".fl-main"));
      this.guesser.focus();
    }
    this.guesser.coverGraph();
    this.sheets.open(this.page.steps[this.stepper.step + 1]?.main);
    this.viewport?.resize();
    this.revealNow();
    this.pointer?.refresh();
    if (this.page.stretches.length) this.folder.follow(this.stepper.nesting.around(this.stepper));
  }

  /** A graph that wraps has fewer rows in a wide window. */
  #svgOf(graph) {
    return (this.card.clientWidth >= WIDE_WINDOW && graph.wideSvg) || graph.svg;
  }

  #refit() {
    this.stepper.relax();
    if (!this.graph || this.#svgOf(this.graph) === this.viewport.markup) return;
    this.showGraph(this.graph);
    this.revealNow();
  }

  #resized() {
    this.#refit();
    this.viewport?.reset();
  }

  #followWidth() {
    let width = 0;
    new ResizeObserver(() => {
      this.viewport?.resize();
      if (this.card.clientWidth !== width) requestAnimationFrame(() => this.#refit());
      width = this.card.clientWidth;
    }).observe(this.card);
  }
}

/** Show a page in an element. `ask` resolves to what `SceneServer.reply` says, or null. A saved file has none. */
export const mount = (element, page, ask) => new Explorer(element, page, ask);

/** A large page comes packed: its steps differ in little but their numbers. */
export const mountSaved = async (element, page) => mount(element, typeof page === "string" ? await unpacked(page) : page);
