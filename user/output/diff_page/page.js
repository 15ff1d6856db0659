// Joins the differential flame graph and the table of changes, and keeps their state in the address.

import { Address, assignState } from '../html/common/address.js';
import { startPage } from '../html/common/data.js';
import {
  buttonById,
  byId,
  element,
  keepingFocus,
  onKeys,
  showPressed,
} from '../html/common/dom.js';
import { Flame } from '../html/common/flame.js';
import { matcher } from '../html/common/matcher.js';
import { visible } from '../html/common/names.js';
import { plural } from '../html/common/numbers.js';
import { BAD_PATTERN, SearchBox } from '../html/common/search_box.js';
import { Table } from '../html/common/table.js';
import { theme } from '../html/common/theme.js';
import { Call, CallTree } from './calls.js';
import { describeChange, fillOf } from './changes.js';
import { changeColumns, nameKeysOf } from './columns.js';
import { showHeader, showTotal } from './header.js';
/** @import { PageData } from '../html/common/data.js' */
/** @import { Matcher } from '../html/common/matcher.js' */
/** @import { Side } from './calls.js' */
/** @import { Row } from './columns.js' */
/** @import { DiffPageJson, RowJson } from './schema.js' */

/**
 * @typedef {object} DiffState its fields are those of the address; "" is each one's default
 * @property {string} event
 * @property {string} widths "before"
 * @property {string} search
 * @property {string} chosen the name of a row, whose frames are marked
 * @property {string} sort
 * @property {string} zoom a frame's path
 */

/** @param {URLSearchParams} fields */
function stateOfFields(fields) {
  const keys = ['event', 'widths', 'search', 'chosen', 'sort', 'zoom'];
  return /** @type {DiffState} */ (
    Object.fromEntries(keys.map(key => [key, fields.get(key) ?? '']))
  );
}

/** @param {RowJson} row */
const nameOfRow = row =>
  visible(
    nameKeysOf(row)
      .map(key => row[key])
      .at(-1) ?? '',
  );

class DiffPage {
  /** @type {Matcher | null} */
  #matcher = null;
  #events = /** @type {HTMLSelectElement} */ (byId('event'));

  /** @param {DiffPageJson} json */
  constructor({ diff, trees }) {
    this.diff = diff;
    this.trees = trees.map(json => new CallTree(json));
    this.address = new Address(fields =>
      this.#update(assignState(this.state, stateOfFields(fields))),
    );
    this.state = stateOfFields(this.address.fields);
    this.root = this.#makeRoot();
    this.flame = new Flame(byId('flame'), this.root, {
      style: call => this.#styleOf(call),
      describe: call => [call.name, describeChange(this.#event.unit, call), call.object],
      zoom: call => this.change({ zoom: call.path }),
    });
    this.search = new SearchBox(this.flame, {
      search: search => this.change({ search }, 'search'),
      findMatches: () => this.flame.zoomed.findAll(call => this.#isMatch(call)),
      goToTable: () => byId('changes').focus(),
    });
    /** @type {Table<Row>} */
    this.table = new Table(byId('changes'), {
      eager: true,
      choose: ({ item }, gesture) => this.change({ chosen: nameOfRow(item) }, gesture),
      sort: sort => this.change({ sort }),
    });
    showHeader(diff);
    this.#listen();
    this.#update(() => true);
  }

  get #eventIndex() {
    return Math.max(
      this.diff.events.findIndex(({ event }) => event === this.state.event),
      0,
    );
  }
  get #event() {
    return this.diff.events[this.#eventIndex];
  }
  /** @returns {Side} */
  get #side() {
    return this.state.widths === 'before' ? 'before' : 'after';
  }

  #makeRoot() {
    return new Call(this.trees[this.#eventIndex], 0, this.#side);
  }

  #listen() {
    const { events } = this.diff;
    const actions = {
      before: () => this.change({ widths: 'before' }),
      after: () => this.change({ widths: '' }),
      reset: () => this.change({ zoom: '' }),
      theme: () => theme.toggle(),
    };
    for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
    onKeys(document.documentElement, {
      b: actions.before,
      a: actions.after,
      t: actions.theme,
      '/': () => this.search.field.select(),
      Escape: () => {
        const { zoom, search } = this.state;
        this.change({ [zoom ? 'zoom' : search ? 'search' : 'chosen']: '' });
      },
    });
    this.#events.append(...events.map(({ event }) => element('option', {}, visible(event))));
    this.#events.hidden = events.length < 2;
    this.#events.onchange = () =>
      this.change({ event: events[this.#events.selectedIndex].event, zoom: '' });
  }

  /** @param {Partial<DiffState>} values @param {string} [gesture] */
  change(values, gesture) {
    this.#update(assignState(this.state, values));
    this.address.write(this.state, gesture);
  }

  /** @param {(...keys: (keyof DiffState)[]) => boolean} changed */
  #update(changed) {
    const { state, flame } = this;
    this.#matcher = matcher(state.search);
    if (changed('event', 'widths')) this.root = this.#makeRoot();
    const zoomed = this.root.follow(state.zoom);
    state.zoom = zoomed.path;
    keepingFocus(() => {
      this.#events.selectedIndex = this.#eventIndex;
      for (const side of ['before', 'after']) showPressed(side, side === this.#side);
      buttonById('reset').disabled = byId('scope').hidden = !state.zoom;
      showTotal(this.diff, this.#event);
      if (changed('event', 'search', 'sort')) this.#showRows();
      if (changed('event', 'widths', 'zoom')) flame.show(zoomed, 'This side has no samples.');
      if (changed('event', 'widths', 'zoom', 'search')) this.#showSearch();
    });
    if (changed('event', 'chosen')) this.#showChosen();
    flame.draw();
  }

  /** @param {Call} call */
  #isMatch(call) {
    return Boolean(call.parent && this.#matcher?.test(call.name));
  }

  /** @param {Call} call */
  #styleOf(call) {
    const { chosen } = this.state;
    const matched = this.#isMatch(call);
    const isChosen = call.parent !== null && call.name === chosen;
    return { fill: fillOf(call), matched, chosen: isChosen, dim: !!this.#matcher && !matched };
  }

  #showRows() {
    const event = this.#event;
    const keys = nameKeysOf(event.rows[0]);
    const search = this.#matcher;
    const rows = event.rows
      .map((item, rank) => ({ item, rank }))
      .filter(({ item }) => !search || keys.some(key => search.test(visible(item[key] ?? ''))));
    this.table.show(
      changeColumns(this.diff, event),
      rows,
      this.state.sort,
      'No row matches the search.',
    );
  }

  #showSearch() {
    const { length } = this.table.rows;
    const summary = this.#matcher?.isBadPattern && !length ? BAD_PATTERN : plural(length, 'row');
    this.search.show(this.state.search, this.#matcher ? summary : '', this.#matcher !== null);
  }

  #showChosen() {
    const { table, state } = this;
    /** @param {Row | undefined} row */
    const isChosen = row => row && nameOfRow(row.item) === state.chosen;
    // Several rows may have one name, and the one that was clicked stays.
    if (!isChosen(table.selected)) table.select(table.rows.find(isChosen)?.item);
    this.flame.reveal(call => call.name === state.chosen);
  }
}

startPage((/** @type {PageData<DiffPageJson>} */ { json }) => new DiffPage(json));
