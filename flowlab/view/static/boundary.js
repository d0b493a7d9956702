// The slider of a decision boundary. A hidden unit that has the pointer or the focus is shown large.

import { inlined, make } from "./dom.js";
import { reserveKeys } from "./keys.js";
import { svgIn } from "./packing.js";

const FRAME_MILLISECONDS = 160;

export function showBoundary(element, { words, frames }) {
  const [header, body] = element.querySelector(".fl-card").children;
  body.replaceChildren(inlined(svgIn(body.firstChild)));
  const [regions, layers] = ["regions", "layers"].map((role) => body.querySelector(`[data-role=${role}]`));
  const caption = header.lastChild;
  const last = frames.length - 1;
  const slider = make("input", { type: "range", max: last, value: last, ariaLabel: words.slider, style: "width: 220px" });
  const button = make("button", { className: "fl-button" }, words.play);
  let timer = 0;

  const showRegions = () => {
    [caption.textContent, regions.innerHTML] = frames[slider.value];
  };
  const enlarge = (unit) => {
    showRegions();
    regions.firstChild.setAttribute("href", unit.querySelector("image").getAttribute("href"));
    caption.textContent = unit.firstChild.textContent;
  };
  const show = () => {
    showRegions();
    slider.ariaValueText = caption.textContent;
    layers.innerHTML = frames[slider.value][2];
    for (const unit of layers.querySelectorAll("[data-role=unit]")) {
      unit.tabIndex = 0;
      unit.onpointerenter = unit.onfocus = () => enlarge(unit);
      unit.onpointerleave = unit.onblur = showRegions;
    }
  };
  const pause = () => {
    clearInterval(timer);
    [timer, button.textContent] = [0, words.play];
  };
  const advance = () => {
    slider.value = (Number(slider.value) + 1) % frames.length;
    show();
    if (Number(slider.value) === last || !element.isConnected) pause();
  };
  button.onclick = () => {
    if (timer) return pause();
    [timer, button.textContent] = [setInterval(advance, FRAME_MILLISECONDS), words.pause];
    advance();
  };
  slider.oninput = () => {
    pause();
    show();
  };
  reserveKeys();
  if (last) header.append(make("div", { className: "fl-tools" }, button, slider));
  show();
}
