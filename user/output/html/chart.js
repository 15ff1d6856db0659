// The stack chart: one thread's samples in time order. A frame is a run of neighbouring samples
// that share a call, and its width is the time from the first to the last.

import { sum } from './common/numbers.js';
import { Frame } from './frame.js';
import { LOOK } from './looks.js';
import { SampleSet } from './sample_set.js';
/** @import { Profile, Ticks } from './profile.js' */
/** @import { Thread } from './tasks.js' */

/**
 * @typedef {object} Slice the time that one cell stands for; slices never overlap
 * @property {number} cell
 * @property {number} start
 * @property {number} end
 * @property {number} weight
 * @property {number[]} stack its nodes, from the outermost
 */
/** @typedef {{ profile: Profile, thread: Thread | null, longestGap: number }} Chart */

// A run goes on across a pause of this part of the range. Otherwise each time that the thread was
// preempted would cut every frame, down to `main`.
const BRIDGED_SHARE = 0.01;

/** @param {Profile} profile */
function stackFinder({ parent }) {
  /** @type {Map<number, number[]>} */
  const known = new Map();
  /** @param {number} leaf */
  return leaf => {
    let stack = known.get(leaf);
    if (!stack) {
      stack = [];
      for (let node = leaf; node; node = parent[node]) stack.push(node);
      known.set(leaf, stack.reverse());
    }
    return stack;
  };
}

/**
 * A clock's sample stands for the period before it, and a wait for its own length. Cells that end
 * in the same tick, whose order is lost, share their time by weight.
 * @param {Profile} profile @param {Thread} thread @param {number} event @param {Ticks} range
 */
function sliceThread(profile, thread, event, [from, to]) {
  const { cells } = profile;
  const reach = profile.event(event).clock ? profile.period : 1;
  const stackOf = stackFinder(profile);
  /** @type {Slice[]} */
  const slices = thread.cells
    .filter(cell => cells.event[cell] === event && profile.weightIn(cell, from, to))
    .sort((a, b) => cells.tick[a] - cells.tick[b])
    .map(cell => ({
      cell,
      start: Math.min(cells.first[cell], cells.tick[cell] + 1 - reach),
      end: Math.min(cells.tick[cell] + 1, to),
      weight: profile.weightIn(cell, from, to),
      stack: stackOf(cells.node[cell]),
    }));
  for (let first = 0, next = 0, taken = from; first < slices.length; first = next) {
    const { end } = slices[first];
    while (slices[next]?.end === end) next++;
    const sharing = slices.slice(first, next);
    const earliest = sharing.reduce((least, { start }) => Math.min(least, start), end);
    let at = Math.max(taken, earliest);
    const perWeight = (end - at) / sum(sharing.map(slice => slice.weight));
    for (const slice of sharing) [slice.start, slice.end] = [at, (at += slice.weight * perWeight)];
    taken = end;
  }
  return slices;
}

export class ChartFrame extends Frame {
  /** @type {Slice[]} */
  slices = [];

  /** @param {Chart} chart @param {number} node 0 for the root */
  constructor(chart, node) {
    const { profile, thread } = chart;
    super(
      node ? profile.functionAt(node) : null,
      node ? profile.lookAt(node) : LOOK.thread,
      thread ? `${thread.name}, tid ${thread.tid}` : 'all',
    );
    this.chart = chart;
  }

  /**
   * @param {Profile} profile @param {Thread | null} thread @param {number} event
   * @param {Ticks} range
   */
  static rootOf(profile, thread, event, range) {
    const [from, to] = range;
    const longestGap = Math.max(profile.period, (to - from) * BRIDGED_SHARE);
    const root = new ChartFrame({ profile, thread, longestGap }, 0);
    root.slices = thread ? sliceThread(profile, thread, event, range) : [];
    root.members = [0];
    root.weight = sum(root.slices.map(slice => slice.weight));
    root.start = from;
    root.value = root.weight && to - from;
    return root;
  }

  isTimed() {
    return true;
  }

  identity() {
    return `${super.identity()}\0${this.slices[0]?.cell}`;
  }

  makeChildren() {
    const { profile, longestGap } = this.chart;
    /** @type {ChartFrame[]} */
    const runs = [];
    /** @type {ChartFrame | null} */
    let run = null;
    for (const slice of this.slices) {
      const node = slice.stack[this.depth];
      if (!node) {
        run = null;
        continue;
      }
      if (!run || !run.#goesOnWith(node, slice.start - longestGap, profile)) {
        runs.push((run = new ChartFrame(this.chart, node)));
        run.start = slice.start;
      }
      run.value = slice.end - run.start;
      run.weight += slice.weight;
      run.slices.push(slice);
      if (run.members.at(-1) !== node) run.members.push(node);
    }
    return runs;
  }

  /** @param {number} node @param {number} since it must have lasted @param {Profile} profile */
  #goesOnWith(node, since, profile) {
    return (
      this.start + this.value >= since &&
      this.owner === profile.functionAt(node) &&
      this.look === profile.lookAt(node)
    );
  }

  /** The weight that is in none of its callees. @returns {number} */
  get selfWeight() {
    return this.weight - sum(this.children.map(child => child.weight));
  }

  get samples() {
    const { profile } = this.chart;
    return new SampleSet(profile, self => {
      for (const { cell, weight } of this.slices) self[profile.cells.node[cell]] += weight;
    });
  }

  /** The ticks in which its samples were taken. @returns {Ticks} */
  get ticks() {
    const { first, tick } = this.chart.profile.cells;
    const last = this.slices.at(-1);
    if (!this.parent || !last) return [this.start, this.start + this.value];
    return [first[this.slices[0].cell], tick[last.cell] + 1];
  }
}
