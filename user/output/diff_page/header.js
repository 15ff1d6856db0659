// What was compared, what was not, and the verdict on the whole.

import { byId, element } from '../html/common/dom.js';
import { fitText, visible } from '../html/common/names.js';
import { formatTime, plural } from '../html/common/numbers.js';
import { VERDICTS, describeChange, fillOf, spellVerdict } from './changes.js';
/** @import { DiffJson, EventJson, SideJson } from './schema.js' */

const LONGEST_TARGET = 120;

/** @param {string} label @param {SideJson} side */
function describeRecording(label, side) {
  const flaws = Object.entries({
    'lost sample': side.lost_samples,
    'lost event': side.lost_events,
    'missed tick': side.missed_ticks,
    'damaged chunk': side.damaged_chunks,
  }).flatMap(([noun, count]) => (count ? plural(count, noun) : []));
  if (!side.finished) flaws.push('unfinished');
  const target = fitText(visible(side.target), LONGEST_TARGET);
  const duration = side.duration_ns ? ` in ${formatTime(side.duration_ns)}` : '';
  const facts = ` · ${target} · ${plural(side.samples, 'sample')}${duration} · `;
  return element(
    'div',
    {},
    element('b', {}, `${label} `),
    visible(side.path),
    element('span', { className: 'faint' }, facts),
    element(
      'span',
      { className: flaws.length ? 'lossy' : 'faint' },
      flaws.join(', ') || 'nothing lost',
    ),
  );
}

function showLegend() {
  byId('legend').replaceChildren(
    ...VERDICTS.map(verdict => {
      const key = element('span', {}, spellVerdict(verdict));
      key.style.background = fillOf({ verdict, before: 1, after: 2 });
      return key;
    }),
  );
}

/** @param {DiffJson} diff */
export function showHeader({ before, after, warnings }) {
  byId('recordings').append(describeRecording('Before', before), describeRecording('After', after));
  byId('warnings').append(...warnings.map(text => element('div', {}, `⚠ ${visible(text)}`)));
  showLegend();
  addEventListener('theme', showLegend);
}

/** @param {DiffJson} diff @param {EventJson} event */
export function showTotal({ normalize, fails, threshold }, { event, unit, total, after_scale }) {
  const sameIn = normalize === 'share' ? 'total' : normalize;
  byId('total').className = total.verdict;
  byId('total').textContent = [
    `${visible(event)}: ${describeChange(unit, total)}`,
    normalize !== 'none' &&
      `After is scaled by ${after_scale.toPrecision(3)}, to the same ${sameIn}`,
    fails && `fails the threshold of ${threshold}%`,
  ]
    .filter(Boolean)
    .join('; ');
}
