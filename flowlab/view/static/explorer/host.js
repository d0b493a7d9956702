// All that the explorer assumes of the page around it. Outside JupyterLab there is no cell, and it does without.

import { focusOn } from "../dom.js";

const cellAround = (element) => element.closest(".jp-Cell");

/** Whether the page's address is ours to write in. That of a notebook program belongs to the program. */
export function ownsAddress() {
  return /^(https?|file):$/.test(location.protocol) && !document.getElementById("jupyter-config-data");
}

/** Give the keyboard back to the page. */
export function leave(element) {
  const cell = cellAround(element);
  if (cell) focusOn(cell);
  else element.blur();
}

/** Shift+Enter means "go on" to a learner. This cell is not run again, which would reset the explorer. */
export function toNextCell(element) {
  const cell = cellAround(element);
  focusOn(cell);
  cell?.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowDown", code: "ArrowDown", keyCode: 40, bubbles: true }));
}

/** Scroll the page by as much as `change` moves the element, so that a second click lands on it too. */
export function keepingInPlace(element, change) {
  const { top } = element.getBoundingClientRect();
  change();
  const scrolls = (each) => each.scrollHeight > each.clientHeight && /auto|scroll/.test(getComputedStyle(each).overflowY);
  let page = element.parentElement;
  while (page && !scrolls(page)) page = page.parentElement;
  (page ?? window).scrollBy(0, element.getBoundingClientRect().top - top);
}
