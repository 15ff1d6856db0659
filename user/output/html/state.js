// All that the user has chosen, and its spelling in the page's address. Functions, processes and
// events go by name there, so an address never picks another's place in a page that was made anew.

import { isFunctionLook } from './looks.js';
/** @import { Profile, Routine, Ticks } from './profile.js' */
/** @import { Process, Thread } from './tasks.js' */

/**
 * @typedef {object} State
 * @property {number} event
 * @property {Ticks | null} range of the samples that count
 * @property {Ticks | null} view of the timeline
 * @property {Process | null} process
 * @property {Thread | null} thread of that process
 * @property {boolean} descendants of that process count too
 * @property {boolean} busiest the lanes' order
 * @property {boolean} inlined calls count as functions
 * @property {boolean} chart in place of the flame graph
 * @property {boolean} inverted
 * @property {Routine | null} merged
 * @property {string} zoom a frame's path
 * @property {Routine | null} chosen
 * @property {string} query
 * @property {string} functionOrder
 * @property {string} lineOrder
 * @property {CodeTab} code
 */
/** @typedef {(typeof CODE_TABS)[number]} CodeTab */
/** @typedef {(values: Partial<State>, gesture?: string) => void} Change see Address for gestures */

export const CODE_TABS = /** @type {const} */ (['lines', 'source', 'instructions']);
const MOST_PROCESSES_AS_A_TREE = 8;

/** @param {Profile} profile */
function defaults({ sampledEvents, processes, recording }) {
  return {
    event: (sampledEvents.find(event => !event.spans) ?? sampledEvents[0])?.id ?? 0,
    busiest: processes.length > MOST_PROCESSES_AS_A_TREE,
    inlined: recording.countsInlined,
  };
}

/** `20`, or `20.1` for the next that had this pid. @param {Profile} profile @param {Process} it */
function spellProcess({ processes }, it) {
  const earlier = processes.filter(({ pid }) => pid === it.pid).indexOf(it);
  return earlier ? `${it.pid}.${earlier}` : String(it.pid);
}

/** Only what differs from the defaults. @param {Profile} profile @param {State} state */
export function fieldsOfState(profile, state) {
  const usual = defaults(profile);
  /** @param {Ticks | null} ticks */
  const seconds = ticks => ticks?.map(tick => profile.secondsOf(tick)).join('-');
  return {
    event: state.event !== usual.event && profile.event(state.event).name,
    range: seconds(state.range),
    view: seconds(state.view),
    pid: state.process && spellProcess(profile, state.process),
    tid: state.thread?.tid,
    children: state.descendants && 1,
    busiest: state.busiest !== usual.busiest && Number(state.busiest),
    inlined: state.inlined !== usual.inlined && Number(state.inlined),
    chart: state.chart && 1,
    inverted: state.inverted && 1,
    merged: state.merged?.name,
    'merged-in': state.merged?.object,
    function: state.chosen?.name,
    'function-in': state.chosen?.object,
    search: state.query,
    sort: state.functionOrder,
    'sort-lines': state.lineOrder,
    code: state.code !== 'lines' && state.code,
    zoom: state.zoom,
  };
}

/**
 * What this profile does not have is ignored.
 * @param {Profile} profile
 * @param {URLSearchParams} fields
 * @returns {State}
 */
export function stateOfFields(profile, fields) {
  const usual = defaults(profile);
  /** @param {string} key */
  const text = key => fields.get(key) ?? '';
  /** @param {string} key */
  const flag = (key, otherwise = false) => (fields.has(key) ? text(key) === '1' : otherwise);
  /** @param {string} key */
  const ticks = key => {
    const [from, to] = text(key).split('-').map(Number.parseFloat);
    return profile.rangeOf(profile.tickOf(from), profile.tickOf(to));
  };
  /** @param {string} key */
  const routine = key => {
    const [name, object] = [fields.get(key), fields.get(`${key}-in`)];
    const named = profile.functions.filter(it => it.name === name && isFunctionLook(it.look));
    return named.find(it => it.object === (object ?? it.object)) ?? null;
  };
  const [pid, earlier = 0] = text('pid').split('.');
  const process = profile.processes.filter(it => String(it.pid) === pid).at(Number(earlier));
  return {
    event: profile.sampledEvents.find(({ name }) => name === text('event'))?.id ?? usual.event,
    range: ticks('range'),
    view: ticks('view'),
    process: process ?? null,
    thread: process?.threads.find(({ tid }) => String(tid) === text('tid')) ?? null,
    descendants: flag('children'),
    busiest: flag('busiest', usual.busiest),
    inlined: flag('inlined', usual.inlined),
    chart: flag('chart'),
    inverted: flag('inverted'),
    merged: routine('merged'),
    zoom: text('zoom'),
    chosen: routine('function'),
    query: text('search'),
    functionOrder: text('sort'),
    lineOrder: text('sort-lines'),
    code: CODE_TABS.find(tab => profile.recording.served && tab === text('code')) ?? 'lines',
  };
}
