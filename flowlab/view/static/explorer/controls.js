// What each button and key does. Keys work only while the explorer has the focus.

import { focusOn, make } from "../dom.js";
import { isOurs, reserveKeys } from "../keys.js";
import { formValues, markForm } from "./editing.js";
import { markHiders, toggleHiders, togglePanel } from "./hiding.js";
import { keepingInPlace, toNextCell } from "./host.js";

/** @type {Record<string, (explorer: import("../explorer.js").Explorer, button?: any) => unknown>} By `data-action`. */
const ACTIONS = {
  first: ({ stepper }) => stepper.first(),
  back: ({ stepper }) => stepper.back(),
  next: ({ stepper }) => stepper.next(),
  last: ({ stepper }) => stepper.last(),
  into: ({ stepper }) => stepper.into(),
  over: ({ stepper }) => stepper.over(),
  out: ({ stepper }) => stepper.out(),
  overview: ({ stepper }) => stepper.go(stepper.overview),
  play: ({ stepper }) => stepper.togglePlay(),
  up: ({ pointer }) => pointer?.move(-1),
  down: ({ pointer }) => pointer?.move(1),
  previousExample: ({ chooser }) => chooser.move("example", -1),
  nextExample: ({ chooser }) => chooser.move("example", 1),
  previousChannel: ({ chooser }) => chooser.move("channel", -1),
  nextChannel: ({ chooser }) => chooser.move("channel", 1),
  zoomIn: ({ viewport }) => viewport?.zoom(1.25),
  zoomOut: ({ viewport }) => viewport?.zoom(0.8),
  panLeft: ({ viewport }) => viewport.pan(-1),
  panRight: ({ viewport }) => viewport.pan(1),
  fit: ({ viewport }) => viewport?.fit(),
  present: ({ presenter }) => presenter.toggle(),
  hiders: ({ card, presenter }, button) => {
    toggleHiders(card, { enter: !button || Boolean(button.closest(".fl-hiders")) });
    presenter.refit();
  },
  hide: ({ card, presenter }, button) => {
    togglePanel(card, button);
    presenter.refit();
  },
  fetch: ({ editor, pointer }, button) => editor.fetch([button?.dataset.output ?? pointer?.output]),
  feed: ({ editor, pointer }, button) => editor.open(button?.dataset.output ?? pointer?.output),
  diagram: (explorer, button) => explorer.switchDiagram(button?.dataset.diagram),
  fold: ({ folder }) => folder.toggleSelected(),
  foldAll: ({ folder }) => folder.foldAll(),
  openAll: (explorer) => explorer.redraw({ folded: [] }),
  find: ({ card }) => {
    const box = card.querySelector(".fl-find");
    box?.removeAttribute("hidden");
    box?.select();
  },
  experiments: ({ aside }, button) => aside.toggleExperiments({ enter: !button }),
  guess: ({ guesser }) => guesser.toggle(),
  checkGuess: ({ guesser }, button) => guesser.answer(button.closest(".fl-form")),
  showAnswer: ({ guesser }, button) => guesser.answer(button.closest(".fl-form"), { unmarked: true }),
  nextGuess: ({ guesser }) => guesser.next(),
  closeAside: ({ aside }) => aside.close(),
  return: (explorer) => explorer.turnBack(),
  reset: (explorer) => explorer.reset(),
  escape: (explorer) => explorer.escape(),
};

const KEYS = {
  ...{ ArrowLeft: "back", ArrowRight: "next", Home: "first", End: "last", Space: "play", KeyO: "overview" },
  ...{ ArrowUp: "up", ArrowDown: "down", Enter: "fold", KeyF: "fetch", KeyE: "feed", KeyG: "diagram", KeyX: "experiments" },
  ...{ "[": "previousExample", "]": "nextExample", "{": "previousChannel", "}": "nextChannel" },
  ...{ KeyI: "into", KeyN: "over", KeyU: "out" },
  ...{ "/": "find", 0: "fit", "+": "zoomIn", "=": "zoomIn", "-": "zoomOut", KeyP: "present", KeyH: "hiders", Escape: "escape" },
};

export function listen(explorer) {
  const { card, editor } = explorer;
  card.addEventListener("click", (event) => onClick(explorer, event));
  reserveKeys();
  card.addEventListener("keydown", (event) => onKey(explorer, event));
  card.addEventListener("fl-refit", () => {
    explorer.viewport?.resize();
    explorer.revealNow();
  });
  new MutationObserver(() => markHiders(card)).observe(card, { childList: true });
  card.addEventListener("mousedown", selectWhole);
  card.addEventListener("input", ({ target }) => markForm(target.closest(".fl-form")));
  card.addEventListener("change", ({ target }) => {
    if (target.dataset.fetch) editor.tick(target);
    else if (target.matches(".fl-form select")) submit(target);
  });
}

/** The first click in a box selects its text, so that typing replaces it. A second places the caret. */
function selectWhole(event) {
  const { target } = event;
  if (event.button !== 0 || target.type !== "text" || target === document.activeElement) return;
  event.preventDefault();
  focusOn(target);
  target.select();
}

