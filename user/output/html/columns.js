// The columns of the tables of functions and of lines.

import { element } from './common/dom.js';
import { shortName, visible } from './common/names.js';
import { formatCount, formatShare, formatTime } from './common/numbers.js';
import { nameCell, textCell } from './common/table.js';
import { swatch } from './looks.js';
/** @import { Column } from './common/table.js' */
/** @import { Model } from './model.js' */
/** @import { Line, Profile, Routine } from './profile.js' */
/** @import { Sum } from './sample_set.js' */

export const MOVED_LINES =
  'This file was written after the recording began: its lines may have moved.';

/**
 * A percentage over a bar of that length; blank for nothing.
 * @param {number} part @param {number} whole @param {string} title
 */
export function shareCell(part, whole, title) {
  const share = formatShare(part, whole);
  const cell = element('td', { className: 'number share', title }, part ? share : '');
  cell.style.setProperty('--share', share);
  return cell;
}

/**
 * @param {Model} model @param {'self' | 'total'} key @param {string} title
 * @returns {Column<Sum<unknown>>}
 */
const shareColumn = (model, key, title) => ({
  key,
  title,
  numeric: true,
  value: row => row[key],
  cell: row => shareCell(row[key], model.focus.samples.weight, model.format(row[key])),
});

/** @param {Model} model @returns {Column<Sum<Routine>>[]} */
export function functionColumns(model) {
  const { spans, unit } = model.event;
  return [
    shareColumn(model, 'self', 'Self'),
    {
      key: 'amount',
      title: spans ? 'Time' : `${unit[0].toUpperCase()}${unit.slice(1)}s`,
      numeric: true,
      value: row => row.self,
      cell: row => textCell('faint', (spans ? formatTime : formatCount)(row.self)),
    },
    shareColumn(model, 'total', 'Total'),
    {
      key: 'name',
      title: 'Function',
      value: row => row.item.name,
      cell: ({ item }) => nameCell(item.name, swatch(item.look)),
    },
    {
      key: 'object',
      title: 'Object',
      value: row => row.item.object,
      cell: row => textCell('faint', row.item.object),
    },
  ];
}

/** The file's name gives way to the number. @param {Profile} profile @param {Line} line */
function placeCell(profile, { path, number, owner }) {
  return element(
    'td',
    { className: 'faint', title: `${visible(path)}:${number}\nin ${owner.name}` },
    element('div', {}, element('span', {}, profile.shortPath(path)), `:${number}`),
  );
}

/** @param {Model} model @returns {Column<Sum<Line>>[]} */
export function lineColumns(model) {
  const { files } = model.profile;
  /** @param {Line} line */
  const textOf = line => visible(files.get(line.path)?.lines[line.number] ?? '');
  return [
    shareColumn(model, 'self', 'Self'),
    shareColumn(model, 'total', 'Total'),
    {
      key: 'place',
      title: 'Line',
      value: ({ item }) => `${item.path} ${String(item.number).padStart(10)}`,
      cell: ({ item }) => placeCell(model.profile, item),
    },
    {
      key: 'source',
      title: 'Source',
      value: row => textOf(row.item),
      cell({ item }) {
        if (!textOf(item)) return textCell('faint', `in ${shortName(item.owner.name)}`);
        const warning =
          files.get(item.path)?.newer && element('span', { title: MOVED_LINES }, '⚠ ');
        return textCell('code', textOf(item), warning || '');
      },
    },
  ];
}
