// Hiding panels. The card has a class for each hidden one, which outlasts a change of page.

import { focusOn } from "../dom.js";

const hiddenClass = (button) => `fl-without-${button.dataset.panel}`;

/** Show or hide the buttons. With `enter`, the keyboard goes to the first. */
export function toggleHiders(card, { enter }) {
  const band = card.querySelector(".fl-hiders");
  if (!band) return;
  const isOpen = card.classList.toggle("fl-choosing-panels");
  if (enter) focusOn(isOpen ? band.querySelector("button") : card);
  markHiders(card);
}

export function togglePanel(card, button) {
  card.classList.toggle(hiddenClass(button));
  markHiders(card);
}

export function markHiders(card) {
  for (const button of card.querySelectorAll("[data-panel]")) button.ariaPressed = card.classList.contains(hiddenClass(button));
  card.querySelector('.fl-zoom [data-action="hiders"]')?.setAttribute("aria-pressed", card.matches(".fl-choosing-panels"));
}
