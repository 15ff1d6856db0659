// Where a search's functions are in the call tree.

/** @import { Matcher } from './common/matcher.js' */
/** @import { Profile, Routine } from './profile.js' */
/** @import { SampleSet } from './sample_set.js' */

export class Matches {
  #byFunction;

  /** @param {Profile} profile @param {Matcher} matcher */
  constructor(profile, { test, isBadPattern }) {
    const { parent, tag, tags } = profile;
    const byFunction = (this.#byFunction = profile.functions.map(({ name }) => test(name)));
    const byTag = Uint8Array.from(tags.function, id => Number(byFunction[id]));
    const onStack = new Uint8Array(parent.length);
    const inSubtree = new Uint8Array(parent.length);
    for (let node = 1; node < parent.length; node++)
      onStack[node] = (inSubtree[node] = byTag[tag[node]]) | onStack[parent[node]];
    for (let node = parent.length - 1; node; node--) inSubtree[parent[node]] |= inSubtree[node];
    this.isBadPattern = isBadPattern;
    /** By node: whether it or one of its callers matches. */
    this.onStack = onStack;
    /** By node: whether it or one of its descendants matches. */
    this.inSubtree = inSubtree;
  }

  /** Of the samples that have a match on their stack. @param {SampleSet} samples */
  weightIn({ self }) {
    const { onStack } = this;
    let weight = 0;
    for (let node = 1; node < self.length; node++) if (onStack[node]) weight += self[node];
    return weight;
  }

  /** @param {Routine | null} routine */
  has(routine) {
    return routine !== null && this.#byFunction[routine.id];
  }
}
