// Where a search's functions are in the call tree.

/** @import { Matcher } from './common/matcher.js' */
/** @import { Profile, Routine } from './profile.js' */

export class Matches {
  #byFunction;

  /** @param {Profile} profile @param {Matcher} matcher */
  constructor(profile, { test, isBadPattern }) {
    const { parent } = profile;
    this.isBadPattern = isBadPattern;
    this.#byFunction = profile.functions.map(({ name }) => test(name));
    /** By node: whether it or one of its callers matches. */
    this.onStack = new Uint8Array(parent.length);
    /** By node: whether it or one of its descendants matches. */
    this.inSubtree = new Uint8Array(parent.length);
    for (let node = 1; node < parent.length; node++) {
      this.inSubtree[node] = Number(this.has(profile.functionAt(node)));
      this.onStack[node] = this.inSubtree[node] | this.onStack[parent[node]];
    }
    for (let node = parent.length - 1; node; node--)
      this.inSubtree[parent[node]] |= this.inSubtree[node];
  }

  /** @param {Routine | null} routine */
  has(routine) {
    return routine !== null && this.#byFunction[routine.id];
  }
}
