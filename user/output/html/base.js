// What every page needs: its data, the theme, text, a tooltip and a scrolling canvas.
// Names come from other users: they reach the page only as text nodes and canvas text.
'use strict';

const byId = id => document.getElementById(id);
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Controls and direction overrides could make one name look like another.
const visible = text => text.replace(/[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g, '_');

// Gives the page's JSON, and a function that reads the next of the numbers that follow it.
async function loadData() {
  const text = atob(byId('data').textContent);
  const packed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
  const stream = new Response(packed).body.pipeThrough(new DecompressionStream('gzip'));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const end = bytes.includes(0) ? bytes.indexOf(0) : bytes.length;
  let at = end + 1;
  const nextNumber = () => {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = bytes[at++];
      value += (byte & 127) * scale;
      if (!(byte & 128)) return value;
    }
  };
  return { json: JSON.parse(new TextDecoder().decode(bytes.subarray(0, end))), nextNumber };
}

// Runs `main` on the data. The body's data-state becomes "ready" or "failed".
function startPage(main) {
  loadData()
    .then(main)
    .then(
      () => {
        document.body.dataset.state = 'ready';
      },
      error => {
        document.body.replaceChildren(
          element(
            'p',
            { className: 'failure' },
            `This page cannot be shown: the file is damaged, or the browser is too old. (${error})`,
          ),
        );
        document.body.dataset.state = 'failed';
        throw error;
      },
    );
}

// Follows the system until it is toggled. A change sends the window a "theme" event.
const theme = {
  dark: false,
  set(dark) {
    this.dark = dark;
    document.documentElement.dataset.theme = dark ? 'dark' : 'light';
    dispatchEvent(new Event('theme'));
  },
  toggle() {
    this.set(!this.dark);
  },
  colour: name => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`),
};
const systemIsDark = matchMedia('(prefers-color-scheme: dark)');
systemIsDark.addEventListener('change', () => theme.set(systemIsDark.matches));
theme.set(systemIsDark.matches);

const countFormat = new Intl.NumberFormat('en-US');
const formatCount = count => countFormat.format(count);
const plural = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
const formatShare = (part, whole) => `${(whole ? (100 * part) / whole : 0).toFixed(2)}%`;

function formatTime(ns) {
  const [scale, unit] = [
    [1e9, 's'],
    [1e6, 'ms'],
    [1e3, 'µs'],
  ].find(([s]) => ns >= s) ?? [1, 'ns'];
  const value = ns / scale;
  return `${value.toFixed(scale === 1 || value >= 100 ? 0 : value >= 10 ? 1 : 2)} ${unit}`;
}

// A test for names: a substring in any case, or /a regular expression/. Null for no query.
function matcher(query) {
  const pattern = /^\/(.+)\/(i?)$/.exec(query);
  if (pattern) {
    try {
      const expression = new RegExp(pattern[1], pattern[2]);
      return name => expression.test(name);
    } catch {
      /* It is searched for as it is. */
    }
  }
  const lower = query.toLowerCase();
  return query ? name => name.toLowerCase().includes(lower) : null;
}

const tooltip = {
  box: document.body.appendChild(element('div', { className: 'tooltip', hidden: true })),
  show(lines, event) {
    this.box.replaceChildren(
      ...lines
        .filter(Boolean)
        .map(line => element('div', {}, line.length > 600 ? `${line.slice(0, 600)}…` : line)),
    );
    this.box.hidden = false;
    this.box.style.left = '0';
    const { width, height } = this.box.getBoundingClientRect();
    const below = event.clientY + 18;
    this.box.style.left = `${clamp(event.clientX + 12, 0, innerWidth - width - 4)}px`;
    this.box.style.top = `${below + height > innerHeight ? event.clientY - height - 8 : below}px`;
  },
  hide() {
    this.box.hidden = true;
  },
};

// Calls `handlers[event.key]`, unless the key is meant for the browser or for a text field.
function onKeys(target, handlers) {
  target.addEventListener('keydown', event => {
    const typing = event.target !== target && event.target.matches('input, select');
    if (
      typing ||
      event.defaultPrevented ||
      event.ctrlKey ||
      event.metaKey ||
      event.altKey ||
      !Object.hasOwn(handlers, event.key)
    )
      return;
    event.preventDefault();
    tooltip.hide();
    handlers[event.key](event);
  });
}

// A canvas that covers only the visible part of its tall content. `paint(context)` draws in the
// content's coordinates.
class Surface {
  constructor(box, paint) {
    this.box = box;
    this.paint = paint;
    this.canvas = element('canvas');
    this.content = element('div', {}, this.canvas);
    box.classList.add('surface');
    box.append(this.content);
    box.addEventListener('scroll', () => this.draw());
    box.addEventListener('mouseleave', () => tooltip.hide());
    for (const type of ['focus', 'blur']) box.addEventListener(type, () => this.draw());
    addEventListener('theme', () => this.draw());
    new ResizeObserver(() => this.draw()).observe(box);
  }

  get width() {
    return this.box.clientWidth;
  }
  get height() {
    return this.box.clientHeight;
  }
  get top() {
    return this.box.scrollTop;
  }
  set contentHeight(pixels) {
    this.content.style.height = `${pixels}px`;
  }

  draw() {
    const { canvas, width, height } = this;
    if (!width || !height) return;
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    canvas.style.width = `${width}px`;
    canvas.style.height = `${height}px`;
    const context = canvas.getContext('2d');
    context.scale(devicePixelRatio, devicePixelRatio);
    context.translate(0, -this.top);
    context.textBaseline = 'middle';
    this.paint(context);
  }

  pointOf(event) {
    const { left, top } = this.canvas.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top + this.top };
  }

  reveal(top, bottom) {
    this.box.scrollTop = Math.min(top, Math.max(this.top, bottom - this.height));
  }
}

// As much of `text` as fits, in a font whose characters are `step` wide.
function fitText(text, width, step) {
  const room = Math.floor(width / step);
  if (text.length <= room) return text;
  return room < 3 ? '' : `${text.slice(0, room - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}
