// Some of the profile's samples, as weights on the nodes of its call tree, and the sums over them.

/** @import { Profile, Routine, Ticks } from './profile.js' */

/**
 * @template Item
 * @typedef {{ item: Item, self: number, total: number }} Sum
 */

export class SampleSet {
  /** @param {Profile} profile @param {(self: Float64Array) => void} fill adds to each node's own */
  constructor(profile, fill) {
    const { parent } = profile;
    this.profile = profile;
    this.self = new Float64Array(parent.length);
    fill(this.self);
    const total = (this.total = this.self.slice());
    for (let node = parent.length - 1; node; node--) total[parent[node]] += total[node];
    this.weight = total[0];
  }

  /**
   * Self and total for each of `items` that has any, the largest total first. Recursion counts once.
   * @template Item
   * @param {Int32Array} itemOfTag an index, or -1
   * @param {Item[]} items
   * @returns {Sum<Item>[]}
   */
  sumBy(itemOfTag, items) {
    const { tag, end } = this.profile;
    const self = new Float64Array(items.length);
    const total = new Float64Array(items.length);
    const countedUntil = new Int32Array(items.length);
    for (let node = 1; node < tag.length; node = this.total[node] ? node + 1 : end[node]) {
      const index = itemOfTag[tag[node]];
      if (index < 0) continue;
      self[index] += this.self[node];
      if (node < countedUntil[index]) continue;
      total[index] += this.total[node];
      countedUntil[index] = end[node];
    }
    return items
      .flatMap((item, i) => (total[i] ? { item, self: self[i], total: total[i] } : []))
      .sort((a, b) => b.total - a.total);
  }

  /**
   * The nodes whose function passes `test` and that have no such node above them.
   * @param {(routine: Routine) => boolean} test
   */
  outermost(test) {
    const { profile } = this;
    const found = [];
    for (let node = 1; node < profile.tag.length;) {
      const passes = this.total[node] && test(profile.functionAt(node));
      if (passes) found.push(node);
      node = passes || !this.total[node] ? profile.end[node] : node + 1;
    }
    return found;
  }

  /** @param {number[]} nodes */
  totalOf(nodes) {
    return nodes.reduce((weight, node) => weight + this.total[node], 0);
  }

  /**
   * Those that end at these nodes.
   * @param {number[]} nodes
   * @param {boolean} orBelow
   */
  endingAt(nodes, orBelow) {
    const { end } = this.profile;
    return new SampleSet(this.profile, self => {
      for (const node of nodes)
        self.set(this.self.subarray(node, orBelow ? end[node] : node + 1), node);
    });
  }
}

/**
 * The samples of one event in a range and in some threads, and every thread's weight in that range.
 * @param {Profile} profile
 * @param {number} event
 * @param {Ticks | null} range
 * @param {Uint8Array | null} threads a flag for each
 */
export function selectSamples(profile, event, range, threads) {
  const { cells } = profile;
  const [from, to] = range ?? [0, Infinity];
  const byThread = new Float64Array(profile.threads.length);
  const samples = new SampleSet(profile, self => {
    for (let cell = 0; cell < cells.count; cell++) {
      if (cells.event[cell] !== event) continue;
      const weight = profile.weightIn(cell, from, to);
      byThread[cells.thread[cell]] += weight;
      if (!threads || threads[cells.thread[cell]]) self[cells.node[cell]] += weight;
    }
  });
  return { samples, byThread };
}
