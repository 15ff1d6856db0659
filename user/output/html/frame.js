// What the frames of the flame graph and of the stack chart have in common.

import { FlameNode } from './common/flame_node.js';
/** @import { Matches } from './matches.js' */
/** @import { Routine } from './profile.js' */

export class Frame extends FlameNode {
  /** Of its samples. */
  weight = 0;
  /** The nodes of the call tree that it stands for. @type {number[]} */
  members = [];

  /** @param {Routine | null} owner @param {number} look @param {string} name without an owner */
  constructor(owner, look, name = '') {
    super(owner?.name ?? name, 0);
    this.owner = owner;
    this.look = look;
  }

  identity() {
    return `${this.name}\0${this.owner?.object}\0${this.look}`;
  }

  /** False only if none of its descendants matches. @param {Matches} matches */
  mayLeadTo(matches) {
    return this.members.some(node => matches.inSubtree[node]);
  }
}
