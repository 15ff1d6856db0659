// The table of functions.

import { functionColumns } from './columns.js';
import { byId } from './common/dom.js';
import { shortName } from './common/names.js';
import { formatCount } from './common/numbers.js';
import { Table } from './common/table.js';
/** @import { Changes, Model } from './model.js' */
/** @import { Routine } from './profile.js' */
/** @import { Sum } from './sample_set.js' */
/** @import { Change } from './state.js' */

export class FunctionsPanel {
  /** @param {Model} model @param {Change} change */
  constructor(model, change) {
    this.model = model;
    /** @type {Table<Sum<Routine>>} */
    this.table = new Table(byId('functions'), {
      eager: true,
      choose: ({ item }, gesture) => change({ chosen: item }, gesture),
      sort: functionOrder => change({ functionOrder }),
    });
  }

  /** @param {Changes} changes */
  update(changes) {
    const isStale = changes.focus || changes.matches || changes.state('functionOrder');
    if (isStale) this.#show();
    if (changes.focus || changes.state('chosen')) this.table.select(this.model.state.chosen);
  }

  #show() {
    const { model } = this;
    const { focus, matches, state } = model;
    const { weight } = focus.samples;
    const rows = focus.functions.filter(row => !matches || matches.has(row.item));
    const caption = byId('function-count');
    caption.textContent = caption.title =
      `${formatCount(rows.length)} in ${model.format(weight)}` +
      (focus.scope && ` of ${shortName(focus.scope)}`);
    this.table.show(
      functionColumns(model),
      rows,
      state.functionOrder,
      model.noSamples(weight ? 'a function that matches the search' : undefined),
    );
  }
}
