// How kinds of frame are told apart. The numbers are those of `enum look` in names.h.
// Hue tells whose code it is. Inlined frames are pale and italic, those restored from a tail call
// pale and dashed, and unnamed ones dull and hatched.

import { element } from './common/dom.js';
import { hashText } from './common/names.js';
import { theme } from './common/theme.js';
/** @import { BoxStyle } from './common/flame_pen.js' */

export const LOOK = {
  user: 0,
  kernel: 1,
  jit: 2,
  thread: 3,
  truncated: 4,
  kind: 7,
  inlined: 8,
  unnamed: 16,
  language: 32,
  // The page's own, for a name that has the mark below.
  restored: 1 << 16,
};
export const TAIL_CALL_MARK = ' [tail call]';
const KINDS = [
  { name: 'user', hue: 30, saturation: 90 },
  { name: 'kernel', hue: 210, saturation: 72 },
  { name: 'JIT', hue: 135, saturation: 48 },
  { name: 'thread', hue: 220, saturation: 12 },
  { name: 'callers missing', hue: 355, saturation: 75 },
];
// By `enum language`.
const LANGUAGES = [
  null,
  { name: 'Java', hue: 175, saturation: 50 },
  { name: 'Python', hue: 53, saturation: 72 },
  { name: 'PHP', hue: 255, saturation: 62 },
  { name: 'JavaScript', hue: 88, saturation: 56 },
  { name: 'Ruby', hue: 325, saturation: 66 },
];

/** @param {number} look */
export const languageOf = look => LANGUAGES[Math.floor((look & ~LOOK.restored) / LOOK.language)];
/** @param {number} look */
export const isFunctionLook = look => (look & LOOK.kind) <= LOOK.jit;
/** @param {number} look */
const familyOf = look => languageOf(look) ?? KINDS[look & LOOK.kind];

/** @param {number} look */
export function describeLook(look) {
  return [
    familyOf(look).name,
    look & LOOK.inlined && 'inlined',
    look & LOOK.restored && 'restored from debug information',
    look & LOOK.unnamed && 'unnamed',
  ]
    .filter(Boolean)
    .join(', ');
}

/**
 * The same name always gets the same shade, and neighbours differ a little.
 * @param {number} look
 * @returns {BoxStyle}
 */
export function styleOfLook(look, name = '') {
  const shade = name && isFunctionLook(look) ? (hashText(name.slice(0, 200)) % 101) / 50 - 1 : 0;
  const isPale = look & (LOOK.inlined | LOOK.restored);
  const hue = familyOf(look).hue + 9 * shade;
  let saturation = familyOf(look).saturation * (theme.dark ? 0.72 : 1);
  let light = (theme.dark ? 34 : 73) + 3 * shade;
  if ((look & LOOK.kind) === LOOK.thread) light += theme.dark ? -6 : 12;
  if (look & LOOK.unnamed) {
    saturation *= (look & LOOK.kind) === LOOK.user ? 0.14 : 0.55;
    light += theme.dark ? -4 : 8;
  }
  if (isPale) light = theme.dark ? 17 : 92;
  const edgeLight = look & LOOK.restored ? 50 : theme.dark ? 42 : 66;
  return {
    fill: `hsl(${hue} ${saturation}% ${light}%)`,
    edge: isPale ? `hsl(${hue} ${saturation}% ${edgeLight}%)` : undefined,
    dashed: Boolean(look & LOOK.restored),
    italic: Boolean(look & LOOK.inlined),
    hatched: Boolean(look & LOOK.unnamed),
  };
}

/** A small sample of a look, for legends and tables. @param {number} look */
export function swatch(look) {
  const { fill, edge, dashed, hatched } = styleOfLook(look);
  const sample = element('span', { className: 'swatch', title: describeLook(look) });
  const stripes = `repeating-linear-gradient(135deg, #8888 0 1px, transparent 1px 3px), `;
  sample.style.background = (hatched ? stripes : '') + fill;
  sample.style.border = `1px ${dashed ? 'dashed' : 'solid'} ${edge ?? fill}`;
  return sample;
}
