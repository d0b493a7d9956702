// Editing the feeds and fetches of a run. Each edit asks Python for a what-if; the session is never touched.
//
// The header never pairs a feed with a result that came from another. Typed text hides the result, and is
// sent on Enter or when the focus leaves the boxes. If the run cannot be made, the boxes go back.

import { focusOn, make, onRelease } from "../dom.js";

const isFeedBox = (element) => Boolean(element?.dataset?.feed);

export class Editor {
  settled = Promise.resolve(); // Until the edit that is under way has had its reply.
  /** @type {{fetches: string[], feeds: Record<string, string>} | null} That edit, with the text of each changed feed. */
  #sent = null;
  #isPressed = false;

  /** @param {import("../explorer.js").Explorer} explorer */
  constructor(explorer) {
    this.explorer = explorer;
    const { card } = explorer;
    card.addEventListener("input", () => this.#markResult());
    card.addEventListener("focusout", ({ target }) => isFeedBox(target) && setTimeout(() => this.#sendIfLeft()));
    // A reply that came in the middle of a click would replace the button under it.
    card.addEventListener("pointerdown", () => {
      this.#isPressed = true;
      onRelease(() => {
        this.#isPressed = false;
        this.#sendIfLeft();
      });
    });
  }

  fetch(fetches) {
    if (fetches.length && fetches[0]) this.#send({ fetches });
  }

  tick(checkbox) {
    const others = (this.#sent ?? this.explorer.page.call).fetches.filter((id) => id !== checkbox.dataset.fetch);
    if (!checkbox.checked && !others.length) {
      checkbox.checked = true; // A run needs something to fetch.
      return;
    }
    this.explorer.focus();
    checkbox.closest(".fl-menu").open = false;
    this.fetch(checkbox.checked ? [...others, checkbox.dataset.fetch] : others);
  }

  /** Enter in a box. The value that a tensor has already can be fed to it too. */
  enter(box) {
    const isNew = !this.explorer.page.call.feeds.includes(box.dataset.feed) && box.value.trim();
    const feeds = { ...this.#typed(), ...(isNew && { [box.dataset.feed]: box.value }) };
    this.explorer.focus();
    if (Object.keys(feeds).length) this.#send({ feeds }, box);
  }

  /** Take back what has been typed and not sent. */
  cancel() {
    for (const box of this.#boxes) box.value = this.#known(box);
    this.#markResult();
  }

  /** Take back every edit, as when the real run returns. */
  forget() {
    this.#sent = null;
    this.settled = Promise.resolve();
    this.cancel();
  }

  /** Put a text box over the output's tag; or, where the tag is folded away, under the header. */
  open(output) {
    const { card, graph, page, pointer, viewport } = this.explorer;
    if (!page.call || !output) return;
    card.querySelector(".fl-menu[open]")?.removeAttribute("open");
    const label = pointer.elementOf(output);
    viewport.reveal(label);
    const anchor = (label?.lastElementChild ?? card.querySelector(".fl-more") ?? card).getBoundingClientRect();
    const shown = anchor.width ? anchor : label.getBoundingClientRect();
    const bounds = card.getBoundingClientRect();
    const box = make("input", { className: "fl-fed", spellcheck: false, dataset: { feed: output } });
    box.ariaLabel = label?.firstElementChild.textContent ?? output;
    box.defaultValue = graph.literals[output] ?? "";
    box.value = this.#known(box);
    box.style.left = `${shown.left - bounds.left - 2}px`;
    box.style.top = `${(label ? shown.bottom - 21 : shown.bottom + 4) - bounds.top}px`;
    pointer.select(null);
    card.append(box);
    focusOn(box);
    box.select();
  }

  /** Replace the card's content, and carry over what the learner has begun to type since the last edit. */
  across(replace) {
    const [typed, active] = [this.#typed(), this.#boxes.find((box) => box === document.activeElement)];
    const selection = active && [active.selectionStart, active.selectionEnd];
    replace();
    if (active && !this.#boxOf(active.dataset.feed)) this.open(active.dataset.feed);
    for (const box of this.#boxes) box.value = typed[box.dataset.feed] ?? box.value;
    const successor = active && this.#boxOf(active.dataset.feed);
    focusOn(successor);
    successor?.setSelectionRange(...selection);
    this.#markResult();
  }

  get #boxes() {
    return [...this.explorer.card.querySelectorAll("[data-feed]")];
  }

  #boxOf(output) {
    return this.#boxes.find((box) => box.dataset.feed === output);
  }

  /** What Python was last told of a box. */
  #known(box) {
    return this.#sent?.feeds[box.dataset.feed] ?? box.defaultValue;
  }

  #typed() {
    const changed = this.#boxes.filter((box) => box.value !== this.#known(box));
    return Object.fromEntries(changed.map((box) => [box.dataset.feed, box.value]));
  }

  #sendIfLeft() {
    if (this.#isPressed) return;
    const feeds = this.#typed();
    const isTyping = this.#boxes.includes(document.activeElement);
    const overlays = this.#boxes.filter((box) => box.parentElement === this.explorer.card && box !== document.activeElement);
    const isClosing = overlays.some((box) => box.dataset.feed in feeds);
    for (const box of overlays) box.remove();
    if (Object.keys(feeds).length && (isClosing || !isTyping)) this.#send({ feeds });
  }

  /** An edit builds on one that is still under way. If it fails, the keyboard returns to `origin`. */
  #send({ fetches = (this.#sent ?? this.explorer.page.call)?.fetches, feeds = this.#typed() }, origin) {
    const { explorer } = this;
    const { call } = explorer.page;
    if (!call) return;
    const edit = { fetches, feeds: { ...this.#sent?.feeds, ...feeds } };
    const all = Object.entries({ ...Object.fromEntries(call.feeds.map((id) => [id, null])), ...edit.feeds });
    const kept = Object.fromEntries(all.filter(([, text]) => text?.trim() !== ""));
    this.#sent = edit;
    for (const box of this.#boxes) box.value = this.#known(box);
    this.#markResult();
    const { page } = explorer;
    this.settled = explorer.whatIf({ fetches: edit.fetches, feeds: kept }).then(() => {
      if (this.#sent !== edit) return this.settled;
      this.#sent = null;
      if (explorer.page === page) this.#putBack(edit, origin);
      this.#markResult();
    });
  }

  #putBack({ feeds }, origin) {
    const { card } = this.explorer;
    for (const box of this.#boxes) if (box.value === feeds[box.dataset.feed]) box.value = box.defaultValue;
    for (const tick of card.querySelectorAll("[data-fetch]")) tick.checked = tick.defaultChecked;
    if (!origin?.isConnected || document.activeElement !== card) return;
    focusOn(origin);
    origin.select();
  }

  #markResult() {
    const { card, page } = this.explorer;
    const isTyped = Object.keys(this.#typed()).length > 0;
    card.classList.toggle("fl-outdated", isTyped || this.#sent !== null);
    const note = card.querySelector(".fl-pending");
    if (note) note.textContent = isTyped ? page.words.press_enter : "…";
  }
}

/** The values in a form, by name. */
export function formValues(form) {
  return Object.fromEntries([...(form?.querySelectorAll("[name]") ?? [])].map(({ name, value }) => [name, value]));
}

/** Fade an experiment's result while its form says something other than what gave that result. */
export function markForm(form) {
  const isChanged = (field) => {
    if (!field.options) return field.value !== field.defaultValue;
    return field.selectedIndex !== Math.max([...field.options].findIndex((each) => each.defaultSelected), 0);
  };
  form?.classList.toggle("fl-changed", [...form.querySelectorAll("[name]")].some(isChanged));
}
