// The board's frame: tabs, the choice of runs, and a grid of tiles that is redrawn in place as the log grows.

import { make } from "../../view/static/dom.js";
import { gunzip } from "../../view/static/packing.js";
import { labelled, searchBox, sentence, swatch } from "./elements.js";
import { TILES } from "./tiles.js";

const TILES_AT_FIRST = 12;
const DASHES = ["solid", "dash", "dot"];

/** Plotly, from its gzipped source. All boards on a page share one copy. */
export function loadPlotly(gzipped) {
  globalThis.flowlabPlotly ??= (async () => {
    const source = await gunzip(gzipped).text();
    const module = { exports: {} };
    new Function("module", "exports", source)(module, module.exports); // The one in plotly 5 looks for both.
    return module.exports;
  })();
  return globalThis.flowlabPlotly;
}

export class Board {
  tiles = new Map();
  hiddenRuns = new Set();
  scalarTools = /** @type {HTMLElement[]} */ ([]);
  filter = "";
  pending = 0; // The frame at which it is to be drawn again.
  limit = TILES_AT_FIRST;

  constructor(host, parts, plotly, ask) {
    this.plotly = plotly;
    this.ask = ask;
    this.options = { smoothing: parts.frame.smoothing, logScale: false };
    this.chosenTab = parts.frame.tab;
    this.build(host, parts.frame);
    this.update(parts);

    const redraw = () => {
      cancelAnimationFrame(this.pending);
      this.pending = requestAnimationFrame(() => this.draw());
    };
    this.observers = [new ResizeObserver(redraw), new MutationObserver(redraw)];
    this.observers[0].observe(this.header);
    this.observers[1].observe(document.body, { attributeFilter: ["data-jp-theme-name"] });
    this.scheme = matchMedia("(prefers-color-scheme: dark)");
    this.scheme.onchange = redraw;
  }

  build(host, { title, words }) {
    const change = (apply) => (event) => {
      apply(event);
      this.draw();
    };
    const amount = make("output", {}, this.options.smoothing.toFixed(2));
    const slider = make("input", { type: "range", min: 0, max: 0.99, step: 0.01, value: this.options.smoothing });
    slider.oninput = change(() => {
      this.options.smoothing = slider.valueAsNumber;
      amount.value = slider.valueAsNumber.toFixed(2);
    });
    const logScale = make("input", { type: "checkbox", onchange: change(() => (this.options.logScale = logScale.checked)) });
    this.scalarTools = [labelled(words.smoothing, slider, amount), labelled(logScale, words.log_scale)];
    this.search = searchBox(words.filter, change((text) => (this.filter = text.toLowerCase())));
    this.tabs = make("div", { className: "fl-switch" });
    this.runs = make("div", { className: "fl-board-runs", role: "group", ariaLabel: words.runs });
    this.tools = make("div", { className: "fl-board-row" }, this.runs, make("div", { className: "fl-tools" }, ...this.scalarTools, this.search));
    this.grid = make("div", { className: "fl-board-grid" });
    // A tab that appears later must not take the place of the one in use.
    this.grid.addEventListener("focusin", () => (this.chosenTab = this.grid.dataset.tab));
    this.more = make("button", { className: "fl-button", onclick: change(() => (this.limit += TILES_AT_FIRST)) }, words.more);
    this.notes = make("div", { className: "fl-board-notes fl-note" });
    this.header = make("div", { className: "fl-header" }, make("b", {}, make("code", {}, title)), make("div", { className: "fl-tools" }, this.tabs));
    this.probe = make("canvas", { width: 1, height: 1, hidden: true });
    const main = make("div", { className: "fl-board-main" }, this.tools, this.grid, this.more, this.notes);
    host.replaceChildren(make("div", { className: "fl fl-card fl-board" }, this.header, main, this.probe));
  }

  update(parts) {
    const [before, { frame }] = [this.parts?.frame, parts];
    const changed = (name) => JSON.stringify(before?.[name]) !== JSON.stringify(frame[name]);
    this.parts = parts;
    // Controls are rebuilt only when they must be, so that they keep the focus during training.
    if (changed("tabs")) this.tabs.replaceChildren(...Object.entries(frame.tabs).map(([tab, label]) => this.tabButton(tab, label)));
    if (changed("runs")) this.runs.replaceChildren(...(frame.runs.length > 1 ? frame.runs : []).map((run) => this.runBox(run)));
    this.draw();
  }

  tabButton(tab, label) {
    const onclick = () => {
      Object.assign(this, { chosenTab: tab, limit: TILES_AT_FIRST });
      this.draw();
    };
    return make("button", { className: "fl-button", value: tab, onclick }, label);
  }

