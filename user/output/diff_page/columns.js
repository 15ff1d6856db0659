// The columns of the table of changes.

import { visible } from '../html/common/names.js';
import { nameCell, textCell } from '../html/common/table.js';
import { formatAmount, formatDelta, formatPercent } from './changes.js';
/** @import { Column } from '../html/common/table.js' */
/** @import { DiffJson, EventJson, NameKey, RowJson } from './schema.js' */

/** @typedef {{ item: RowJson, rank: number }} Row the rank is diff's own order */

/** @type {Record<NameKey, string>} */
const NAME_TITLES = { comm: 'Command', cgroup: 'Cgroup', dso: 'Object', sym: 'Symbol' };

/** The names that a row has, the finest last. @param {RowJson | undefined} row */
export const nameKeysOf = row =>
  /** @type {NameKey[]} */ (Object.keys(NAME_TITLES).filter(key => row && key in row));

/** @param {DiffJson} diff @param {EventJson} event @returns {Column<Row>[]} */
export function changeColumns(diff, { unit, rows }) {
  /**
   * @param {string} key @param {string} title
   * @param {(item: RowJson) => number} value @param {(item: RowJson) => string} text
   * @returns {Column<Row>}
   */
  const numbers = (key, title, value, text) => ({
    key,
    title,
    numeric: true,
    value: ({ item }) => value(item),
    cell: ({ item }) => textCell(item.verdict, text(item)),
  });
  /** @param {'before' | 'after'} side @param {string} title */
  const amounts = (side, title) =>
    numbers(
      side,
      title,
      item => item[side],
      item => formatAmount(unit, item[side]),
    );
  const keys = nameKeysOf(rows[0]);
  /** @param {NameKey} key @returns {Column<Row>} */
  const names = key => ({
    key: key === keys.at(-1) ? 'name' : key,
    title: NAME_TITLES[key],
    value: ({ item }) => item[key] ?? '',
    cell({ item }) {
      const name = visible(item[key] ?? '');
      return key === keys.at(-1) ? nameCell(name) : textCell('faint', name);
    },
  });
  return [
    {
      key: 'verdict',
      title: 'Verdict',
      value: row => row.rank,
      cell: ({ item }) => textCell(item.verdict, item.fails ? 'fails' : item.verdict),
    },
    numbers(
      'change',
      diff.children ? 'Δ total' : 'Δ self',
      item => item.after - item.before,
      item => formatDelta(unit, item),
    ),
    numbers('percent', 'Percent', item => item.after / item.before || 0, formatPercent),
    amounts('before', 'Before'),
    amounts('after', 'After'),
    ...keys.map(names),
  ];
}
