// A line under other widgets' controls, which says so when the kernel has not followed a change to them.

import { Kernel, patiently } from "./kernel.js";
import { reserveKeys } from "./keys.js";
import { hideStill } from "./still.js";

async function render({ model, el }) {
  const words = model.get("words");
  el.classList.add("fl", "fl-watch");
  el.role = "status";
  reserveKeys();
  const say = (state) => {
    el.dataset.state = state;
    el.textContent = words[state] ?? "";
  };
  const kernel = new Kernel(model, el, () => say("lost"));
  const showStill = hideStill(model.get("still"));
  let latest = 0;
  const follow = async () => {
    const turn = ++latest;
    await Promise.resolve(); // The control sends its value first, so the reply comes after the new picture.
    const reply = await patiently(kernel.ask({ kind: "question" }), () => say("waiting"));
    if (reply && turn === latest) say("current");
  };
  const controls = await Promise.all(model.get("controls").map((id) => model.widget_manager.get_model(id)));
  for (const control of controls) control.on("change:value", follow);
  return () => {
    showStill();
    for (const control of controls) control.off("change:value", follow);
    kernel.close();
  };
}

export default { render };
