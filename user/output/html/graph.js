// The panel of the flame graph and the stack chart, with its search.

import { paintRuler } from './axis.js';
import { byId } from './common/dom.js';
import { Flame } from './common/flame.js';
import { formatInstant, formatShare } from './common/numbers.js';
import { BAD_PATTERN, SearchBox } from './common/search_box.js';
import { Surface } from './common/surface.js';
import { describeLook, isFunctionLook, styleOfLook } from './looks.js';
import { focusOn } from './panels.js';
/** @import { AnyFrame } from './analysis.js' */
/** @import { Context } from './common/surface.js' */
/** @import { Lines } from './common/tooltip.js' */
/** @import { Changes, Model } from './model.js' */
/** @import { Change } from './state.js' */

/** @param {AnyFrame} frame */
const functionOf = frame => (isFunctionLook(frame.look) ? frame.owner : null);

export class Graph {
  /** @param {Model} model @param {Change} change */
  constructor(model, change) {
    this.model = model;
    /** @type {Flame<AnyFrame>} */
    this.flame = new Flame(byId('flame'), model.focus.zoomed, {
      style: frame => this.#styleOf(frame),
      describe: frame => this.#describe(frame),
      zoom: frame => change({ zoom: frame.path, chosen: functionOf(frame) }),
      onCursor: frame => change({ chosen: functionOf(frame) }, 'cursor'),
    });
    this.ruler = new Surface(byId('ruler'), context => this.#paintRuler(context));
    this.search = new SearchBox(this.flame, {
      search: query => change({ query }, 'search'),
      findMatches: () => this.#findMatches(),
      goToTable: () => focusOn('functions'),
    });
  }

  /** @param {Changes} changes */
  update(changes) {
    const { flame, model } = this;
    const { state, matches } = model;
    this.ruler.box.hidden = !state.chart || !model.root.value;
    if (changes.focus) {
      const subject = state.chart ? undefined : state.merged?.name;
      flame.show(model.focus.zoomed, model.noSamples(subject));
      this.ruler.draw();
    } else {
      flame.draw();
    }
    if (changes.focus || changes.matches) this.#showSearch();
    if (changes.matches && matches) flame.reveal(frame => matches.has(frame.owner));
    else if (changes.state('chosen') && state.chosen && flame.cursor.owner !== state.chosen)
      flame.reveal(frame => frame.owner === state.chosen);
  }

  #showSearch() {
    const { matches, state, focus } = this.model;
    const { samples } = focus;
    const weight = matches?.weightIn(samples) ?? 0;
    const summary =
      matches?.isBadPattern && !weight
        ? BAD_PATTERN
        : `${formatShare(weight, samples.weight)} matched`;
    this.search.show(state.query, matches ? summary : '', weight > 0);
  }

  /** Among the zoomed frame's callers too, since they count as matched. */
  #findMatches() {
    const { matches, focus } = this.model;
    if (!matches) return [];
    /** @type {AnyFrame} */
    const zoomed = focus.zoomed;
    /** @param {AnyFrame} frame */
    const isMatch = frame => matches.has(frame.owner);
    /** @type {AnyFrame[]} */
    const callers = zoomed.lineage.slice(0, -1);
    return [
      ...callers.filter(isMatch),
      ...zoomed.findAll(isMatch, (/** @type {AnyFrame} */ frame) => frame.mayLeadTo(matches)),
    ];
  }

  /** @param {AnyFrame} frame */
  #styleOf({ owner, look, name }) {
    const { matches, state } = this.model;
    const style = styleOfLook(look, name);
    style.chosen = owner !== null && owner === state.chosen;
    style.matched = matches?.has(owner);
    style.dim = matches !== null && !style.matched;
    return style;
  }

  /** @param {AnyFrame} frame @returns {Lines} */
  #describe(frame) {
    const { model } = this;
    const whole = frame.isTimed() ? model.root.weight : model.selection.samples.weight;
    /** @param {number} weight */
    const amount = weight => `${model.format(weight)}, ${formatShare(weight, whole)}`;
    const self = functionOf(frame) && frame.selfWeight;
    return [
      frame.name,
      amount(frame.weight),
      self !== null && `self ${amount(self)}`,
      frame.isTimed() && this.#timesOf(frame).map(formatInstant).join(' to '),
      frame.owner && [frame.owner.object, describeLook(frame.look)].filter(Boolean).join(', '),
      frame.isTimed() && !frame.parent && 'click a lane for another thread',
    ];
  }

  /** @param {AnyFrame} frame of the chart */
  #timesOf({ start, value }) {
    return [start, start + value].map(tick => tick * this.model.profile.tick);
  }

  /** @param {Context} context */
  #paintRuler(context) {
    const { zoomed, surface } = this.flame;
    paintRuler(context, this.#timesOf(zoomed), [0, surface.width], this.ruler.height);
  }
}
