// The flame graph's trees, built a level at a time. A frame stands for its `members`: nodes of the
// call tree that differ only in their source lines, or that an inverted or merged view joins.

class FrameTree {
  // With `merged`, a function, the root is every outermost call of it.
  constructor(selection, inverted, merged) {
    const { profile } = selection;
    Object.assign(this, { selection, profile, inverted });
    const members = merged ? selection.outermost(id => id === merged.id) : [0];
    this.root = {
      key: -1,
      name: merged?.name ?? 'all',
      owner: merged,
      look: merged?.look ?? LOOK.thread,
      value: selection.totalOf(members),
      members,
      weights: members.map(node => selection.total[node]),
    };
  }

  children(frame) {
    const { parent, end } = this.profile;
    const { self, total } = this.selection;
    const groups = new Map();
    if (!this.inverted) {
      for (const member of frame.members) {
        for (let node = member + 1; node < end[member]; node = end[node]) {
          this.join(groups, node, total[node]);
        }
      }
    } else if (frame.owner) {
      frame.members.forEach((member, i) => this.join(groups, parent[member], frame.weights[i]));
    } else {
      self.forEach((weight, node) => this.join(groups, node, weight));
    }
    return [...groups.values()].sort((a, b) => b.value - a.value || a.key - b.key);
  }

  join(groups, node, weight) {
    if (!node || !weight) return;
    const { tag, tagFunction, tagLook, functions } = this.profile;
    const id = tagFunction[tag[node]];
    const look = tagLook[tag[node]];
    const key = id * 32 + look;
    let group = groups.get(key);
    if (!group) {
      const owner = functions[id];
      groups.set(
        key,
        (group = { key, name: owner.name, owner, look, value: 0, members: [], weights: [] }),
      );
    }
    group.value += weight;
    group.members.push(node);
    if (this.inverted) group.weights.push(weight);
  }

  selfOf(frame) {
    return frame.members.reduce((sum, node) => sum + this.selection.self[node], 0);
  }
}
