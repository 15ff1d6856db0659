// How kinds of frame are told apart. The numbers are those of `enum look` in names.h.
// Hue tells whose code it is; inlined frames are pale and italic, unnamed ones dull and hatched.

const LOOK = {
  user: 0,
  kernel: 1,
  jit: 2,
  thread: 3,
  truncated: 4,
  kind: 7,
  inlined: 8,
  unnamed: 16,
  language: 32,
};
const LOOK_NAMES = ['user', 'kernel', 'JIT', 'thread', 'callers missing'];
const LOOK_HUES = [
  [30, 90],
  [210, 72],
  [135, 48],
  [220, 12],
  [355, 75],
];
// By `enum language`.
const LANGUAGES = [
  null,
  { name: 'Java', hues: [175, 50] },
  { name: 'Python', hues: [53, 72] },
  { name: 'PHP', hues: [255, 62] },
  { name: 'JavaScript', hues: [88, 56] },
  { name: 'Ruby', hues: [325, 66] },
];

const languageOf = look => LANGUAGES[Math.floor(look / LOOK.language)];
const isFunctionLook = look => (look & LOOK.kind) <= LOOK.jit;

function describeLook(look) {
  return [
    languageOf(look)?.name ?? LOOK_NAMES[look & LOOK.kind],
    look & LOOK.inlined && 'inlined',
    look & LOOK.unnamed && 'unnamed',
  ]
    .filter(Boolean)
    .join(', ');
}

// The same name always gets the same shade, and neighbours differ a little.
function shadeOf(name) {
  let hash = 0;
  for (let i = 0; i < name.length && i < 200; i++)
    hash = Math.imul(hash ^ name.charCodeAt(i), 16777619);
  return ((hash >>> 8) % 101) / 50 - 1;
}

function styleOfLook(look, name = '') {
  const shade = name && isFunctionLook(look) ? shadeOf(name) : 0;
  let [hue, saturation] = languageOf(look)?.hues ?? LOOK_HUES[look & LOOK.kind];
  let light = theme.dark ? 34 + 3 * shade : 73 + 3 * shade;
  if (theme.dark) saturation *= 0.72;
  if ((look & LOOK.kind) === LOOK.thread) light += theme.dark ? -6 : 12;
  if (look & LOOK.unnamed) {
    saturation *= (look & LOOK.kind) === LOOK.user ? 0.14 : 0.55;
    light += theme.dark ? -4 : 8;
  }
  const edge = `hsl(${hue + 9 * shade} ${saturation}% ${theme.dark ? 42 : 66}%)`;
  if (look & LOOK.inlined) light = theme.dark ? 17 : 92;
  return {
    fill: `hsl(${hue + 9 * shade} ${saturation}% ${light}%)`,
    edge: look & LOOK.inlined ? edge : null,
    italic: Boolean(look & LOOK.inlined),
    hatched: Boolean(look & LOOK.unnamed),
  };
}

const hatchColour = () => (theme.dark ? '#ffffff1c' : '#0000001c');

// A small sample of a look, for legends and tables.
function swatch(look) {
  const { fill, edge, hatched } = styleOfLook(look);
  const sample = element('span', { className: 'swatch', title: describeLook(look) });
  const stripes = `repeating-linear-gradient(135deg, #8888 0 1px, transparent 1px 3px), `;
  sample.style.background = (hatched ? stripes : '') + fill;
  sample.style.borderColor = edge ?? fill;
  return sample;
}
