// What follows from the state, in three steps that each rest on the one before. None draws anything.

import { ChartFrame } from './chart.js';
import { isFunctionLook } from './looks.js';
import { selectSamples } from './sample_set.js';
import { TreeFrame } from './trees.js';
/** @import { Profile } from './profile.js' */
/** @import { State } from './state.js' */
/** @import { Thread } from './tasks.js' */

/** @typedef {TreeFrame | ChartFrame} AnyFrame */

/** The samples that the timeline chooses. */
export class Selection {
  /** @param {Profile} profile @param {State} state */
  constructor(profile, { event, range, process, thread, descendants }) {
    /** Null for all. */
    this.processes = process && (descendants && !thread ? process.family : [process]);
    const threads = thread ? [thread] : this.processes?.flatMap(it => it.threads);
    const flags = threads ? new Uint8Array(profile.threads.length) : null;
    if (flags) threads?.forEach(({ id }) => (flags[id] = 1));
    const { samples, byThread } = selectSamples(profile, event, range, flags);
    /** A flag for each thread, or null for all. */
    this.threadFlags = flags;
    this.samples = samples;
    /** Also of the threads that are not chosen. */
    this.byThread = byThread;
    /** @type {Thread | null} */
    this.busiestThread = (threads ?? profile.threads).reduce(
      (best, it) => (best && byThread[best.id] >= byThread[it.id] ? best : it),
      thread,
    );
  }
}

/**
 * @param {Profile} profile @param {State} state @param {Selection} selection
 * @returns {AnyFrame}
 */
export function rootFrame(profile, { chart, event, range, inverted, merged }, selection) {
  if (!chart) return TreeFrame.rootOf({ selection: selection.samples, inverted, merged });
  return ChartFrame.rootOf(profile, selection.busiestThread, event, range ?? [0, profile.ticks]);
}

/** The samples that the tables add up: those of the frame that the graph is zoomed to. */
export class Focus {
  /** @param {Selection} selection @param {AnyFrame} zoomed */
  constructor(selection, zoomed) {
    const { profile } = selection.samples;
    const isWhole = !zoomed.parent && !zoomed.isTimed();
    this.zoomed = zoomed;
    /** For people: which part of the selection it is, or "". */
    this.scope = isWhole ? '' : zoomed.name;
    this.samples = isWhole ? selection.samples : zoomed.samples;
    this.functions = this.samples
      .sumBy(profile.tags.function, profile.functions)
      .filter(row => isFunctionLook(row.item.look));
    this.lines = this.samples.sumBy(profile.tags.line, profile.lines);
  }
}
