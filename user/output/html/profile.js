// The data that html.c wrote, and the sums over it.
//
// A tag is how a frame is shown: a function, a look and a source line. The nodes of the call tree
// are numbered depth first, so the descendants of node n are those from n + 1 up to end[n]. A cell
// is the weight of one node in one process, event and tick of time. A wait's cell covers the ticks
// from `first` to `tick`.

class Profile {
  constructor({ json, nextNumber }) {
    Object.assign(this, json);
    this.readTags(json.strings.map(visible), nextNumber);
    this.readNodes(nextNumber);
    this.readCells(nextNumber);
    this.everyCall = { parent: this.parent, tag: this.tag, node: this.cells.node };
    this.hasInlined = this.tagLook.some(look => look & LOOK.inlined);
    this.ticks = Math.floor(this.duration / this.tick) + 1;
    this.files = new Map(json.source.map(file => [visible(file.path), file]));
  }

  readTags(strings, next) {
    const count = next();
    const lineIds = new Map();
    this.functions = [];
    this.lines = [];
    this.tagFunction = new Int32Array(count);
    this.tagLine = new Int32Array(count).fill(-1);
    this.tagLook = new Uint8Array(count);
    for (let tag = 0; tag < count; tag++) {
      const id = next(),
        name = strings[next()],
        object = strings[next()];
      const file = next(),
        number = next(),
        look = next();
      const owner = (this.functions[id] ??= { id, name, object, look });
      // It looks inlined only if it always is.
      owner.look &= look | ~LOOK.inlined;
      this.tagFunction[tag] = id;
      this.tagLook[tag] = look;
      if (!number) continue;
      const key = `${id} ${file} ${number}`;
      if (!lineIds.has(key)) {
        lineIds.set(key, this.lines.length);
        this.lines.push({ owner, path: strings[file], number });
      }
      this.tagLine[tag] = lineIds.get(key);
    }
  }

  readNodes(next) {
    const count = next();
    const parent = (this.parent = new Int32Array(count));
    const tag = (this.tag = new Int32Array(count));
    for (let node = 1; node < count; node++) {
      let above = node - 1;
      for (let levels = next(); levels; levels--) above = parent[above];
      parent[node] = above;
      tag[node] = next();
    }
  }

  // Sets the tree that all views use. Without inlined calls, their weight goes to their holders.
  countInlined(counted) {
    const all = this.everyCall;
    const kept = new Int32Array(all.parent.length);
    const parent = new Int32Array(kept.length);
    const tag = new Int32Array(kept.length);
    let count = 1;
    for (let node = 1; node < kept.length; node++) {
      kept[node] = kept[all.parent[node]];
      if (!counted && this.tagLook[all.tag[node]] & LOOK.inlined) continue;
      parent[count] = kept[node];
      tag[count] = all.tag[node];
      kept[node] = count++;
    }
    const end = new Int32Array(count).map((_, node) => node + 1);
    for (let node = count - 1; node; node--) {
      end[parent[node]] = Math.max(end[parent[node]], end[node]);
    }
    Object.assign(this, { parent: parent.subarray(0, count), tag: tag.subarray(0, count), end });
    this.cells.node = all.node.map(node => kept[node]);
  }

  readCells(next) {
    const count = next();
    const cells = (this.cells = {
      count,
      first: new Float64Array(count),
      tick: new Float64Array(count),
      process: new Int32Array(count),
      node: new Int32Array(count),
      event: new Uint8Array(count),
      weight: new Float64Array(count),
    });
    for (const event of this.events) event.total = 0;
    for (let cell = 0, tick = 0; cell < count; cell++) {
      const step = next();
      cells.tick[cell] = tick += step % 2 ? -(step - 1) / 2 : step / 2;
      const span = next();
      cells.process[cell] = next();
      // A short wait that stands for many may weigh more than its process has lived.
      const born = Math.floor(this.processes[cells.process[cell]].start / this.tick);
      cells.first[cell] = clamp(born, tick - span, tick);
      cells.node[cell] = next();
      cells.event[cell] = next();
      this.events[cells.event[cell]].total += cells.weight[cell] = next();
    }
  }

  // The part of a cell's weight that lies in these ticks, the end left out.
  weightIn(cell, from, to) {
    const { first, tick, weight } = this.cells;
    const inside = Math.min(to, tick[cell] + 1) - Math.max(from, first[cell]);
    return inside > 0 ? Math.round(weight[cell] * (inside / (tick[cell] + 1 - first[cell]))) : 0;
  }

  formatWeight(event, weight) {
    const { spans, unit = 'sample' } = this.events[event] ?? {};
    return spans ? formatTime(weight) : plural(weight, unit);
  }
}

// The samples of one event that lie in `range` (ticks, the end left out) and belong to `processes`
// (a flag for each). Either may be null for all.
class SampleSet {
  constructor(profile, event, range, processes) {
    const { cells, parent } = profile;
    const [from, to] = range ?? [0, Infinity];
    const self = (this.self = new Float64Array(parent.length));
    this.profile = profile;
    this.byProcess = new Float64Array(profile.processes.length);
    for (let cell = 0; cell < cells.count; cell++) {
      if (cells.event[cell] !== event) continue;
      const weight = profile.weightIn(cell, from, to);
      this.byProcess[cells.process[cell]] += weight;
      if (!processes || processes[cells.process[cell]]) self[cells.node[cell]] += weight;
    }
    const total = (this.total = self.slice());
    for (let node = parent.length - 1; node; node--) total[parent[node]] += total[node];
    this.weight = total[0];
  }

  // Self and total for each of `items`; `itemOfTag` gives an index, or -1. Recursion counts once.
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
    const rows = [];
    items.forEach((item, i) => total[i] && rows.push({ item, self: self[i], total: total[i] }));
    return rows;
  }

  // The nodes whose function passes `test` and that have no such node above them.
  outermost(test) {
    const { tag, end, tagFunction } = this.profile;
    const found = [];
    for (let node = 1; node < tag.length;) {
      const passes = this.total[node] && test(tagFunction[tag[node]]);
      if (passes) found.push(node);
      node = passes || !this.total[node] ? end[node] : node + 1;
    }
    return found;
  }

  totalOf(nodes) {
    return nodes.reduce((sum, node) => sum + this.total[node], 0);
  }
}
