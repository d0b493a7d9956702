// Choosing which image and channel of a batch is shown large.

export function pickImages(form, choices) {
  const all = (selector) => form.querySelectorAll(selector);
  // The same array may be shown twice on a page, and a hidden copy's filters would not work for this one.
  const [shared, id] = [all("[data-id]")[0].dataset.id, `fl${Math.random().toString(36).slice(2)}`];
  for (const name of ["id", "href", "filter"]) {
    for (const each of all(`[${name}*="${shared}-"]`)) each.setAttribute(name, each.getAttribute(name).replace(shared, id));
  }
  const picked = { image: "0", channel: "0" };
  const show = (choice) => {
    Object.assign(picked, choice);
    const { title, x, y, cells } = choices[picked.image][picked.channel];
    for (const use of all("use[data-role]")) {
      use.setAttribute("href", `#${id}-${picked.image}-${use.dataset.plane.replace("picked", picked.channel)}`);
    }
    all("[filter] > [data-role=large]")[0]?.parentNode.setAttribute("filter", `url(#${id}-c${picked.channel})`);
    for (const [name, value] of Object.entries({ x, y })) all(".fl-window")[0].setAttribute(name, value);
    all("[data-role=patch] text")[0].textContent = title;
    all("[data-role=patch] title").forEach((tip, at) => {
      const [[text, exact, style, strength], index] = cells[at];
      const [, shade, number] = tip.parentNode.children;
      tip.textContent = `[${index.join(", ")}] = ${exact}`;
      shade.setAttribute("class", style);
      shade.setAttribute("opacity", strength);
      number.textContent = text;
    });
    for (const option of all(".fl-option")) option.ariaPressed = Object.entries(option.dataset).every(([kind, at]) => picked[kind] === at);
  };
  for (const option of all(".fl-option")) {
    option.onclick = option.onfocus = () => show(option.dataset);
  }
}
