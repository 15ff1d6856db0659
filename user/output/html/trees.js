// The flame graph's trees, built a level at a time. A frame's members are nodes of the call tree
// that differ only in their source lines, or that an inverted or merged view joins.

import { sum } from './common/numbers.js';
import { Frame } from './frame.js';
import { LOOK } from './looks.js';
/** @import { Matches } from './matches.js' */
/** @import { Routine } from './profile.js' */
/** @import { SampleSet } from './sample_set.js' */

/**
 * @typedef {object} Tree
 * @property {SampleSet} selection
 * @property {boolean} inverted
 * @property {Routine | null} merged the root is every outermost call of it
 */

export class TreeFrame extends Frame {
  /** If inverted: for each member, the node that the way up began at. @type {number[]} */
  origins = [];

  /** @param {Tree} tree @param {Routine | null} owner @param {number} look */
  constructor(tree, owner, look) {
    super(owner, look, 'all');
    this.tree = tree;
  }

  /** @param {Tree} tree */
  static rootOf(tree) {
    const { selection, merged } = tree;
    const root = new TreeFrame(tree, merged, merged?.look ?? LOOK.thread);
    root.members = root.origins = merged ? selection.outermost(it => it === merged) : [0];
    root.value = root.weight = selection.totalOf(root.members);
    return root;
  }

  makeChildren() {
    const { tree, members, origins } = this;
    const { profile, self, total } = tree.selection;
    /** @type {Map<number, TreeFrame>} */
    const groups = new Map();
    /** @param {number} node @param {number} weight @param {number} [origin] */
    const join = (node, weight, origin) => {
      if (!node || !weight) return;
      const look = profile.lookAt(node);
      const key = look * profile.functions.length + profile.tags.function[profile.tag[node]];
      let group = groups.get(key);
      if (!group) groups.set(key, (group = new TreeFrame(tree, profile.functionAt(node), look)));
      group.value = group.weight += weight;
      group.members.push(node);
      if (origin) group.origins.push(origin);
    };
    if (!tree.inverted) {
      const { end } = profile;
      for (const member of members)
        for (let node = member + 1; node < end[member]; node = end[node]) join(node, total[node]);
    } else if (this.owner) {
      const weights = tree.merged ? total : self;
      members.forEach((node, i) => join(profile.parent[node], weights[origins[i]], origins[i]));
    } else {
      for (let node = 1; node < self.length; node++) join(node, self[node], node);
    }
    return [...groups.values()].sort(
      (a, b) => b.value - a.value || (a.owner?.id ?? 0) - (b.owner?.id ?? 0),
    );
  }

  /** @param {Matches} matches */
  mayLeadTo(matches) {
    if (!this.tree.inverted) return super.mayLeadTo(matches);
    return !this.owner || this.members.some(node => matches.onStack[node]);
  }

  /** The weight that is in none of its callees; unknown if inverted. */
  get selfWeight() {
    const { inverted, selection } = this.tree;
    return inverted ? null : sum(this.members.map(node => selection.self[node]));
  }

  /** The samples that give it its width. */
  get samples() {
    const { selection, inverted, merged } = this.tree;
    if (!this.owner) return selection;
    return inverted
      ? selection.endingAt(this.origins, Boolean(merged))
      : selection.endingAt(this.members, true);
  }
}
