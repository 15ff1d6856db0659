// The timeline's rows: one for each process, and under an opened one a row for each of its threads.

import { formatInstant, plural, sum } from './common/numbers.js';
/** @import { Lines } from './common/tooltip.js' */
/** @import { Model } from './model.js' */
/** @import { Ticks } from './profile.js' */
/** @import { Process, Thread } from './tasks.js' */

/**
 * @typedef {object} Lane
 * @property {Process} process
 * @property {Thread | null} thread
 * @property {Process | Thread} task whose lane it is
 * @property {Thread[]} threads whose samples it shows
 * @property {number} weight
 */

const CHANGES_TOLD = 6;

/**
 * Those that lived within the view, or have samples in the range.
 * @param {Model} model @param {Ticks} view @param {Set<Process>} opened
 * @returns {Lane[]}
 */
export function listLanes({ profile, state, selection }, view, opened) {
  const [from, to] = view.map(tick => tick * profile.tick);
  /** @param {Process} process @param {Thread | null} thread @returns {Lane} */
  const laneOf = (process, thread) => {
    const threads = thread ? [thread] : process.threads;
    const weight = sum(threads.map(({ id }) => selection.byThread[id]));
    return { process, thread, task: thread ?? process, threads, weight };
  };
  /** @param {Lane[]} lanes */
  const arrange = lanes =>
    lanes
      .filter(({ task, weight }) => weight || (task.start <= to && task.end >= from))
      .sort((a, b) => (state.busiest ? b.weight - a.weight : 0));
  return arrange(profile.processes.map(process => laneOf(process, null))).flatMap(lane =>
    opened.has(lane.process) && lane.threads.length > 1
      ? [lane, ...arrange(lane.threads.map(thread => laneOf(lane.process, thread)))]
      : lane,
  );
}

/**
 * A process's life, with the changes that lie nearest to `ns`.
 * @param {Process} process @param {number} ns
 * @returns {Lines}
 */
function describeLife(process, ns) {
  const { parent, changes } = process;
  const after = changes.findIndex(change => change.time >= ns);
  const centred = (after < 0 ? changes.length : after) - CHANGES_TOLD / 2;
  const first = Math.max(0, Math.min(centred, changes.length - CHANGES_TOLD));
  const near = changes.slice(first, first + CHANGES_TOLD);
  const others = changes.length - near.length + process.omittedChanges;
  return [
    process.command,
    process.forked
      ? `${formatInstant(process.start)}  forked${parent ? ` by pid ${parent.pid}` : ''}`
      : 'already running',
    ...near.map(({ time, exec, tid, name }) => {
      const verb = exec ? 'exec' : tid === process.pid ? 'renamed to' : `thread ${tid} renamed to`;
      return `${formatInstant(time)}  ${verb} ${name}`;
    }),
    others && plural(others, 'other change'),
    process.exited && `${formatInstant(process.end)}  exited`,
  ];
}

/**
 * @param {Model} model @param {Lane} lane @param {number} ns that the pointer is at
 * @returns {Lines}
 */
export function describeLane(model, { process, thread, weight }, ns = 0) {
  const owner = `${process.name}, pid ${process.pid}`;
  if (!thread) return [owner, model.format(weight), ...describeLife(process, ns)];
  return [
    `${thread.name}, tid ${thread.tid}`,
    model.format(weight),
    `a thread of ${owner}`,
    thread.start > process.start && `${formatInstant(thread.start)}  started`,
    thread.end < process.end && `${formatInstant(thread.end)}  ended`,
  ];
}
