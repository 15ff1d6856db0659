// A flame graph on a canvas, root at the top, with a cursor that the mouse and the keys move.

import { element, onKeys } from './dom.js';
import { FLAME_ROW, FlamePen } from './flame_pen.js';
import { Surface } from './surface.js';
import { showStatus, tooltip } from './tooltip.js';
/** @import { FlameNode } from './flame_node.js' */
/** @import { BoxStyle } from './flame_pen.js' */
/** @import { Context } from './surface.js' */
/** @import { Lines } from './tooltip.js' */

/**
 * @template Node
 * @typedef {object} FlameView
 * @property {(node: Node) => BoxStyle} style
 * @property {(node: Node) => Lines} describe
 * @property {(node: Node) => void} zoom the user asks for it; the view answers with `show`
 * @property {(node: Node) => void} [onCursor] the user moved to it
 */

const NARROWEST_BOX = 0.5;

/** @template {FlameNode} Node */
export class Flame {
  /** For each depth, the nodes that are drawn. @type {Node[][]} */
  rows = [];
  #laidOutFor = 0;
  #scale = 1;

  /** @param {HTMLElement} box @param {Node} root @param {FlameView<Node>} view */
  constructor(box, root, view) {
    this.view = view;
    this.zoomed = this.cursor = root;
    this.note = box.appendChild(element('p', { className: 'note', hidden: true }));
    this.surface = new Surface(box, context => this.#paint(context));
    box.tabIndex = 0;
    box.addEventListener('mousemove', event => this.#hover(event));
    box.addEventListener('click', event => {
      const node = this.#nodeAt(event);
      // The second click of a pair would land on whatever the first one moved there.
      if (node && event.detail < 2) view.zoom(node);
    });
    onKeys(box, {
      ArrowUp: () => this.moveTo(this.cursor.parent),
      ArrowDown: () => this.moveTo(this.#widestChild()),
      ArrowLeft: () => this.moveTo(this.#neighbour(-1)),
      ArrowRight: () => this.moveTo(this.#neighbour(1)),
      Home: () => this.moveTo(this.zoomed.lineage[0]),
      Enter: () => view.zoom(this.cursor),
      Backspace: () => view.zoom(this.zoomed.parent ?? this.zoomed),
    });
  }

  /** @param {Node} zoomed @param {string} whenEmpty says why it has no width */
  show(zoomed, whenEmpty) {
    this.zoomed = this.cursor = zoomed;
    this.note.textContent = whenEmpty;
    this.note.hidden = zoomed.value > 0;
    this.#laidOutFor = -1;
    this.#showCursor(6);
  }

  /** @param {Node | null | undefined} node */
  moveTo(node) {
    if (!node) return;
    this.cursor = node;
    this.#showCursor(2);
    this.view.onCursor?.(node);
  }

  draw() {
    this.surface.draw();
  }

  /**
   * Scrolls to the widest frame that passes `test`, if one is drawn.
   * @param {(node: Node) => boolean} test
   */
  reveal(test) {
    const [found] = this.rows
      .flat()
      .filter(test)
      .sort((a, b) => b.value - a.value);
    if (found) this.surface.reveal((found.depth - 1) * FLAME_ROW, (found.depth + 4) * FLAME_ROW);
  }

  /** @param {Node} node */
  boxOf(node) {
    const y = node.depth * FLAME_ROW;
    if (node.depth <= this.zoomed.depth) return { x: 0, y, width: this.surface.width };
    const x = (node.start - this.zoomed.start) * this.#scale;
    const width = node.value * this.#scale;
    return node.isTimed() && width < 1 ? { x: Math.floor(x), y, width: 1 } : { x, y, width };
  }

  /** @param {number} rowsInView from the cursor down */
  #showCursor(rowsInView) {
    const { depth } = this.cursor;
    this.#layOut();
    this.surface.reveal(Math.max(depth - 1, 0) * FLAME_ROW, (depth + rowsInView) * FLAME_ROW);
    this.draw();
    showStatus(this.view.describe(this.cursor));
  }

  #widestChild() {
    const { depth, children } = this.cursor;
    const shown = depth < this.zoomed.depth ? this.rows[depth + 1] : children;
    return shown.reduce((best, child) => (child.value > best.value ? child : best), shown[0]);
  }

  /** @param {number} step */
  #neighbour(step) {
    const row = this.rows[this.cursor.depth] ?? [];
    const near = row.includes(this.cursor) ? row : (this.cursor.parent?.children ?? []);
    return near[near.indexOf(this.cursor) + step];
  }

  /**
   * In time order most boxes may be narrow, so each pixel shows the one that lies on its edge.
   * @param {Node} node
   */
  #isDrawn(node) {
    const x = (node.start - this.zoomed.start) * this.#scale;
    const width = node.value * this.#scale;
    return node.isTimed() ? Math.floor(x + width) > Math.floor(x) : width >= NARROWEST_BOX;
  }

  #layOut() {
    const { zoomed, surface } = this;
    if (this.#laidOutFor !== surface.width) {
      this.#laidOutFor = surface.width;
      this.#scale = surface.width / (zoomed.value || 1);
      this.rows = zoomed.lineage.slice(0, -1).map(node => [node]);
      for (let row = zoomed.value ? [zoomed] : []; row.length;) {
        this.rows.push(row);
        row = row.flatMap(node => node.children).filter(node => this.#isDrawn(node));
      }
    }
    surface.setContentHeight((Math.max(this.rows.length, this.cursor.depth + 1) + 1) * FLAME_ROW);
  }

  /** @param {MouseEvent} event */
  #nodeAt(event) {
    const point = this.surface.pointOf(event);
    return this.rows[Math.floor(point.y / FLAME_ROW)]?.find(node => {
      const { x, width } = this.boxOf(node);
      return point.x >= x && point.x < x + width;
    });
  }

  /** @param {MouseEvent} event */
  #hover(event) {
    const node = this.#nodeAt(event);
    this.surface.canvas.style.cursor = node ? 'pointer' : '';
    if (node) tooltip.show(this.view.describe(node), event);
    else tooltip.hide();
  }

  /** @param {Context} context */
  #paint(context) {
    this.#layOut();
    if (!this.rows.length) return;
    const { surface, cursor } = this;
    const pen = new FlamePen(context);
    const first = Math.floor(surface.top / FLAME_ROW);
    for (const node of this.rows.slice(first, first + surface.height / FLAME_ROW + 2).flat())
      pen.box(this.boxOf(node), node.name, this.view.style(node), node.depth < this.zoomed.depth);
    if (cursor.parent || surface.box.matches(':focus-visible')) pen.cursor(this.boxOf(cursor));
  }
}
