// Which keys are ours, and which the notebook's. Notebook 7 hears a key before its target does, and would keep it.

/** In an explorer, plain keys are ours. The page keeps its chords, but while it is hidden only the one that saves. */
export function isOurs({ target, key, code, ctrlKey, metaKey, altKey }) {
  const isChord = ctrlKey || metaKey || altKey;
  const isSave = (ctrlKey || metaKey) && (key === "s" || code === "KeyS");
  if (target.closest(".fl-presenting")) return !isSave;
  return !isChord && (key?.startsWith("Arrow") || Boolean(target.closest(".fl-explorer")));
}

/** From now on, the notebook's shortcuts pass over our keys. One listener serves every view on the page. */
export function reserveKeys() {
  globalThis.flowlabKeys ??= (event) => {
    if (event.target.closest?.(".fl-card, .fl-sliders")) event.target.toggleAttribute("data-lm-suppress-shortcuts", isOurs(event));
  };
  window.addEventListener("keydown", globalThis.flowlabKeys, { capture: true });
}
