// The explorer as an anywidget: its questions travel to Python as custom messages.

import { mount } from "./explorer.js";
import { Kernel } from "./kernel.js";
import { hideStill } from "./still.js";

function render({ model, el }) {
  const kernel = new Kernel(model, el, () => explorer.asker.loseKernel());
  const explorer = mount(el, model.get("page"), (message) => kernel.ask({ kind: "question", message }));
  const showStill = hideStill(model.get("still"));
  return () => {
    showStill();
    kernel.close();
    explorer.close();
  };
}

export default { render };
