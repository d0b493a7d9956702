// One kind of tile for each tab. Each is given an empty body, and returns a function that draws data into it.

import { make } from "../../view/static/dom.js";
import { mount } from "../../view/static/explorer.js";
import { histogramFigure, scalarFigure } from "./charts.js";
import { choice, labelled, offer, searchBox, sentence, swatch } from "./elements.js";
import { describeFound, embeddingFigure, findLabels } from "./embeddings.js";

const PLOTLY_CONFIG = { displayModeBar: false, showTips: false, typesetMath: false, doubleClick: "autosize" };
const ROOM_OVER_A_GLYPH = 60;

const noteOf = (text) => make("div", { className: "fl-note" }, ...sentence(text));

function chartIn(body, board) {
  const element = make("div", { className: "fl-board-chart", role: "img", ariaLabel: board.look.words.zoom });
  body.append(element);
  return ({ data, layout }) => {
    // A hidden element has no size; the board draws again when it gets one.
    const size = { width: element.clientWidth, height: element.clientHeight };
    if (size.width) board.plotly.react(element, data, { ...layout, ...size }, PLOTLY_CONFIG);
  };
}

function scalarTile(body, board) {
  const plot = chartIn(body, board);
  const legend = body.appendChild(make("div", { className: "fl-board-legend" }));
  return (tile) => {
    const lines = tile.lines.filter(({ run }) => board.shows(run));
    plot(scalarFigure(lines, board.look, board.options));
    legend.replaceChildren(...lines.map(({ run, last, note }) => {
      const value = make("b", { className: /nan|inf/.test(last) ? "fl-error fl-toned" : "" }, last);
      const name = run === "." ? board.look.words.latest : run;
      return make("div", {}, swatch(board.look.run(run)), `${name}: `, value, " ", noteOf(note));
    }));
  };
}

function histogramTile(body, board) {
  const plot = chartIn(body, board);
  const note = body.appendChild(make("div"));
  return (tile) => {
    body.firstChild.hidden = !tile.steps.length;
    if (tile.steps.length) plot(histogramFigure(tile, board.look));
    note.replaceChildren(noteOf(tile.note));
  };
}

function imageTile(body, board) {
  const strip = make("div", { className: "fl-board-images" });
  const slider = make("input", { type: "range", min: 0, max: 0, ariaLabel: board.look.words.step });
  const note = make("span", { className: "fl-note" });
  body.append(strip, labelled(slider, note));
  return ({ tag, frames }) => {
    const followsLatest = slider.value === slider.max;
    Object.assign(slider, { max: frames.length - 1, hidden: frames.length === 1 });
    if (followsLatest) slider.value = slider.max;
    slider.oninput = () => {
      const frame = frames[slider.value];
      strip.replaceChildren(...frame.sources.map((src, at) => make("img", { src, alt: `${tag} ${at}` })));
      note.textContent = frame.note;
    };
    slider.oninput();
  };
}

function textTile(body) {
  const list = body.appendChild(make("div", { className: "fl-board-texts", tabIndex: 0 }));
  return ({ entries }) => list.replaceChildren(...entries.flatMap(({ note, text }) => [noteOf(note), make("div", {}, text)]));
}

function embeddingTile(body, board) {
  const { words } = board.look;
  const options = { across: 0, up: 1, column: 0, search: "" };
  let tile;
  const draw = () => {
    if (!tile.drawn) return;
    const found = findLabels(tile, options);
    status.textContent = describeFound(found, words);
    plot(embeddingFigure(tile, board.look, options, found));
  };
  const set = (name) => (value) => {
    options[name] = value;
    draw();
  };
  // The controls are made once, so that they keep the focus while the log changes.
  const [across, up, column] = ["across", "up", "column"].map((name) => choice(set(name)));
  const status = make("span", { className: "fl-note", role: "status" });
  const controls = body.appendChild(make("div", { className: "fl-board-row", hidden: true },
    labelled(words.across, across), labelled(words.up, up), labelled(words.labels, column), searchBox(words.find_label, set("search")), status));
  const plot = chartIn(body, board);
  const note = body.appendChild(make("div"));
  return (latest) => {
    tile = latest;
    note.replaceChildren(noteOf(tile.note));
    controls.nextSibling.hidden = !tile.drawn;
    if (!tile.drawn) return;
    controls.hidden = false;
    if (options.column >= tile.columns.length) options.column = 0;
    offer(across, tile.axes, options.across);
    offer(up, tile.axes, options.up);
    offer(column, tile.columns.map(({ heading }) => heading), options.column);
    column.parentNode.hidden = tile.columns.length < 2;
    draw();
  };
}

/** A graph that is taller than its window opens where most of its first nodes are. */
function scrollToNodes(viewport) {
  const frame = viewport.getBoundingClientRect();
  const glyphs = [...viewport.querySelectorAll(".fl-glyph")].map((glyph) => glyph.getBoundingClientRect()).filter(({ right }) => right < frame.right);
  const seenFrom = (top) => glyphs.filter((glyph) => glyph.top >= top && glyph.bottom <= top + frame.height).length;
  const tops = [frame.top, ...glyphs.map(({ top }) => top - ROOM_OVER_A_GLYPH)];
  viewport.scrollBy(0, tops.reduce((best, top) => (seenFrom(top) > seenFrom(best) ? top : best)) - frame.top);
}

function graphTile(body, board) {
  let shown;
  return ({ server, page, note }) => {
    // Mounting again would forget what the learner has folded.
    const picture = page?.graph?.svg ?? note;
    if (picture === shown) return;
    shown = picture;
    if (!page) return body.replaceChildren(noteOf(note));
    mount(body, page, board.ask && ((message) => board.ask(server, message)));
    if (page.graph) scrollToNodes(body.querySelector(".fl-viewport"));
  };
}

export const TILES = {
  scalars: scalarTile, histograms: histogramTile, images: imageTile, text: textTile, graph: graphTile, embeddings: embeddingTile,
};
