// The data that html.c wrote.
//
// A tag is how a frame is shown: a function, a look and a source line. The nodes of the call tree
// are numbered depth first, so the descendants of node n are those from n + 1 up to end[n]. A cell
// is the weight of one node in one thread, event and tick of time. A wait's cell covers the ticks
// from `first` to `tick`.

import { visible } from './common/names.js';
import { clamp, formatTime, plural } from './common/numbers.js';
import { LOOK, TAIL_CALL_MARK } from './looks.js';
import { shortenPaths } from './short_paths.js';
import { linkTasks } from './tasks.js';
/** @import { PageData } from './common/data.js' */
/** @import { RecordingJson } from './schema.js' */

/**
 * @typedef {object} Routine a function, or a frame that is not code, such as a thread's name
 * @property {number} id
 * @property {string} name
 * @property {string} object
 * @property {number} look
 * @property {{ name: string, object: string }} exact as recorded, and not safe to show
 */
/** @typedef {{ owner: Routine, path: string, number: number }} Line the path is as recorded */
/** @typedef {[from: number, to: number]} Ticks the end is left out */

/** @param {string[]} strings @param {() => number} next */
function readTags(strings, next) {
  const count = next();
  /** @type {Map<string, number>} */
  const lineIds = new Map();
  /** @type {Routine[]} */
  const functions = [];
  /** @type {Line[]} */
  const lines = [];
  const tags = {
    function: new Int32Array(count),
    line: new Int32Array(count).fill(-1),
    look: new Int32Array(count),
  };
  for (let tag = 0; tag < count; tag++) {
    const [id, name, object, file, number, kind] = Array.from({ length: 6 }, next);
    const look = kind | (strings[name].includes(TAIL_CALL_MARK) ? LOOK.restored : 0);
    const owner = (functions[id] ??= {
      id,
      name: visible(strings[name]),
      object: visible(strings[object]),
      look,
      exact: { name: strings[name], object: strings[object] },
    });
    // It looks inlined only if it always is.
    owner.look &= look | ~LOOK.inlined;
    tags.function[tag] = id;
    tags.look[tag] = look;
    if (!number) continue;
    const key = `${id} ${file} ${number}`;
    tags.line[tag] = lineIds.get(key) ?? lines.push({ owner, path: strings[file], number }) - 1;
    lineIds.set(key, tags.line[tag]);
  }
  return { tags, functions, lines };
}

/** @param {() => number} next */
function readNodes(next) {
  const count = next();
  const parent = new Int32Array(count);
  const tag = new Int32Array(count);
  for (let node = 1; node < count; node++) {
    let above = node - 1;
    for (let levels = next(); levels; levels--) above = parent[above];
    parent[node] = above;
    tag[node] = next();
  }
  return { parent, tag };
}

/** @param {number} count */
const makeCells = count => ({
  count,
  first: new Float64Array(count),
  tick: new Float64Array(count),
  thread: new Int32Array(count),
  node: new Int32Array(count),
  event: new Uint8Array(count),
  weight: new Float64Array(count),
});

export class Profile {
  // The tree that all views use, by node: see `countInlined`.
  parent = new Int32Array();
  tag = new Int32Array();
  end = new Int32Array();
  #everyCall;

  /** @param {PageData<RecordingJson>} data */
  constructor({ json, nextNumber }) {
    const { tags, functions, lines } = readTags(json.strings, nextNumber);
    const { processes, threads } = linkTasks(json);
    const nodes = readNodes(nextNumber);
    this.recording = json;
    this.tick = json.tick;
    this.ticks = Math.floor(json.duration / json.tick) + 1;
    /** The ticks from one sample of a clock to the next. */
    this.period = json.hz ? 1e9 / json.hz / json.tick : 1;
    this.events = json.events.map((event, id) => ({ ...event, id, total: 0 }));
    this.tags = tags;
    this.functions = functions;
    this.lines = lines;
    this.shortPath = shortenPaths(lines.map(line => line.path));
    this.processes = processes;
    this.threads = threads;
    this.files = new Map(json.source.map(file => [file.path, file]));
    this.hasInlined = tags.look.some(look => look & LOOK.inlined);
    this.cells = makeCells(nextNumber());
    this.#readCells(nextNumber);
    this.#everyCall = { ...nodes, cellNode: this.cells.node };
    this.sampledEvents = this.events.filter(event => event.total);
  }

