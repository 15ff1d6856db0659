// Paints the timeline's lanes: their labels, their lives, and the forks between them.

import { Activity } from './activity.js';
import { fitText } from './common/names.js';
import { clamp, formatShare } from './common/numbers.js';
import { theme } from './common/theme.js';
/** @import { TimeAxis } from './axis.js' */
/** @import { Context } from './common/surface.js' */
/** @import { Lane } from './lanes.js' */
/** @import { Model } from './model.js' */
/** @import { Process } from './tasks.js' */

export const LANE = 18;
/** The width of the mark that opens a process's threads. */
export const OPENER_WIDTH = 20;

const SHARE_WIDTH = 54;
const ID_WIDTH = 50;
const DEEPEST_INDENT = 6;

export class LanePen {
  /** @param {Context} context @param {Model} model @param {TimeAxis} axis */
  constructor(context, model, axis) {
    this.context = context;
    this.model = model;
    this.axis = axis;
    context.font = `11px ${theme.value('mono')}`;
    this.step = context.measureText('m').width;
  }

  /** @param {string} colour of the theme */
  #use(colour) {
    this.context.fillStyle = theme.value(colour);
  }

  /**
   * @param {Lane} lane
   * @param {number} y
   * @param {{ whole: number, chosen: boolean, opened: boolean, cursor: boolean }} marks
   */
  label({ process, thread, task, threads, weight }, y, { whole, chosen, opened, cursor }) {
    const { context, axis } = this;
    const isFlat = this.model.state.busiest || axis.isNarrow;
    const depth = isFlat ? 0 : Math.min(process.depth, DEEPEST_INDENT);
    const x = OPENER_WIDTH + 7 * depth + (thread ? 10 : 0);
    const middle = y + LANE / 2;
    const shareEnd = axis.left - 8;
    const nameEnd = shareEnd - SHARE_WIDTH - (axis.isNarrow ? -6 : ID_WIDTH);
    this.#use('chosen');
    if (chosen) context.fillRect(0, y, axis.box.clientWidth, LANE);
    this.#use('accent');
    if (cursor) context.fillRect(1, y + 1, 4, LANE - 2);
    this.#use(weight ? 'text' : 'faint');
    context.fillText(fitText(task.name, (nameEnd - x) / this.step), x, middle);
    context.textAlign = 'right';
    if (weight) context.fillText(formatShare(weight, whole), shareEnd, middle);
    this.#use('faint');
    if (!axis.isNarrow)
      context.fillText(String(thread?.tid ?? process.pid), shareEnd - SHARE_WIDTH, middle);
    context.textAlign = 'left';
    if (thread) context.fillRect(x - 8, y, 1, LANE);
    else if (threads.length > 1) context.fillText(opened ? '▼' : '▶', 8, middle);
  }

  /**
   * A line from a parent's lane down to its child's, at the instant of the fork.
   * @param {Lane[]} lanes @param {number} first in view @param {number} end of those in view
   */
  forks(lanes, first, end) {
    /** @type {Map<Process | undefined, number>} */
    const rowOf = new Map();
    this.#use('line');
    lanes.forEach(({ process, thread }, row) => {
      if (thread) return;
      rowOf.set(process, row);
      const above = rowOf.get(process.parent) ?? end;
      if (!process.forked || row < first || above >= end) return;
      const from = Math.max(above, first - 1);
      const x = Math.round(this.axis.xOfTime(process.start));
      this.context.fillRect(x, (from + 0.5) * LANE, 1, (Math.min(row, end) - from) * LANE);
    });
  }

  /** @param {Lane} lane @param {number} y @param {number} highestBar of all lanes together */
  life({ process, thread, task, threads }, y, highestBar) {
    const { context, axis } = this;
    const [from, to] = [task.start, task.end].map(ns =>
      Math.round(clamp(axis.xOfTime(ns), 0, axis.box.clientWidth)),
    );
    const activity = new Activity(this.model, axis, threads);
    this.#use('life');
    context.fillRect(from, y + 3, Math.max(to - from, 1), LANE - 6);
    // One busy thread fills a lane, unless the process has several or nothing was that busy.
    const { peak } = activity;
    const one = Math.min(activity.oneThread || Infinity, highestBar);
    const full = peak < 2.1 * one ? one : peak;
    activity.paint(context, { bottom: y + LANE - 3, height: LANE - 6, full });
    if (thread) return;
    this.#use('faint');
    if (process.forked) {
      context.fillRect(from, y, 1, LANE / 2);
      context.fillRect(from, y + LANE / 2 - 1, 4, 1);
    }
    if (process.exited) context.fillRect(to, y + 3, 2, LANE - 6);
    this.#changes(process, y + LANE / 2);
    this.#names(process, y + LANE / 2);
  }

  /** @param {Process} process @param {number} middle */
  #changes(process, middle) {
    const { context } = this;
    context.strokeStyle = theme.value('text');
    for (const { time, exec, tid } of process.changes) {
      const x = this.axis.xOfTime(time);
      context.beginPath();
      if (exec) {
        context.moveTo(x - 4, middle);
        context.lineTo(x, middle - 5);
        context.lineTo(x + 4, middle);
        context.lineTo(x, middle + 5);
      } else {
        context.arc(x, middle, tid === process.pid ? 3.5 : 2, 0, 2 * Math.PI);
      }
      this.#use(exec ? 'text' : 'page');
      context.fill();
      if (!exec) context.stroke();
    }
  }

  /**
   * Each name that the process had is written where it fits before the next.
   * @param {Process} process @param {number} middle
   */
  #names(process, middle) {
    const { axis } = this;
    const start = Math.max(axis.xOfTime(process.start), axis.left);
    const names = process.changes
      .filter(({ exec, tid }) => exec || tid === process.pid)
      .map(({ name, time }) => ({ name, x: axis.xOfTime(time) }));
    // A child that soon ran a program, and nothing else, is named well enough on the left.
    if (!names.length || (names.length === 1 && names[0].x < start + 30)) return;
    this.#use('text');
    [{ name: process.firstName, x: start }, ...names].forEach(({ name, x }, i) => {
      const room = (names[i]?.x ?? axis.right) - x - 12;
      this.context.fillText(fitText(name, room / this.step), x + 7, middle);
    });
  }
}
