// The tabs of an array's card, which switch between its forms.

import { inlined, make } from "./dom.js";
import { pickImages } from "./images.js";
import { svgIn } from "./packing.js";

export function showArray(element, { labels, pictures, text, choices }) {
  const [header, body] = element.querySelector(".fl-card").children;
  const forms = [...[svgIn(body.firstChild), ...pictures].map(inlined), make("pre", {}, text)];
  const show = (chosen) => {
    body.replaceChildren(forms[chosen]);
    for (const [at, tab] of tabs.entries()) tab.ariaPressed = at === chosen;
  };
  const tabs = labels.map((label, at) => make("button", { className: "fl-button", textContent: label, onclick: () => show(at) }));
  header.append(make("div", { className: "fl-tools" }, make("div", { className: "fl-switch" }, ...tabs)));
  if (choices.length) pickImages(forms.find((form) => form.querySelector("[data-id]")), choices);
  show(0);
}
