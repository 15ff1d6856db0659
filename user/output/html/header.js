// What does not follow the filters: what was recorded, what was lost, and the legend.

import { byId, element, openDialog } from './common/dom.js';
import { visible } from './common/names.js';
import { formatCount, formatTime, plural, sum } from './common/numbers.js';
import { LOOK, describeLook, languageOf, swatch } from './looks.js';
/** @import { Profile } from './profile.js' */
/** @import { LossesJson } from './schema.js' */

/** @type {Record<string, string>} */
const REASONS = {
  events_ring_full: 'forks, execs or mappings did not fit in the ring; raise --ring-size',
  events_skipped: 'forks, execs or mappings were skipped by the kernel',
  events_unsure: 'changes of mappings could not be read back',
  samples_ring_full: 'samples did not fit in the ring; raise --ring-size or lower -F',
  samples_ring_busy: 'samples found the ring locked',
  samples_unwritten: 'samples could not be written by the agent',
  waits_lost: 'waits could not be timed to their end',
  ticks_missed: 'periods passed in which the kernel took no sample',
  copy_limit: 'deeper than what was copied; raise --stack-limit',
  copy_failed: 'a page of the stack was not in memory',
  no_unwind_info: 'no unwind rule and no usable frame pointer',
  no_mapping: 'an address outside every known mapping',
  bad_frame: 'an unwind rule failed',
  too_deep: 'too many frames',
  no_registers: 'caught on entry to the kernel',
  damaged: 'in a damaged part of the recording',
  stripped: 'no symbol covers the address; install the debug symbols',
  anonymous: 'in memory without a file, as JIT code is',
  function_unread: 'the function was gone, or could not be read in time',
  file_gone: 'the mapped file could not be found any more',
  file_changed: 'the file is not the one that was mapped',
  file_unreadable: 'the file could not be read',
  bad_elf: 'the file is not good ELF',
  lost_events: 'mapping events were lost',
  kernel_hidden: '/proc/kallsyms gave no addresses',
  unknown_record: 'a record from a later version changed the process',
};

/** @param {Record<string, number>} counts */
const sumOf = counts => sum(Object.values(counts));

/** @param {LossesJson} losses */
function showLosses({ summary, lost, truncated, unnamed, namedFrames, wholeStacks }) {
  const frames = namedFrames + sumOf(unnamed);
  // Rounded up, so that 0% means none.
  const unnamedShare =
    sumOf(unnamed) && `${Math.ceil((1000 * sumOf(unnamed)) / frames) / 10}% of frames unnamed`;
  const text = [summary || 'Nothing lost', unnamedShare].filter(Boolean).join(', ');
  byId('losses').textContent = byId('losses-summary').textContent = text;
  byId('losses').classList.toggle('bad', Boolean(summary));
  byId('losses').onclick = () => openDialog('losses-dialog');
  /** @type {[string, Record<string, number>][]} */
  const groups = [
    ['Lost', lost],
    [`Truncated, of ${plural(wholeStacks + sumOf(truncated), 'user stack')}`, truncated],
    [`Unnamed, of ${plural(frames, 'frame')}`, unnamed],
  ];
  for (const [title, counts] of groups) {
    if (!sumOf(counts)) continue;
    byId('losses-table').append(
      element('tr', {}, element('th', { colSpan: 2 }, title)),
      ...Object.entries(counts)
        .filter(([, count]) => count)
        .map(([reason, count]) =>
          element(
            'tr',
            {},
            element('td', {}, formatCount(count)),
            element('td', {}, REASONS[reason] ?? reason),
          ),
        ),
    );
  }
}

/** Only the looks that the profile has. @param {number[]} looks */
function showLegend(looks) {
  const languages = new Set(looks.filter(languageOf).map(look => look & ~LOOK.unnamed));
  const native = looks.filter(look => !languageOf(look));
  const kinds = [LOOK.user, LOOK.kernel, LOOK.jit].filter(kind =>
    native.some(look => (look & LOOK.kind) === kind),
  );
  const marks = [
    { name: 'inlined', look: LOOK.inlined },
    { name: 'tail call', look: LOOK.restored },
    { name: 'unnamed', look: LOOK.unnamed },
  ].filter(mark => looks.some(look => look & mark.look));
  const keys = [...languages, ...kinds].map(look => ({ name: describeLook(look), look }));
  byId('legend').replaceChildren(
    ...[...keys, ...marks].map(({ name, look }) => element('span', {}, swatch(look), name)),
  );
}

/** @param {Profile} profile */
export function showHeader({ recording, tags }) {
  const looks = [...new Set(tags.look)];
  const { target, host, kernel, startMs, duration, hz, filters, losses } = recording;
  byId('target').textContent = byId('target').title = visible(target) || 'Profile';
  byId('facts').textContent = byId('facts').title = visible(
    [
      formatTime(duration) + (hz ? ` at ${hz} Hz` : ''),
      filters && `only ${filters}`,
      losses.idle && `${plural(losses.idle, 'idle sample')} left out`,
      host,
      kernel && `Linux ${kernel}`,
      startMs && `${new Date(startMs).toISOString().slice(0, 19).replace('T', ' ')} UTC`,
    ]
      .filter(Boolean)
      .join(' · '),
  );
  showLosses(losses);
  showLegend(looks);
  addEventListener('theme', () => showLegend(looks));
}
