// The From and To fields.

import { inputById, onKeys } from './common/dom.js';
import { focusOn } from './panels.js';
/** @import { Model } from './model.js' */
/** @import { Change } from './state.js' */

export class RangeFields {
  fields = ['from', 'to'].map(inputById);

  /** @param {Model} model @param {Change} change */
  constructor(model, change) {
    this.model = model;
    this.fields.forEach((field, edited) => {
      field.onchange = () => {
        change({ range: this.#read(edited) }, 'range');
        this.update();
      };
      onKeys(field, { Escape: () => focusOn('lanes') });
    });
  }

  /**
   * The end that was typed stands. If it passes the other, that one gives way, since it is likely
   * to be typed next.
   * @param {number} edited which of the two
   */
  #read(edited) {
    const { profile, state } = this.model;
    const whole = [0, profile.ticks];
    const ends = [...(state.range ?? whole)];
    const { value, valueAsNumber } = this.fields[edited];
    ends[edited] = value ? profile.tickOf(valueAsNumber) : whole[edited];
    if (ends[0] >= ends[1]) ends[1 - edited] = whole[1 - edited];
    return ends[0] < ends[1] ? profile.rangeOf(ends[0], ends[1]) : state.range;
  }

  update() {
    const { profile, state } = this.model;
    const last = profile.recording.duration / profile.tick;
    (state.range ?? [0, last]).forEach((tick, i) => {
      const field = this.fields[i];
      const text = String(profile.secondsOf(Math.min(tick, last)));
      if (field.value === text) return;
      field.value = text;
      // Tab may have brought the focus here already, and what is typed must replace the value.
      if (field === document.activeElement) field.select();
    });
  }
}
