// Paints the boxes of a flame graph.

import { element } from './dom.js';
import { fitName } from './names.js';
import { contextOf } from './surface.js';
import { theme } from './theme.js';
/** @import { Context } from './surface.js' */

/**
 * @typedef {object} BoxStyle
 * @property {string} fill
 * @property {string} [edge]
 * @property {boolean} [dashed] the edge
 * @property {boolean} [italic]
 * @property {boolean} [hatched]
 * @property {boolean} [dim] a search leaves it out
 * @property {boolean} [matched]
 * @property {boolean} [chosen]
 */
/** @typedef {{ x: number, y: number, width: number }} Box */

export const FLAME_ROW = 18;

export class FlamePen {
  /** @param {Context} context */
  constructor(context) {
    const tile = element('canvas', { width: 6, height: 6 });
    const stripes = contextOf(tile);
    stripes.fillStyle = theme.value('hatch');
    for (let i = 0; i < 6; i++) stripes.fillRect(i, 5 - i, 1, 1);
    this.context = context;
    this.font = context.font = `11px ${theme.value('mono')}`;
    this.step = context.measureText('m').width;
    this.hatch = context.createPattern(tile, 'repeat') ?? '';
    this.text = theme.value('text');
    this.page = theme.value('page');
    this.match = theme.value('match');
  }

  /** @param {Box} box @param {string} name @param {BoxStyle} style @param {boolean} aboveZoom */
  box({ x, y, width }, name, style, aboveZoom) {
    const { context } = this;
    const inner = width > 3 ? width - 1 : width;
    context.globalAlpha = style.chosen ? 1 : style.dim ? 0.35 : aboveZoom ? 0.55 : 1;
    context.fillStyle = style.chosen ? this.text : style.matched ? this.match : style.fill;
    context.fillRect(x, y, inner, FLAME_ROW - 1);
    if (style.hatched && width > 3) {
      context.fillStyle = this.hatch;
      context.fillRect(x, y, inner, FLAME_ROW - 1);
    }
    if (style.edge) {
      context.strokeStyle = style.edge;
      context.setLineDash(style.dashed ? [3, 2] : []);
      context.strokeRect(x + 0.5, y + 0.5, Math.max(inner - 1, 0), FLAME_ROW - 2);
    }
    const text = fitName(name, (width - 7) / this.step);
    if (!text) return;
    context.globalAlpha = style.dim && !style.chosen ? 0.65 : 1;
    context.font = `${style.italic ? 'italic' : ''} ${style.chosen ? 'bold' : ''} ${this.font}`;
    context.fillStyle = style.chosen ? this.page : this.text;
    context.fillText(text, x + 4, y + FLAME_ROW / 2, width - 7);
  }

  /** It can be seen however narrow the box. @param {Box} box */
  cursor({ x, y, width }) {
    const { context } = this;
    context.globalAlpha = 1;
    context.strokeStyle = theme.value('accent');
    context.lineWidth = 2;
    context.setLineDash([]);
    if (width < 6) context.strokeRect(x + width / 2 - 3, y, 6, FLAME_ROW - 1);
    else context.strokeRect(x + 0.5, y, width - 2, FLAME_ROW - 1);
  }
}
