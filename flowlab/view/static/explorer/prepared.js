// Standing in for the kernel in a saved file, from the replies that Python prepared.

import { make } from "../dom.js";
import { unpacked } from "../packing.js";

/** Those folded groups that are not hidden inside another. */
function outermost(folded, parents) {
  const hidden = (group) => group !== null && (folded.includes(group) || hidden(parents[group]));
  return folded.filter((group) => !hidden(parents[group]));
}

export class Prepared {
  #pages;
  #graphs;
  #answers;
  #sheets;

  constructor(opening) {
    this.#pages = [opening, ...opening.prepared.map(({ reply }) => reply.page).filter(Boolean)];
    this.#graphs = [
      ...this.#pages.flatMap((page) => [page.graph, page.unmarked].map((graph) => ({ scene: page.id, graph }))),
      ...opening.prepared.map(({ message, reply }) => ({ scene: message.scene, graph: reply.graph })),
    ].filter(({ graph }) => graph);
    this.#answers = opening.prepared.filter(({ message }) => message.request);
  }

  /** Resolves to null where no reply was prepared. */
  async ask(message) {
    if (message.sheet) return this.#sheet(message);
    if (!message.request) return this.#graph(message);
    const reply = this.#answer(message.scene, message.request);
    const page = reply?.page;
    // What the learner folded or opened stays so, if the other run was saved that way too.
    const alike = page?.graph && !page.aside && message.diagram === 0 && this.#graph({ ...message, scene: page.id, aside: null });
    return alike ? { page: { ...page, graph: alike.graph } } : reply;
  }

  /** Leave only those runs looking clickable that the file holds. */
  markRuns(card, page) {
    for (const pick of card.querySelectorAll(".fl-history [data-request]")) {
      if (this.#answer(page.id, JSON.parse(pick.dataset.request))) continue;
      for (const name of ["data-request", "role", "tabindex"]) pick.removeAttribute(name);
    }
    for (const curve of card.querySelectorAll(".fl-history .fl-curve:has(.fl-point:not([data-request]))")) {
      curve.querySelector(".fl-caption").append(make("span", { className: "fl-note" }, page.words.ringed_runs));
      for (const point of curve.querySelectorAll(".fl-point[data-request]")) {
        point.prepend(point.querySelector(".fl-ring").cloneNode());
        point.tabIndex = 0;
        point.parentNode.append(point); // Over its neighbours, so that the whole ring takes a click.
      }
    }
  }

  async #sheet({ scene, sheet: { workbook, address, choice, slices, moved } }) {
    const [{ sheets, words }] = this.#pages;
    this.#sheets ??= unpacked(sheets);
    const [saved, key] = [await this.#sheets, scene + JSON.stringify([workbook, address])];
    const sheet = !slices && !moved && (saved[key + choice.example] ?? saved[key]);
    return sheet ? { sheet } : { error: words.sheet_not_saved };
  }

  /** Another run is the same from wherever it is asked for. An aside belongs to one scene. */
  #answer(scene, request) {
    const fits = ({ message, reply }) =>
      (reply.page || message.scene === scene) &&
      message.request.action === request.action &&
      JSON.stringify(message.request.arguments) === JSON.stringify(request.arguments);
    return this.#answers.find(fits)?.reply ?? null;
  }

  /** The prepared folding nearest to the one wanted, among those that at least make the change asked for. */
  #graph({ scene, diagram, aside, folded, toggled = null }) {
    const { parents } = this.#pages.find((page) => page.id === scene).diagrams[diagram];
    const wanted = outermost(folded.filter((group) => group in parents), parents);
    const distance = (each) => {
      const found = outermost(each.folded, parents);
      if (toggled && outermost([...each.folded, toggled], parents).includes(toggled) === false) return Infinity;
      if (toggled && found.includes(toggled) !== wanted.includes(toggled)) return Infinity;
      const differences = [...found, ...wanted].filter((group) => found.includes(group) !== wanted.includes(group));
      return toggled || !differences.length ? differences.length : Infinity;
    };
    const candidates = this.#graphs
      .filter((each) => each.scene === scene && each.graph.diagram === diagram && each.graph.aside === aside)
      .map((each) => each.graph)
      .filter((each) => distance(each) < Infinity)
      .sort((a, b) => distance(a) - distance(b));
    return candidates.length ? { graph: candidates[0] } : null;
  }
}
