// The recording's processes, and those of their threads that have samples.

import { visible } from './common/names.js';
/** @import { ProcessJson, RecordingJson, ThreadJson } from './schema.js' */

export class Process {
  /** @type {Process[]} */
  children = [];
  /** @type {Thread[]} */
  threads = [];

  /** @param {ProcessJson} json @param {Process | undefined} parent @param {number} duration */
  constructor(json, parent, duration) {
    this.pid = json.pid;
    this.parent = parent;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    this.name = visible(json.name) || '[unknown]';
    this.firstName = visible(json.firstName);
    this.command = visible(json.command);
    this.forked = json.forked;
    this.exited = json.exited;
    this.start = json.start;
    this.end = json.end ?? duration;
    this.changes = json.changes.map(change => ({ ...change, name: visible(change.name) }));
    this.omittedChanges = json.omitted;
  }

  /** Itself and its descendants, depth first. */
  get family() {
    const found = [];
    /** @type {Process[]} */
    const pending = [this];
    for (let process; (process = pending.pop());) {
      found.push(process);
      for (let i = process.children.length; i--;) pending.push(process.children[i]);
    }
    return found;
  }
}

export class Thread {
  /** The indices of its cells. @type {number[]} */
  cells = [];

  /** @param {ThreadJson} json @param {number} id @param {Process} process */
  constructor(json, id, process) {
    this.id = id;
    this.tid = json.tid;
    this.process = process;
    this.name = visible(json.name) || process.name;
    this.start = json.start ?? process.start;
    this.end = json.end ?? process.end;
  }
}

/**
 * Gives the processes in the order of their tree, and the threads by id, with holes.
 * @param {RecordingJson} json in which a parent precedes its children
 */
export function linkTasks(json) {
  /** @type {Process[]} */
  const byIndex = [];
  /** @type {Thread[]} */
  const threads = [];
  json.processes.forEach((it, index) => {
    if (!it) return;
    const process = (byIndex[index] = new Process(it, byIndex[it.parent], json.duration));
    process.parent?.children.push(process);
  });
  json.threads.forEach((it, id) => {
    if (!it) return;
    const thread = (threads[id] = new Thread(it, id, byIndex[it.process]));
    thread.process.threads.push(thread);
  });
  byIndex.forEach(process => process.threads.sort((a, b) => a.tid - b.tid));
  return { processes: byIndex.filter(it => !it.parent).flatMap(it => it.family), threads };
}
