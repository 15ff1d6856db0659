// The page's buttons and chips, and the keys that work anywhere.

import { buttonById, byId, element, onKeys, openDialog, showPressed } from './common/dom.js';
import { visible, shortName } from './common/names.js';
import { itemAfter } from './common/numbers.js';
import { theme } from './common/theme.js';
import { focusOn } from './panels.js';
import { CODE_TABS } from './state.js';
/** @import { Model } from './model.js' */
/** @import { Change, State } from './state.js' */

/** What Escape takes back, one at a time. @type {Partial<State>[]} */
const STEPS_BACK = [
  { zoom: '', chosen: null },
  { query: '' },
  { merged: null },
  { chosen: null },
  { thread: null },
  { process: null },
  { range: null },
  { view: null },
];

/** @param {string} id @param {string | null | undefined} text */
function showChip(id, text) {
  const chip = byId(id);
  chip.hidden = !text;
  chip.replaceChildren(element('span', {}, text ?? ''), ' ×');
}

export class Controls {
  /** @param {Model} model @param {Change} change */
  constructor(model, change) {
    const { profile } = model;
    const actions = this.#actions(change);
    this.model = model;
    for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
    byId('events').append(
      ...profile.sampledEvents.map(({ id, name, total }) =>
        element(
          'button',
          { id: `event-${id}`, onclick: () => change({ event: id }) },
          `${visible(name)}: ${profile.formatWeight(id, total)}`,
        ),
      ),
    );
    this.#listenToKeys(change);
  }

  /** By the id of their button. @param {Change} change @returns {Record<string, () => void>} */
  #actions(change) {
    const state = () => this.model.state;
    /** @param {'chart' | 'inverted' | 'busiest' | 'descendants'} key */
    const toggle = key => () => change({ [key]: !state()[key] });
    return {
      theme: () => theme.toggle(),
      help: () => openDialog('help-dialog'),
      inlined: () => change({ inlined: !state().inlined, merged: null, chosen: null }),
      chart: toggle('chart'),
      invert: toggle('inverted'),
      busiest: toggle('busiest'),
      descendants: toggle('descendants'),
      merge: () => change({ merged: state().merged ? null : state().chosen }),
      magnify: () => change({ view: this.#canMagnify ? state().range : null }),
      unzoom: () => change(STEPS_BACK[0]),
      'clear-range': () => change({ range: null, view: null }),
      'clear-process': () => change({ process: null, thread: null }),
      'clear-thread': () => change({ thread: null }),
      'clear-function': () => change({ chosen: null }),
    };
  }

  /** @param {Change} change */
  #listenToKeys(change) {
    const { state, profile } = this.model;
    const events = profile.sampledEvents.map(({ id }) => id);
    /** A disabled button ignores it. @param {string} id */
    const press = id => () => byId(id).click();
    /** @param {Partial<State>} step */
    const applies = step => state[/** @type {keyof State} */ (Object.keys(step)[0])];
    onKeys(document.documentElement, {
      1: () => focusOn('lanes'),
      2: () => focusOn('flame'),
      3: () => focusOn('functions'),
      4: () => focusOn(state.code === 'lines' ? 'lines' : 'listing'),
      '/': () => focusOn('search'),
      '?': press('help'),
      c: press('chart'),
      i: press('invert'),
      n: press('inlined'),
      m: press('merge'),
      z: press('magnify'),
      d: press('descendants'),
      b: press('busiest'),
      t: press('theme'),
      e: () => change({ event: itemAfter(events, state.event) ?? 0 }),
      v: () => profile.recording.served && change({ code: itemAfter(CODE_TABS, state.code) }),
      Escape: () => change(STEPS_BACK.find(applies) ?? {}),
    });
  }

  get #canMagnify() {
    const { range, view } = this.model.state;
    return range !== null && String(range) !== String(view);
  }

  update() {
    const { state, profile } = this.model;
    const { process, thread, chosen, chart } = state;
    byId('clear-range').hidden = !state.range;
    byId('magnify').hidden = !state.range && !state.view;
    byId('magnify').textContent = this.#canMagnify ? 'Zoom to range' : 'Show whole time';
    showChip('clear-process', process && `${process.name} ${process.pid}`);
    showChip('clear-thread', thread && `thread ${thread.name} ${thread.tid}`);
    showChip('clear-function', chosen && shortName(chosen.name));
    byId('descendants').hidden = !process?.children.length || thread !== null;
    byId('inlined').hidden = !profile.hasInlined;
    buttonById('invert').disabled = chart;
    buttonById('merge').disabled = chart || (!chosen && !state.merged);
    buttonById('unzoom').disabled = !state.zoom;
    byId('flame-title').textContent = chart ? 'Stack chart' : 'Flame graph';
    showPressed('descendants', state.descendants);
    showPressed('busiest', state.busiest);
    showPressed('inlined', state.inlined);
    showPressed('chart', chart);
    showPressed('invert', state.inverted && !chart);
    showPressed('merge', state.merged && !chart);
    for (const { id } of profile.sampledEvents) showPressed(`event-${id}`, id === state.event);
  }
}
