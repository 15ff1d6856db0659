// The timeline's horizontal axis, and choosing a range on it. Positions are in ticks.

import { clamp } from './common/numbers.js';
import { theme } from './common/theme.js';
/** @import { Context, Point, Surface } from './common/surface.js' */
/** @import { Profile, Ticks } from './profile.js' */

const DRAG_THRESHOLD = 4;
const NARROW_TIMELINE = 640;
const LEAST_MARK_DISTANCE = 70;

/**
 * Marks round times between two edges.
 * @param {Context} context
 * @param {number[]} ns at the edges
 * @param {number[]} edges
 * @param {number} height
 */
export function paintRuler(context, ns, [left, right], height) {
  const [from, to] = ns.map(time => time / 1e9);
  const scale = (right - left) / (to - from);
  const least = LEAST_MARK_DISTANCE / scale;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find(n => n * power >= least) ?? 10);
  context.font = '11px system-ui, sans-serif';
  for (let i = Math.ceil(from / step); i * step < to; i++) {
    const x = Math.round(left + (i * step - from) * scale);
    const text = `${Number((i * step).toPrecision(12))} s`;
    context.fillStyle = theme.value('line');
    context.fillRect(x, 0, 1, height);
    context.fillStyle = theme.value('faint');
    if (x + context.measureText(text).width < right) context.fillText(text, x + 4, 9);
  }
}

export class TimeAxis {
  /** @param {Profile} profile @param {HTMLElement} box as wide as the labels and the axis */
  constructor(profile, box) {
    this.profile = profile;
    this.box = box;
    /** @type {Ticks} */
    this.view = [0, profile.ticks];
  }

  get isNarrow() {
    return this.box.clientWidth < NARROW_TIMELINE;
  }
  /** The labels lie before it. */
  get left() {
    return this.isNarrow ? 170 : 270;
  }
  get right() {
    return this.box.clientWidth - 6;
  }
  get scale() {
    return (this.right - this.left) / (this.view[1] - this.view[0]);
  }

  /** @param {number} tick */
  x(tick) {
    return this.left + (tick - this.view[0]) * this.scale;
  }

  /** @param {number} ns */
  xOfTime(ns) {
    return this.x(ns / this.profile.tick);
  }

  /** @param {number} x */
  tickAt(x) {
    return clamp(Math.round(this.view[0] + (x - this.left) / this.scale), ...this.view);
  }

  /** A bar is a whole number of sampling periods, or steady work would look striped. */
  get ticksPerBar() {
    const period = Math.max(1, Math.round(this.profile.period));
    return period * Math.ceil(3 / this.scale / period);
  }

  /**
   * Runs `paint` on the part of the surface beside the labels, and fades what is outside the range.
   * @param {Context} context @param {Surface} surface @param {Ticks | null} range
   * @param {() => void} paint
   */
  paintWithin(context, { top, width, height }, range, paint) {
    const { left, right } = this;
    context.save();
    context.beginPath();
    context.rect(left - 4, top, width, height);
    context.clip();
    paint();
    if (range) {
      const [from, to] = range.map(tick => clamp(this.x(tick), left, right));
      context.globalAlpha = 0.55;
      context.fillStyle = theme.value('page');
      context.fillRect(left, top, from - left, height);
      context.fillRect(to, top, width - to, height);
      context.globalAlpha = 1;
      context.fillStyle = theme.value('accent');
      for (const x of [from, to]) context.fillRect(Math.round(x), top, 1, height);
    }
    context.restore();
  }

  /**
   * @param {Surface} surface
   * @param {object} listener
   * @param {(range: Ticks | null) => void} listener.preview during a drag
   * @param {(range: Ticks | null) => void} listener.choose after it
   * @param {(point: Point, isRepeat: boolean) => void} listener.click without a drag
   */
  listen(surface, { preview, choose, click }) {
    const { canvas } = surface;
    /** @type {Point | null} */
    let start = null;
    /** @type {Ticks | null} */
    let range = null;
    canvas.addEventListener('pointerdown', event => {
      if (event.button) return;
      start = surface.pointOf(event);
      range = null;
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener('pointermove', event => {
      const { x } = surface.pointOf(event);
      if (!start || (!range && Math.abs(x - start.x) < DRAG_THRESHOLD)) return;
      range = [this.tickAt(Math.min(x, start.x)), this.tickAt(Math.max(x, start.x))];
      preview(range);
    });
    canvas.addEventListener('pointerup', () => {
      if (start && range) choose(this.profile.rangeOf(...range));
      start = null;
    });
    canvas.addEventListener('click', event => {
      if (!range) click(surface.pointOf(event), event.detail > 1);
    });
    canvas.addEventListener('pointercancel', () => {
      start = null;
      preview(null);
    });
  }

  /**
   * The range after an arrow key: moved by its own length, or resized at its end.
   * @param {Ticks | null} range @param {number} direction @param {boolean} resize
   * @returns {Ticks}
   */
  nudge(range, direction, resize) {
    const { ticks } = this.profile;
    if (!range) {
      const [from, to] = this.view;
      const tenth = Math.ceil((to - from) / 10);
      return direction > 0 ? [from, from + tenth] : [to - tenth, to];
    }
    const length = range[1] - range[0];
    if (resize)
      return [range[0], clamp(range[1] + direction * Math.ceil(length / 4), range[0] + 1, ticks)];
    const from = clamp(range[0] + direction * length, 0, ticks - length);
    return [from, from + length];
  }
}
