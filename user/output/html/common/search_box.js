// The search field, and the buttons that walk a flame graph's cursor through the matches.

import { buttonById, byId, inputById, onKeys } from './dom.js';
import { formatCount, itemAfter } from './numbers.js';
/** @import { Flame } from './flame.js' */
/** @import { FlameNode } from './flame_node.js' */

/** @template {FlameNode} Node */
export class SearchBox {
  /** Found only once the user walks them. @type {Node[] | undefined} */
  #matches;
  #summary = '';
  field = inputById('search');

  /**
   * @param {Flame<Node>} flame
   * @param {object} view
   * @param {(query: string) => void} view.search
   * @param {() => Node[]} view.findMatches
   * @param {() => void} view.goToTable
   */
  constructor(flame, { search, findMatches, goToTable }) {
    this.flame = flame;
    this.findMatches = findMatches;
    this.field.oninput = () => search(this.field.value);
    byId('next-match').onclick = () => this.walk(1);
    byId('previous-match').onclick = () => this.walk(-1);
    onKeys(this.field, {
      Enter: event => this.walk(event.shiftKey ? -1 : 1),
      ArrowDown: goToTable,
      Escape: () => {
        search('');
        flame.surface.box.focus();
      },
    });
    onKeys(document.documentElement, { ']': () => this.walk(1), '[': () => this.walk(-1) });
  }

  /**
   * Call this whenever the query, the graph or the zoom changes.
   * @param {string} query
   * @param {string} summary of what matches; "" without a search
   * @param {boolean} hasMatches
   */
  show(query, summary, hasMatches) {
    this.#matches = hasMatches ? undefined : [];
    byId('matched').textContent = this.#summary = summary;
    if (this.field.value !== query) this.field.value = query;
    for (const button of ['previous-match', 'next-match'].map(buttonById))
      Object.assign(button, { hidden: !summary, disabled: !hasMatches });
  }

  /** @param {1 | -1} step */
  walk(step) {
    const matches = (this.#matches ??= this.findMatches());
    if (!matches.length) return;
    const next = itemAfter(matches, this.flame.cursor, step);
    const place = `${formatCount(matches.indexOf(next) + 1)} of ${formatCount(matches.length)}`;
    this.flame.moveTo(next);
    byId('matched').textContent = `${this.#summary}, ${place}`;
  }
}

export const BAD_PATTERN = 'Not a valid regular expression';
