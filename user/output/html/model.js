// The state and all that follows from it, which the panels read.

import { Focus, Selection, rootFrame } from './analysis.js';
import { assignState } from './common/address.js';
import { matcher } from './common/matcher.js';
import { Matches } from './matches.js';
/** @import { Profile } from './profile.js' */
/** @import { State } from './state.js' */

/**
 * @typedef {object} Changes what a panel may have to draw again
 * @property {(...keys: (keyof State)[]) => boolean} state
 * @property {boolean} selection
 * @property {boolean} focus true also for a new selection
 * @property {boolean} matches
 */

/** @type {Changes} */
export const EVERYTHING = { state: () => true, selection: true, focus: true, matches: true };

export class Model {
  /** @param {Profile} profile @param {State} state */
  constructor(profile, state) {
    profile.countInlined(state.inlined);
    this.profile = profile;
    this.state = state;
    this.selection = new Selection(profile, state);
    this.root = rootFrame(profile, state, this.selection);
    this.focus = this.#findFocus();
    this.matches = this.#findMatches();
  }

  /** @param {Partial<State>} values @returns {Changes} */
  change(values) {
    const { profile, state } = this;
    const changed = assignState(state, values);
    const selection = changed('event', 'range', 'process', 'thread', 'descendants', 'inlined');
    const isOtherGraph = changed('chart', 'inverted', 'merged', 'inlined');
    const focus = selection || isOtherGraph || changed('zoom');
    const matches = changed('query', 'inlined');
    if (isOtherGraph) state.zoom = values.zoom ?? '';
    if (changed('inlined')) profile.countInlined(state.inlined);
    if (selection) this.selection = new Selection(profile, state);
    if (selection || isOtherGraph) this.root = rootFrame(profile, state, this.selection);
    if (focus) this.focus = this.#findFocus();
    if (matches) this.matches = this.#findMatches();
    return { state: changed, selection, focus, matches };
  }

  /** The zoom stays on its call path as far as the graph still has it. */
  #findFocus() {
    const zoomed = this.root.follow(this.state.zoom);
    this.state.zoom = zoomed.path;
    return new Focus(this.selection, zoomed);
  }

  #findMatches() {
    const search = matcher(this.state.query);
    return search && new Matches(this.profile, search);
  }

  get event() {
    return this.profile.event(this.state.event);
  }

  /** @param {number} weight */
  format(weight) {
    return this.profile.formatWeight(this.state.event, weight);
  }

  /** Says why something has no samples in the focus. */
  noSamples(subject = this.event.name || 'any event') {
    const { range, process, thread } = this.state;
    const limits = [
      range && 'time range',
      thread ? 'thread' : process && 'process',
      this.focus.scope && (this.focus.zoomed.parent ? 'zoom' : !thread && 'thread'),
    ].filter(Boolean);
    const where = limits.length
      ? ` in this ${new Intl.ListFormat('en').format(limits.map(String))}`
      : '';
    return `No samples of ${subject}${where}.`;
  }
}
