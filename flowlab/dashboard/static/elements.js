// The few kinds of element that the board is made of. Text from a log is only ever set as text.

import { make } from "../../view/static/dom.js";

/** A sentence whose backticks mark code. */
export function sentence(text) {
  return text.split("`").map((piece, at) => (at % 2 ? make("code", {}, piece) : piece));
}

export function labelled(label, ...controls) {
  return make("label", { className: "fl-board-control" }, label, ...controls);
}

export function choice(pick) {
  const select = make("select", { className: "fl-button", onchange: () => pick(select.selectedIndex) });
  return select;
}

/** Give a choice its options. It stays the same element, so it keeps the focus. */
export function offer(select, options, selectedIndex) {
  select.length = options.length;
  for (const [at, text] of options.entries()) if (select[at].text !== text) select[at].text = text;
  select.selectedIndex = selectedIndex;
}

export function searchBox(label, type) {
  const oninput = (event) => type(event.target.value);
  return make("input", { type: "search", className: "fl-button", placeholder: label, ariaLabel: label, oninput });
}

/** A run's colour and dashes. */
export function swatch({ colour, dash }) {
  const line = { solid: "solid", dash: "dashed", dot: "dotted" }[dash];
  return make("span", { className: "fl-board-swatch", style: `border-top: 2px ${line} ${colour}` });
}
