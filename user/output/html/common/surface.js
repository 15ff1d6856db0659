// A canvas that covers only the visible part of its tall content.

import { element } from './dom.js';
import { tooltip } from './tooltip.js';

/** @typedef {CanvasRenderingContext2D} Context */
/** @typedef {{ x: number, y: number }} Point in the content's coordinates */

/** @param {HTMLCanvasElement} canvas */
export const contextOf = canvas => /** @type {Context} */ (canvas.getContext('2d'));

export class Surface {
  /**
   * @param {HTMLElement} box
   * @param {(context: Context) => void} paint draws in the content's coordinates
   */
  constructor(box, paint) {
    this.box = box;
    this.paint = paint;
    this.canvas = element('canvas');
    this.content = element('div', {}, this.canvas);
    box.classList.add('surface');
    box.append(this.content);
    box.addEventListener('mouseleave', () => tooltip.hide());
    for (const type of ['scroll', 'focus', 'blur']) box.addEventListener(type, () => this.draw());
    addEventListener('theme', () => this.draw());
    new ResizeObserver(() => this.draw()).observe(box);
  }

  get width() {
    return this.box.clientWidth;
  }
  get height() {
    return this.box.clientHeight;
  }
  get top() {
    return this.box.scrollTop;
  }

  /** @param {number} pixels */
  setContentHeight(pixels) {
    this.content.style.height = `${pixels}px`;
  }

  draw() {
    const { canvas, width, height } = this;
    if (!width || !height) return;
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    canvas.style.width = `${width}px`;
    canvas.style.height = `${height}px`;
    const context = contextOf(canvas);
    context.scale(devicePixelRatio, devicePixelRatio);
    context.translate(0, -this.top);
    context.textBaseline = 'middle';
    this.paint(context);
  }

  /** @param {MouseEvent} event @returns {Point} */
  pointOf(event) {
    const { left, top } = this.canvas.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top + this.top };
  }

  /** @param {number} top @param {number} bottom */
  reveal(top, bottom) {
    this.box.scrollTop = Math.min(top, Math.max(this.top, bottom - this.height));
  }
}
