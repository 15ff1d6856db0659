// A function's source file, with the shares that the page has for its lines.

import { MOVED_LINES, shareCell } from './columns.js';
import { element } from './common/dom.js';
import { visible } from './common/names.js';
import { textCell } from './common/table.js';
/** @import { Code } from './listing.js' */
/** @import { Model } from './model.js' */
/** @import { Line } from './profile.js' */
/** @import { Sum } from './sample_set.js' */
/** @import { SourceJson } from './server.js' */

/**
 * @param {Model} model
 * @param {SourceJson} file
 * @param {Sum<Line>[]} sums of the function's lines in that file
 * @returns {Code}
 */
export function sourceCode(model, file, sums) {
  const whole = model.focus.samples.weight;
  const byNumber = new Map(sums.map(row => [row.item.number, row]));
  const isShort = sums.some(({ item }) => item.number > file.lines.length);
  /** @param {number} weight */
  const share = weight => shareCell(weight, whole, model.format(weight));
  return {
    headings: {
      'self number': 'Self',
      'total number': 'Total',
      'line number': 'Line',
      source: model.profile.shortPath(file.path),
    },
    noun: 'line',
    heat: file.lines.map((_, index) => byNumber.get(index + 1)?.total ?? 0),
    notes: [
      file.newer && `⚠ ${MOVED_LINES}`,
      isShort && '⚠ Some samples lie past the end of this file: it is not the one that was built.',
    ].filter(note => note !== false),
    rowsOf(index) {
      const { self = 0, total = 0 } = byNumber.get(index + 1) ?? {};
      const number = textCell('number faint', String(index + 1));
      const text = element('td', { className: 'code verbatim' }, visible(file.lines[index]));
      return [element('tr', {}, share(self), share(total), number, text)];
    },
  };
}
