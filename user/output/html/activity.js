// Bars of weight along the timeline's axis. Their lower part is the kernel's, or a search's.

import { clamp } from './common/numbers.js';
import { theme } from './common/theme.js';
import { LOOK } from './looks.js';
/** @import { TimeAxis } from './axis.js' */
/** @import { Context } from './common/surface.js' */
/** @import { Model } from './model.js' */
/** @import { Thread } from './tasks.js' */

const LEAST_BAR_HEIGHT = 2;

export class Activity {
  #step;
  #first;

  /** @param {Model} model @param {TimeAxis} axis @param {Thread[]} threads */
  constructor(model, axis, threads) {
    this.model = model;
    this.axis = axis;
    this.#step = axis.ticksPerBar;
    this.#first = Math.floor(axis.view[0] / this.#step);
    this.all = new Float64Array(Math.ceil(axis.view[1] / this.#step) - this.#first);
    this.lower = new Float64Array(this.all.length);
    const { event } = model.profile.cells;
    threads.forEach(({ cells }) => {
      for (const cell of cells) if (event[cell] === model.state.event) this.#add(cell);
    });
  }

  /** @param {number} cell */
  #add(cell) {
    const [first, step] = [this.#first, this.#step];
    const { profile, matches } = this.model;
    const { cells } = profile;
    const node = cells.node[cell];
    const isLower = matches
      ? matches.onStack[node]
      : (profile.lookAt(node) & LOOK.kind) === LOOK.kernel;
    const last = Math.min(Math.floor(cells.tick[cell] / step), first + this.all.length - 1);
    for (let bar = Math.max(Math.floor(cells.first[cell] / step), first); bar <= last; bar++) {
      const weight = profile.weightIn(cell, bar * step, (bar + 1) * step);
      this.all[bar - first] += weight;
      if (isLower) this.lower[bar - first] += weight;
    }
  }

  get peak() {
    return this.all.reduce((a, b) => Math.max(a, b), 0);
  }

  /** The weight of a bar in which one thread ran, or waited, throughout; 0 if that is unknown. */
  get oneThread() {
    const { event, profile } = this.model;
    if (event.spans) return this.#step * profile.tick;
    return event.clock && profile.recording.hz ? this.#step / profile.period : 0;
  }

  /**
   * @param {Context} context
   * @param {{ bottom: number, height: number, full: number }} room `full` is a weight that fills it
   */
  paint(context, { bottom, height, full }, isFaded = false) {
    const { matches } = this.model;
    const colours = matches ? ['unmatched', 'match-strong'] : ['user', 'kernel'];
    const { left, scale, view } = this.axis;
    /** @param {number} bar */
    const edge = bar => Math.round(left + ((bar + this.#first) * this.#step - view[0]) * scale);
    [this.all, this.lower].forEach((weights, layer) => {
      context.fillStyle = theme.value(isFaded ? 'life' : colours[layer]);
      weights.forEach((weight, bar) => {
        if (!weight) return;
        const whole = clamp((height * this.all[bar]) / full, LEAST_BAR_HEIGHT, height);
        // A rare match must not vanish.
        const tall = Math.max((whole * weight) / this.all[bar], matches ? LEAST_BAR_HEIGHT : 0);
        context.fillRect(edge(bar), bottom - tall, edge(bar + 1) - edge(bar), tall);
      });
    });
  }
}