/** Press the first button of the form that a field is in. */
function submit(field) {
  field.closest(".fl-form")?.querySelector("button")?.click();
}

function onClick(explorer, { target, detail }) {
  for (const menu of explorer.card.querySelectorAll(".fl-menu[open]")) menu.open = menu.contains(target);
  const control = target.closest("[data-action], [data-request], [data-copy], button[data-step], [data-stretch], [data-id]");
  if (control?.closest(".fl-timeline")) keepingInPlace(control, () => press(explorer, control));
  else if (control && explorer.card.contains(control)) press(explorer, control);
  else if (target.closest(".fl-viewport")) explorer.pointer.select(null);
  // A button that the click disabled or replaced would take the keys with it.
  const isLost = !target.isConnected && !explorer.card.matches(":focus-within");
  // One that the pointer pressed would keep Enter and Space for itself.
  const isPointed = detail > 0 && control === document.activeElement;
  if (isLost || isPointed || control?.disabled) explorer.focus();
}

function press(explorer, control) {
  const { action, request, copy, step, stretch, id, folds } = control.dataset;
  if (action) return ACTIONS[action](explorer, control);
  if (step) return explorer.stepper.go(Number(step));
  if (stretch) return explorer.stepper.goToStretch(Number(stretch));
  if (copy) return copyText(explorer, control);
  if (request) {
    const asked = JSON.parse(request);
    return explorer.request({ ...asked, arguments: { ...asked.arguments, ...formValues(control.closest(".fl-form")) } });
  }
  if (folds !== undefined) return explorer.folder.toggle(id);
  const node = explorer.pointer.nodeOf(id);
  if (explorer.page.call?.feeds.includes(id) && explorer.graph.aside === null && id in explorer.graph.literals) {
    return explorer.editor.open(id);
  }
  const picked = pickInForm(explorer.card, node.id === id ? [id, ...node.outputs] : [id, node.id]);
  if (picked) return;
  explorer.pointer.select(id);
  explorer.aside.openLarge(id);
}

/** Let a click on the graph fill in a form that offers one of these ids. Returns whether one did. */
function pickInForm(card, ids) {
  const choices = card.querySelectorAll(".fl-form select[name=tensor] option, .fl-ticks input");
  const choice = [...choices].find(({ value }) => ids.includes(value));
  if (choice?.type === "checkbox") choice.checked = !choice.checked;
  else if (choice) {
    choice.selected = true;
    submit(choice);
  }
  markForm(choice?.closest(".fl-form"));
  return Boolean(choice);
}

async function copyText(explorer, pressed) {
  const inHeader = pressed.closest(".fl-header");
  if (inHeader) await explorer.editor.settled; // The call to copy is the edited one.
  const button = pressed.isConnected ? pressed : explorer.card.querySelector(".fl-header [data-copy]");
  try {
    await navigator.clipboard.writeText(button.dataset.copy);
  } catch {
    // The clipboard exists only on a secure page, which a classroom's server may not be.
    return void window.prompt(button.ariaLabel ?? button.textContent, button.dataset.copy);
  }
  const note = make("span", { className: "fl-copied" }, explorer.page.words.copied);
  button.append(note);
  explorer.announce(note.textContent);
  setTimeout(() => note.remove(), 1500);
}

function onKey(explorer, event) {
  const { target, key } = event;
  if (isOurs(event)) event.stopPropagation();
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (target.matches("input, select")) return onTyping(explorer, event);
  // Letters go by their place on the keyboard too, so that they work while it is set to Korean.
  const action = KEYS[key] ?? KEYS[`Key${key.toUpperCase()}`] ?? (/^[a-z]$/i.test(key) ? null : KEYS[event.code]);
  const presses = (key === "Enter" || key === " ") && target !== explorer.card;
  if (event.shiftKey && key === "Enter") goOn(explorer);
  else if (presses && !target.matches("button, summary") && target.dataset.request) press(explorer, target);
  else if (!action || (presses && target.matches("button, summary"))) return;
  else ACTIONS[action](explorer);
  event.preventDefault();
  // A step replaces the panel, and with it a control that had the focus.
  if ((!target.isConnected || target.disabled) && !explorer.card.querySelector(":focus:enabled")) explorer.focus();
}

function goOn({ card, presenter, stepper }) {
  if (presenter.active) stepper.next();
  else toNextCell(card);
}

function onTyping(explorer, event) {
  const { target, key } = event;
  if (key === "Escape") {
    explorer.editor.cancel();
    target.closest(".fl-menu")?.removeAttribute("open");
    explorer.focus();
  }
  if (key !== "Enter") return;
  event.preventDefault();
  if (target.matches(".fl-find")) explorer.folder.find(target.value);
  else if (target.dataset.feed) explorer.editor.enter(target);
  else if (target.dataset.fetch) target.click();
  else if (target.matches(".fl-picker input")) explorer.focus();
  else submit(target);
}
