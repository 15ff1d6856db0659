// A long list of code, in which the stretches that are far from any sample start out folded.

import { element, onKeys } from './common/dom.js';
import { itemAfter, plural } from './common/numbers.js';

/**
 * @typedef {object} Code
 * @property {Record<string, string>} headings titles, by the class of their column
 * @property {string} noun for an entry
 * @property {number[]} heat of each entry
 * @property {(index: number) => HTMLTableRowElement[]} rowsOf the last is the entry itself
 * @property {string[]} notes shown above it
 */

const ENTRIES_AROUND = 30;
const ENTRIES_UNFOLDED = 200;

export class Listing {
  /** @type {Code | null} */
  #code = null;
  /** The rows of the entries that are unfolded. @type {HTMLTableRowElement[][]} */
  #rows = [];
  /** The entries with samples, the hottest first. @type {number[]} */
  #hottest = [];
  #cursor = -1;
  #body = element('tbody');

  /** @param {HTMLElement} box */
  constructor(box) {
    this.box = box;
    box.classList.add('grid');
    box.tabIndex = 0;
    onKeys(box, { h: () => this.nextHot(1), H: () => this.nextHot(-1) });
  }

  /** @param {string} text */
  say(text) {
    this.#code = null;
    this.#hottest = [];
    this.box.replaceChildren(element('p', { className: 'note' }, text));
  }

  /** @param {Code} code @param {number} [start] the entry to show; by default the hottest */
  show(code, start) {
    const { heat, headings, notes } = code;
    const titles = Object.entries(headings).map(([className, title]) =>
      element('th', { className }, title),
    );
    this.#code = code;
    this.#rows = [];
    this.#hottest = [...heat.keys()].filter(i => heat[i]).sort((a, b) => heat[b] - heat[a]);
    // The notes are in the head, which stays in view.
    const head = element('thead', {}, element('tr', {}, ...titles));
    for (const note of notes)
      head.append(element('tr', {}, element('td', { colSpan: titles.length }, note)));
    this.box.replaceChildren(element('table', {}, head, this.#body));
    if (heat.length <= ENTRIES_UNFOLDED) this.#unfold(0, heat.length);
    for (const index of this.#hottest) this.#unfold(index - ENTRIES_AROUND, index + ENTRIES_AROUND);
    this.#draw();
    this.goTo(start ?? this.#hottest[0] ?? 0);
  }

  /** Walks the entries from the hottest down. @param {number} step */
  nextHot(step) {
    const hottest = this.#hottest;
    if (hottest.length) this.goTo(itemAfter(hottest, this.#cursor, step));
  }

  /** Marks an entry, and scrolls to it unless it is in view. @param {number} index */
  goTo(index) {
    if (!this.#rows[index]) {
      this.#unfold(index - ENTRIES_AROUND, index + ENTRIES_AROUND);
      this.#draw();
    }
    const { box } = this;
    const row = this.#rows[index]?.at(-1);
    this.#rows[this.#cursor]?.at(-1)?.removeAttribute('aria-selected');
    this.#cursor = index;
    if (!row) return;
    row.ariaSelected = 'true';
    const y = row.getBoundingClientRect().top - box.getBoundingClientRect().top;
    if (y < this.#body.offsetTop || y > box.clientHeight - 2 * row.offsetHeight)
      box.scrollTop += y - box.clientHeight / 2;
  }

  /** @param {number} from @param {number} to */
  #unfold(from, to) {
    const code = this.#code;
    for (let i = Math.max(from, 0); code && i < Math.min(to, code.heat.length); i++)
      this.#rows[i] ??= code.rowsOf(i);
  }

  #draw() {
    const count = this.#code?.heat.length ?? 0;
    const lines = document.createDocumentFragment();
    let next = 0;
    this.#rows.forEach((rows, index) => {
      if (next < index) lines.append(this.#foldRow(next, index));
      lines.append(...rows);
      next = index + 1;
    });
    if (next < count) lines.append(this.#foldRow(next, count));
    this.#body.replaceChildren(lines);
  }

  /** It opens at each end that touches unfolded entries. @param {number} from @param {number} to */
  #foldRow(from, to) {
    const { noun = '', heat = [], headings = {} } = this.#code ?? {};
    const onclick = () => {
      const { scrollTop } = this.box;
      if (from) this.#unfold(from, Math.min(to, from + ENTRIES_UNFOLDED));
      if (to < heat.length) this.#unfold(Math.max(from, to - ENTRIES_UNFOLDED), to);
      this.#draw();
      this.box.scrollTop = scrollTop;
      this.box.focus({ preventScroll: true });
    };
    const button = element('button', { onclick }, `⋯ ${plural(to - from, noun)} without samples`);
    const colSpan = Object.keys(headings).length;
    return element('tr', { className: 'folded-code' }, element('td', { colSpan }, button));
  }
}