  runBox(run) {
    const onchange = () => {
      if (!this.hiddenRuns.delete(run)) this.hiddenRuns.add(run);
      this.draw();
    };
    return labelled(make("input", { type: "checkbox", checked: this.shows(run), onchange }), swatch(this.styleOf(run)), run);
  }

  shows(run) {
    return !this.hiddenRuns.has(run);
  }

  /** A run keeps its colour when another one appears. */
  styleOf(run) {
    const { runs, colours } = this.parts.frame;
    this.runOrder = [...new Set([...(this.runOrder ?? []), ...runs])];
    const at = Math.max(0, this.runOrder.indexOf(run));
    return { colour: colours[at % colours.length], dash: DASHES[at % DASHES.length] };
  }

  /** Plotly cannot read CSS variables or `light-dark`, so colours are painted and read back. */
  currentLook() {
    const canvas = this.probe.getContext("2d", { willReadFrequently: true });
    const resolve = (colour) => {
      this.probe.style.color = colour;
      canvas.fillStyle = getComputedStyle(this.probe).color;
      canvas.fillRect(0, 0, 1, 1);
      return `rgb(${canvas.getImageData(0, 0, 1, 1).data.slice(0, 3)})`;
    };
    const tokens = ["muted", "panel", "border"].map((name) => [name, resolve(`var(--fl-${name})`)]);
    const { words, colours } = this.parts.frame;
    return {
      ...Object.fromEntries(tokens), resolve, words, colours,
      text: resolve("light-dark(#1f2328, #f0f0f0)"),
      grid: resolve("color-mix(in srgb, var(--fl-border), var(--fl-panel))"),
      font: getComputedStyle(this.header).fontFamily,
      run: (run) => this.styleOf(run),
    };
  }

  draw() {
    const { frame } = this.parts;
    const tab = this.chosenTab in frame.tabs ? this.chosenTab : Object.keys(frame.tabs)[0];
    const all = this.parts[tab] ?? [];
    const isWanted = (tile) => tile.tag.toLowerCase().includes(this.filter) && (tile.lines ?? [tile]).some(({ run }) => this.shows(run));
    const wanted = tab === "graph" ? all : all.filter(isWanted);
    for (const button of this.tabs.children) button.setAttribute("aria-pressed", button.value === tab);
    for (const tool of this.scalarTools) tool.hidden = tab !== "scalars";
    this.search.hidden = all.length <= 3 && !this.filter;
    this.tools.hidden = tab === "graph" || (tab !== "scalars" && this.search.hidden && !this.runs.children.length);
    this.more.hidden = wanted.length <= this.limit;
    const notes = all.length && !wanted.length ? [frame.words.no_match, ...frame.notes] : frame.notes;
    this.notes.replaceChildren(...notes.map((note) => make("div", {}, ...sentence(note))));
    this.grid.dataset.tab = tab;
    this.look = this.currentLook();
    this.showTiles(tab, wanted.slice(0, this.limit));
  }

  showTiles(tab, tiles) {
    const wanted = new Map(tiles.map((tile) => [JSON.stringify([tab, tile.tag, tile.run]), tile]));
    for (const key of this.tiles.keys()) if (!wanted.has(key)) this.removeTile(key);
    [...wanted].forEach(([key, tile], at) => {
      if (!this.tiles.has(key)) this.tiles.set(key, this.newTile(tab, tile));
      const { element } = this.tiles.get(key);
      if (this.grid.children[at] !== element) this.grid.insertBefore(element, this.grid.children[at] ?? null);
    });
    for (const [key, tile] of wanted) this.tiles.get(key).draw(tile);
  }

  newTile(tab, { tag, run }) {
    const origin = run && run !== "." ? [make("span", { className: "fl-note" }, swatch(this.styleOf(run)), run)] : [];
    const body = make("div");
    const title = make("div", { className: "fl-board-title" }, make("b", {}, make("code", {}, tag)), ...origin);
    title.hidden = tag === ".";
    return { element: make("section", { className: "fl-board-tile", ariaLabel: tag }, title, body), draw: TILES[tab](body, this) };
  }

  removeTile(key) {
    const { element } = this.tiles.get(key);
    for (const chart of element.querySelectorAll(".fl-board-chart")) this.plotly.purge(chart);
    element.remove();
    this.tiles.delete(key);
  }

  close() {
    for (const observer of this.observers) observer.disconnect();
    for (const key of this.tiles.keys()) this.removeTile(key);
    cancelAnimationFrame(this.pending);
    this.scheme.onchange = null;
  }
}
