// The board as an anywidget. Its parts are traits; the charting library and the explorer's questions are messages.

import { make } from "../../view/static/dom.js";
import { Kernel } from "../../view/static/kernel.js";
import { reserveKeys } from "../../view/static/keys.js";
import { hideStill } from "../../view/static/still.js";
import { Board, loadPlotly } from "./board.js";

const PARTS = ["frame", "scalars", "histograms", "images", "text", "graph", "embeddings"];

function render({ model, el }) {
  const parts = () => Object.fromEntries(PARTS.map((name) => [name, model.get(name)]));
  const kernel = new Kernel(model, el, () => {});
  let board, showStill, isOpen = true, isStale = false;

  const ask = (server, message) => kernel.ask({ kind: "graph", server, message });
  const start = async (library) => {
    const plotly = await library;
    if (!isOpen) return;
    board ??= new Board(el, parts(), plotly, ask);
    showStill ??= hideStill(model.get("still"));
  };
  const receive = ({ library }, buffers) => library && start(loadPlotly(buffers[0]));
  // One update changes several parts, and is drawn once.
  const update = () => {
    if (!isStale) queueMicrotask(() => {
      isStale = false;
      if (board?.parts.frame.words.step === model.get("frame").words.step) return board.update(parts());
      // The language has changed, and with it every control.
      board?.close();
      board &&= new Board(el, parts(), board.plotly, ask);
    });
    isStale = true;
  };

  // Until the library is here, the still picture above stays in view.
  el.append(make("small", { className: "fl-saved" }, model.get("frame").words.loading));
  reserveKeys();
  model.on("msg:custom", receive);
  for (const name of PARTS) model.on(`change:${name}`, update);
  if (globalThis.flowlabPlotly) start(globalThis.flowlabPlotly);
  model.send({ kind: "opened", needsLibrary: !globalThis.flowlabPlotly });
  return () => {
    isOpen = false;
    showStill?.();
    board?.close();
    kernel.close();
    model.off("msg:custom", receive);
    for (const name of PARTS) model.off(`change:${name}`, update);
    model.send({ kind: "closed" });
  };
}

export default { render };
