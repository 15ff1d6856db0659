// A sortable table whose rows enter the document only as they are scrolled to.

import { element, onKeys } from './dom.js';
import { shortName } from './names.js';
import { clamp } from './numbers.js';

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} key names it in an order and, as a class, in the styles
 * @property {string} title
 * @property {boolean} [numeric] on the right, and the largest first
 * @property {(row: Row) => number | string} value
 * @property {(row: Row) => HTMLTableCellElement} cell
 */

/**
 * @template Row
 * @typedef {object} TableView
 * @property {(row: Row, gesture?: string) => void} choose for a click or Enter
 * @property {(order: string) => void} sort the user asks for it; the view answers with `show`
 * @property {boolean} [eager] moving the cursor chooses too
 */

const ROWS_AT_ONCE = 100;
const MOST_ROWS_TO_REVEAL = 2000;

/** @template {{ item: unknown }} Row */
export class Table {
  /** @type {Row[]} */
  rows = [];
  /** @type {Column<Row>[]} */
  #columns = [];
  /** The item of the selected row. @type {unknown} */
  #cursor = null;
  #order = '';
  #headings = element('tr');
  #note = element('p', { className: 'note' });
  body = element('tbody');

  /** @param {HTMLElement} box @param {TableView<Row>} view */
  constructor(box, view) {
    this.box = box;
    this.view = view;
    box.append(element('table', {}, element('thead', {}, this.#headings), this.body), this.#note);
    box.classList.add('grid');
    box.tabIndex = 0;
    box.addEventListener('scroll', () => {
      if (box.scrollTop + 2 * box.clientHeight >= box.scrollHeight)
        this.extend(this.body.rows.length + ROWS_AT_ONCE);
    });
    addEventListener('theme', () => this.#redraw());
    onKeys(box, {
      ArrowUp: () => this.#move(-1),
      ArrowDown: () => this.#move(1),
      PageUp: () => this.#move(-10),
      PageDown: () => this.#move(10),
      Home: () => this.#move(-Infinity),
      Enter: () => this.selected && view.choose(this.selected),
      s: () => view.sort(this.#columns[(this.#sortedIndex + 1) % this.#columns.length].key),
    });
  }

  get #cursorIndex() {
    return this.rows.findIndex(row => row.item === this.#cursor);
  }

  /** @returns {Row | undefined} */
  get selected() {
    return this.rows[this.#cursorIndex];
  }

  get #sortedIndex() {
    const index = this.#columns.findIndex(({ key }) => key === this.#order.replace(/^-/, ''));
    return Math.max(index, 0);
  }

  /**
   * @param {Column<Row>[]} columns
   * @param {Row[]} rows equal ones keep this order
   * @param {string} order a column's key, after `-` to reverse it; "" for the first column
   * @param {string} whenEmpty says why there are no rows
   */
  show(columns, rows, order, whenEmpty) {
    this.#columns = columns;
    this.#order = order;
    const { value, numeric } = columns[this.#sortedIndex];
    const sign = Boolean(numeric) === order.startsWith('-') ? 1 : -1;
    this.rows = rows
      .map(row => ({ row, by: value(row) }))
      .sort((a, b) => (a.by < b.by ? -sign : a.by > b.by ? sign : 0))
      .map(({ row }) => row);
    this.#showHeadings(sign > 0 ? 'ascending' : 'descending');
    this.#note.textContent = whenEmpty;
    this.#note.hidden = rows.length > 0;
    this.box.scrollTop = 0;
    this.body.replaceChildren();
    this.extend(ROWS_AT_ONCE);
  }

  /** The buttons are kept, since one of them may have the focus. @param {string} direction */
  #showHeadings(direction) {
    const { cells } = this.#headings;
    while (cells.length > this.#columns.length) this.#headings.deleteCell(-1);
    this.#columns.forEach(({ key, title, numeric }, i) => {
      const heading = cells[i] ?? this.#headings.appendChild(element('th'));
      const button = heading.querySelector('button') ?? heading.appendChild(element('button'));
      const isSorted = i === this.#sortedIndex;
      heading.className = numeric ? `${key} number` : key;
      heading.ariaSort = isSorted ? direction : null;
      button.textContent = title;
      button.onclick = () =>
        this.view.sort(isSorted && !this.#order.startsWith('-') ? `-${key}` : key);
    });
  }

  #redraw() {
    const count = this.body.rows.length;
    const { scrollTop } = this.box;
    this.body.replaceChildren();
    this.extend(count);
    this.box.scrollTop = scrollTop;
  }

  /** @param {number} count of rows in the document */
  extend(count) {
    for (const row of this.rows.slice(this.body.rows.length, count)) {
      const line = element('tr', { ariaSelected: String(row.item === this.#cursor) });
      line.onclick = () => {
        this.select(row.item);
        this.view.choose(row);
      };
      for (const { key, numeric, cell } of this.#columns)
        line.appendChild(cell(row)).classList.add(key, numeric ? 'number' : 'text');
      this.body.append(line);
    }
  }

  /** Marks the item's row, and scrolls to it. @param {unknown} item */
  select(item) {
    this.#cursor = item;
    const index = this.#cursorIndex;
    if (index < this.body.rows.length + MOST_ROWS_TO_REVEAL) this.extend(index + 1);
    [...this.body.rows].forEach((line, i) => (line.ariaSelected = String(i === index)));
    const { box } = this;
    const line = this.body.rows[index];
    if (!line) return;
    const lowest = line.offsetTop + line.offsetHeight - box.clientHeight;
    const highest = line.offsetTop - this.#headings.offsetHeight;
    box.scrollTop = Math.min(highest, Math.max(box.scrollTop, lowest));
  }

  /** @param {number} step */
  #move(step) {
    const row = this.rows[clamp(this.#cursorIndex + step, 0, this.rows.length - 1)];
    if (!row) return;
    this.select(row.item);
    if (this.view.eager) this.view.choose(row, 'cursor');
  }
}

/** @param {string} className @param {string} text @param {(Node | string)[]} before */
export const textCell = (className, text, ...before) =>
  element('td', { className, title: text }, ...before, text);

/**
 * A name that wraps. A long one has its arguments only in the selected row.
 * @param {string} name
 * @param {Node[]} before
 */
export function nameCell(name, ...before) {
  const short = shortName(name);
  const forms =
    short === name
      ? [name]
      : [
          element('span', { className: 'short' }, short),
          element('span', { className: 'whole' }, name),
        ];
  const text = element('div', {}, ...before, ...forms);
  return element('td', { className: 'code wraps', title: name }, text);
}
