// Why there are no source lines to show. Debug information is blamed only if it is the cause.

import { shortName } from './common/names.js';
import { LOOK, languageOf } from './looks.js';
/** @import { Model } from './model.js' */
/** @import { Routine } from './profile.js' */

/** @param {Model} model @param {Routine | null} routine whose lines were wanted, or null for all */
export function explainNoLines(model, routine) {
  const { focus, matches, profile } = model;
  const sampled = focus.functions
    .map(row => row.item)
    .filter(it => (routine ? it === routine : !matches || matches.has(it)));
  const subject = routine
    ? shortName(routine.name)
    : matches
      ? 'a function that matches the search'
      : '';
  if (!sampled.length) return model.noSamples(subject || undefined);
  const unknown = `No source lines are known${subject && ` for ${subject}`}`;
  if (profile.lines.some(line => sampled.length === 1 && line.owner === sampled[0]))
    return `${unknown} in these samples.`;
  if (sampled.every(({ look }) => (look & LOOK.kind) === LOOK.kernel))
    return `${unknown}. The kernel's lines come from its debug package.`;
  if (sampled.every(({ look }) => languageOf(look) || (look & LOOK.kind) === LOOK.jit))
    return `${unknown}: the runtime gave none.`;
  const again = profile.recording.served ? 'run truestack view again' : 'export again';
  return (
    `${unknown}. Lines come from debug information: build with -g or install the debug files, ` +
    `then ${again}.`
  );
}
