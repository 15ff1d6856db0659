// The timeline's horizontal axis, and choosing a range on it. Positions are in ticks.

const LABEL_WIDTH = 250;
const DRAG_THRESHOLD = 4;

class TimeAxis {
  constructor(profile, surface) {
    this.profile = profile;
    this.surface = surface;
    this.view = [0, profile.ticks];
  }

  get right() {
    return this.surface.width - 6;
  }
  get scale() {
    return (this.right - LABEL_WIDTH) / (this.view[1] - this.view[0]);
  }
  x(tick) {
    return LABEL_WIDTH + (tick - this.view[0]) * this.scale;
  }
  xOfTime(ns) {
    return this.x(ns / this.profile.tick);
  }

  tickAt(x) {
    return clamp(Math.round(this.view[0] + (x - LABEL_WIDTH) / this.scale), ...this.view);
  }

  // A bar is a whole number of sampling periods, or steady work would look striped.
  get ticksPerBar() {
    const { hz, tick } = this.profile;
    const period = hz ? Math.max(1, Math.round(1e9 / hz / tick)) : 1;
    return period * Math.ceil(3 / this.scale / period);
  }

  paint(context, y) {
    const [from, to] = this.view.map(tick => (tick * this.profile.tick) / 1e9);
    const least = ((to - from) * 90) / (this.right - LABEL_WIDTH);
    const power = Math.floor(Math.log10(least));
    const step = [1, 2, 5, 10].map(n => n * 10 ** power).find(n => n >= least);
    for (let i = Math.ceil(from / step); i * step < to; i++) {
      const x = Math.round(this.xOfTime(i * step * 1e9));
      context.fillStyle = theme.colour('line');
      context.fillRect(x, 0, 1, this.surface.height);
      context.fillStyle = theme.colour('faint');
      const text = `${Number((i * step).toPrecision(12))} s`;
      if (x + context.measureText(text).width < this.right) context.fillText(text, x + 4, y);
    }
  }

  // Fades what lies outside the range.
  paintRange(context, range, top, height) {
    if (!range) return;
    const [from, to] = range.map(tick => clamp(this.x(tick), LABEL_WIDTH, this.right));
    context.globalAlpha = 0.62;
    context.fillStyle = theme.colour('page');
    context.fillRect(LABEL_WIDTH, top, from - LABEL_WIDTH, height);
    context.fillRect(to, top, this.right + 6 - to, height);
    context.globalAlpha = 1;
    context.fillStyle = theme.colour('accent');
    for (const x of [from, to]) context.fillRect(Math.round(x), top, 1, height);
  }

  // Calls `preview(range)` during a drag and `choose(range)` after it, or else `click(point)`.
  listen(surface, { preview, choose, click }) {
    const { canvas } = surface;
    let start = null;
    let range = null;
    canvas.addEventListener('pointerdown', event => {
      if (event.button) return;
      start = surface.pointOf(event);
      range = null;
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener('pointermove', event => {
      const { x } = surface.pointOf(event);
      if (!start || (!range && Math.abs(x - start.x) < DRAG_THRESHOLD)) return;
      range = [this.tickAt(Math.min(x, start.x)), this.tickAt(Math.max(x, start.x))];
      preview(range);
    });
    canvas.addEventListener('pointerup', () => {
      if (start && range) choose(range[0] < range[1] ? range : null);
      else if (start) click(start);
      start = null;
    });
    canvas.addEventListener('pointercancel', () => {
      start = null;
      preview(null);
    });
  }

  // The range after an arrow key: moved by its own length, or resized at its end.
  nudge(range, direction, resize) {
    const { ticks } = this.profile;
    if (!range) {
      const [from, to] = this.view;
      const tenth = Math.ceil((to - from) / 10);
      return direction > 0 ? [from, from + tenth] : [to - tenth, to];
    }
    const length = range[1] - range[0];
    if (resize) {
      return [range[0], clamp(range[1] + direction * Math.ceil(length / 4), range[0] + 1, ticks)];
    }
    const from = clamp(range[0] + direction * length, 0, ticks - length);
    return [from, from + length];
  }
}

// Bars of user and kernel weight along the axis.
class Activity {
  constructor(axis) {
    this.axis = axis;
    this.step = axis.ticksPerBar;
    this.first = Math.floor(axis.view[0] / this.step);
    this.all = new Float64Array(Math.ceil(axis.view[1] / this.step) - this.first);
    this.kernel = new Float64Array(this.all.length);
  }

  add(cell) {
    const { first, step } = this;
    const { profile } = this.axis;
    const { cells, tag, tagLook } = profile;
    const inKernel = (tagLook[tag[cells.node[cell]]] & LOOK.kind) === LOOK.kernel;
    const last = Math.min(Math.floor(cells.tick[cell] / step), first + this.all.length - 1);
    for (let bar = Math.max(Math.floor(cells.first[cell] / step), first); bar <= last; bar++) {
      const weight = profile.weightIn(cell, bar * step, (bar + 1) * step);
      this.all[bar - first] += weight;
      if (inKernel) this.kernel[bar - first] += weight;
    }
  }

  get peak() {
    return this.all.reduce((a, b) => Math.max(a, b), 0);
  }

  // The weight of a bar in which one thread ran, or waited, throughout; 0 if that is unknown.
  oneThread(event) {
    const { hz, tick, events } = this.axis.profile;
    if (events[event]?.spans) return this.step * tick;
    return events[event]?.clock ? (this.step * tick * hz) / 1e9 : 0;
  }

  paint(context, bottom, height, full, colours) {
    const edge = bar => Math.round(this.axis.x((bar + this.first) * this.step));
    [this.all, this.kernel].forEach((weights, layer) => {
      context.fillStyle = colours[layer];
      weights.forEach((weight, bar) => {
        if (!weight) return;
        const whole = clamp((height * this.all[bar]) / full, 2, height);
        const tall = (whole * weight) / this.all[bar];
        context.fillRect(edge(bar), bottom - tall, edge(bar + 1) - edge(bar), tall);
      });
    });
  }
}