  /** @param {() => number} next */
  #readCells(next) {
    const { cells } = this;
    for (let cell = 0, tick = 0; cell < cells.count; cell++) {
      const step = next();
      cells.tick[cell] = tick += step % 2 ? -(step - 1) / 2 : step / 2;
      const span = next();
      const thread = this.threads[(cells.thread[cell] = next())];
      thread.cells.push(cell);
      // A short wait that stands for many may weigh more than its process has lived.
      cells.first[cell] = clamp(Math.floor(thread.process.start / this.tick), tick - span, tick);
      cells.node[cell] = next();
      cells.event[cell] = next();
      this.events[cells.event[cell]].total += cells.weight[cell] = next();
    }
  }

  /**
   * Sets the tree. Without inlined calls, their weight goes to their holders.
   * @param {boolean} counted
   */
  countInlined(counted) {
    const all = this.#everyCall;
    const kept = new Int32Array(all.parent.length);
    const parent = new Int32Array(kept.length);
    const tag = new Int32Array(kept.length);
    let count = 1;
    for (let node = 1; node < kept.length; node++) {
      kept[node] = kept[all.parent[node]];
      if (!counted && this.tags.look[all.tag[node]] & LOOK.inlined) continue;
      parent[count] = kept[node];
      tag[count] = all.tag[node];
      kept[node] = count++;
    }
    const end = new Int32Array(count).map((_, node) => node + 1);
    for (let node = count - 1; node; node--)
      end[parent[node]] = Math.max(end[parent[node]], end[node]);
    Object.assign(this, { parent: parent.subarray(0, count), tag: tag.subarray(0, count), end });
    this.cells.node = all.cellNode.map(node => kept[node]);
  }

  /** @param {number} node not the root */
  functionAt(node) {
    return this.functions[this.tags.function[this.tag[node]]];
  }

  /** @param {number} node not the root */
  lookAt(node) {
    return this.tags.look[this.tag[node]];
  }

  /**
   * The part of a cell's weight that lies in these ticks, the end left out.
   * @param {number} cell @param {number} from @param {number} to
   */
  weightIn(cell, from, to) {
    const { first, tick, weight } = this.cells;
    const inside = Math.min(to, tick[cell] + 1) - Math.max(from, first[cell]);
    return inside > 0 ? Math.round(weight[cell] * (inside / (tick[cell] + 1 - first[cell]))) : 0;
  }

  /** An empty recording has none. @param {number} id */
  event(id) {
    return this.events[id] ?? { id, name: '', unit: 'sample', spans: false, clock: false };
  }

  /** @param {number} event @param {number} weight */
  formatWeight(event, weight) {
    const { spans, unit } = this.event(event);
    return spans ? formatTime(weight) : plural(weight, unit);
  }

  /** @param {number} tick */
  secondsOf(tick) {
    return Number(((tick * this.tick) / 1e9).toFixed(4));
  }

  /** The nearest tick of the recording. @param {number} seconds */
  tickOf(seconds) {
    const ns = seconds * 1e9;
    const isEnd = ns > this.recording.duration - this.tick / 2;
    return isEnd ? this.ticks : Math.max(0, Math.round(ns / this.tick));
  }

  /** Null if that is nothing, or everything. @param {number} from @param {number} to */
  rangeOf(from, to) {
    return from < to && to - from < this.ticks ? /** @type {Ticks} */ ([from, to]) : null;
  }
}
