// What all the scripts ask of a page.

/**
 * A new element. A child that is a string is only ever text.
 * @returns {any}
 */
export function make(tag, { dataset = {}, ...properties } = /** @type {any} */ ({}), ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  Object.assign(element.dataset, dataset);
  element.append(...children);
  return element;
}

/** Give an element the keys, and leave the page where it is. */
export function focusOn(element) {
  element?.focus({ preventScroll: true });
}

/** Call `then` once, when the pointer's button is let go. Returns a signal that says so too. */
export function onRelease(then = () => {}) {
  const pressing = new AbortController();
  pressing.signal.addEventListener("abort", then);
  for (const end of ["pointerup", "pointercancel"]) {
    window.addEventListener(end, () => pressing.abort(), { signal: pressing.signal, capture: true });
  }
  return pressing.signal;
}

/** A sketch's file as part of the page, whose colour scheme it then follows. */
export const inlined = (svg) => make("div", { innerHTML: svg.replace(/:root\{.*?\}/, "") });
