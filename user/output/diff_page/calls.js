// The frames of the differential flame graph.

import { FlameNode } from '../html/common/flame_node.js';
import { visible } from '../html/common/names.js';
import { VERDICTS } from './changes.js';
/** @import { TreeJson } from './schema.js' */

/** @typedef {'before' | 'after'} Side whose amounts give the widths */

const CALL_FIELDS = 5;

export class CallTree {
  /** @param {TreeJson} json */
  constructor({ routines, calls }) {
    const count = calls.length / CALL_FIELDS;
    this.routines = routines;
    this.calls = calls;
    this.callee = new Uint32Array(count);
    this.sibling = new Uint32Array(count);
    for (let id = 1; id < count; id++) {
      const caller = calls[id * CALL_FIELDS];
      this.sibling[id] = this.callee[caller];
      this.callee[caller] = id;
    }
  }
}

export class Call extends FlameNode {
  /** @param {CallTree} tree @param {number} id 0 for the root @param {Side} side */
  constructor(tree, id, side) {
    const at = id * CALL_FIELDS;
    const [, routine, before, after, verdict] = tree.calls.slice(at, at + CALL_FIELDS);
    const [name, object] = tree.routines[routine].map(visible);
    super(id ? name || object : 'all', side === 'before' ? before : after);
    this.tree = tree;
    this.id = id;
    this.side = side;
    this.object = object;
    this.before = before;
    this.after = after;
    this.verdict = VERDICTS[verdict];
  }

  identity() {
    return `${this.name}\0${this.object}`;
  }

  makeChildren() {
    const { tree, side } = this;
    const found = [];
    for (let id = tree.callee[this.id]; id; id = tree.sibling[id])
      found.push(new Call(tree, id, side));
    return found
      .filter(child => child.value)
      .sort((a, b) => Number(a.name > b.name) - Number(a.name < b.name));
  }
}
