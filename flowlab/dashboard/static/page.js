// The board in a saved file, where its data and the charting library are part of the page, gzipped, in base 64.

import { bytesOf, unpacked } from "../../view/static/packing.js";
import { Board, loadPlotly } from "./board.js";

export async function showSavedBoard(element, data, library) {
  new Board(element, await unpacked(data), await (globalThis.flowlabPlotly ?? loadPlotly(bytesOf(library))));
}
