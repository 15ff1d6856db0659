// One box of a flame graph. Its children are made only when they are asked for, so a large tree
// costs little.

import { hashText } from './names.js';

export class FlameNode {
  /** @type {this | null} */
  parent = null;
  depth = 0;
  /** Where it begins, in the unit of `value`. */
  start = 0;
  /** @type {this[] | undefined} */
  #children;

  /** @param {string} name @param {number} value its width */
  constructor(name, value) {
    this.name = name;
    this.value = value;
  }

  /** For subclasses: its children, from left to right. @returns {FlameNode[]} */
  makeChildren() {
    return [];
  }

  /** For subclasses: what tells it from its siblings, whatever the filters. */
  identity() {
    return this.name;
  }

  /** Whether each node has a `start` of its own, and does not just follow its sibling. */
  isTimed() {
    return false;
  }

  /** @returns {this[]} */
  get children() {
    if (!this.#children) {
      let start = this.start;
      this.#children = /** @type {this[]} */ (this.makeChildren());
      for (const child of this.#children) {
        child.parent = this;
        child.depth = this.depth + 1;
        if (!this.isTimed()) child.start = start;
        start += child.value;
      }
    }
    return this.#children;
  }

  /** From the root down to itself. @returns {this[]} */
  get lineage() {
    const nodes = [this];
    for (let node = this.parent; node; node = node.parent) nodes.push(node);
    return nodes.reverse();
  }

  get key() {
    return hashText(this.identity()).toString(36);
  }

  /** The way from the root, short enough for an address. @returns {string} */
  get path() {
    return this.lineage
      .slice(1)
      .map(node => node.key)
      .join('.');
  }

  /** The node at this path, or the last on the way that exists. @param {string} path */
  follow(path) {
    let [node] = this.lineage;
    for (const key of path ? path.split('.') : []) {
      const next = node.children.find(child => child.key === key);
      if (!next) break;
      node = next;
    }
    return node;
  }

  /**
   * Itself and its descendants that pass `test`: in time order, or else the widest first.
   * @param {(node: this) => boolean} test
   * @param {(node: this) => boolean} mayLeadToOne false spares the search its descendants
   */
  findAll(test, mayLeadToOne = () => true) {
    const found = [];
    const pending = [this];
    for (let node; (node = pending.pop());) {
      if (test(node)) found.push(node);
      if (mayLeadToOne(node)) for (const child of node.children) pending.push(child);
    }
    const timed = this.isTimed();
    return found.sort(
      (a, b) => (timed ? 0 : b.value - a.value) || a.start - b.start || a.depth - b.depth,
    );
  }
}
