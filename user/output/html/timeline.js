// The overview of all activity, and under it a lane for each process.

const LANE = 18;

class Timeline {
  // `state` is the page's; `change(values)` updates it.
  constructor(profile, state, change) {
    Object.assign(this, { profile, state, rows: [], cursor: null, dragged: null });
    this.overview = new Surface(byId('overview'), context => this.paintOverview(context));
    this.lanes = new Surface(byId('lanes'), context => this.paintLanes(context));
    this.axis = new TimeAxis(profile, this.overview);
    this.linkProcesses();
    const choose = process => {
      this.cursor = process ?? this.cursor;
      change({ process: process && process !== state.process ? process : null });
    };
    const drag = {
      preview: range => {
        this.dragged = range;
        this.draw();
      },
      choose: range => {
        this.dragged = null;
        change({ range });
      },
    };
    this.axis.listen(this.overview, { ...drag, click: () => change({ range: null }) });
    this.axis.listen(this.lanes, { ...drag, click: ({ y }) => choose(this.rowAt(y)) });
    this.lanes.box.addEventListener('mousemove', event => this.hover(event));
    const nudge = direction => event =>
      change({ range: this.axis.nudge(state.range, direction, event.shiftKey) });
    onKeys(this.lanes.box, {
      ArrowUp: () => this.move(-1),
      ArrowDown: () => this.move(1),
      PageUp: () => this.move(-10),
      PageDown: () => this.move(10),
      Enter: () => choose(this.cursor ?? this.rows[0]),
      ArrowLeft: nudge(-1),
      ArrowRight: nudge(1),
    });
  }

  // Puts the processes in the order of their tree. In the data, a parent precedes its children.
  linkProcesses() {
    const { processes, cells, duration } = this.profile;
    const roots = [];
    processes.forEach((process, id) => {
      if (!process) return;
      const parent = processes[process.parent];
      Object.assign(process, {
        id,
        parent,
        children: [],
        cells: [],
        depth: parent ? parent.depth + 1 : 0,
      });
      process.name = visible(process.name) || '[unknown]';
      process.end ??= duration;
      (parent?.children ?? roots).push(process);
    });
    cells.process.forEach((id, cell) => processes[id].cells.push(cell));
    this.tree = [];
    for (const pending = roots.reverse(); pending.length;) {
      const process = pending.pop();
      this.tree.push(process);
      for (let i = process.children.length; i--;) pending.push(process.children[i]);
    }
  }

  update(selection, chosen) {
    const { state, profile } = this;
    this.axis.view = state.view ?? [0, profile.ticks];
    const [from, to] = this.axis.view.map(tick => tick * profile.tick);
    this.chosen = chosen;
    this.weights = selection.byProcess;
    this.whole = this.weights.reduce((sum, weight) => sum + weight, 0);
    this.rows = this.tree.filter(
      ({ id, start, end }) => (start <= to && end >= from) || this.weights[id],
    );
    if (state.busiest) this.rows.sort((a, b) => this.weights[b.id] - this.weights[a.id]);
    this.rowOf = new Map(this.rows.map((process, row) => [process, row]));
    this.lanes.contentHeight = this.rows.length * LANE + 2;
    this.draw();
  }

  draw() {
    this.overview.draw();
    this.lanes.draw();
  }

  rowAt(y) {
    return this.rows[Math.floor(y / LANE)];
  }

  move(step) {
    const row = clamp((this.rowOf.get(this.cursor) ?? 0) + step, 0, this.rows.length - 1);
    this.cursor = this.rows[row];
    if (!this.cursor) return;
    this.lanes.reveal(row * LANE, (row + 1) * LANE);
    this.draw();
    showStatus(this.describe(this.cursor));
  }

  // Its life as lines of text, with the changes that lie nearest to `ns`.
  describe(process, ns = 0) {
    const at = time => `${(time / 1e9).toFixed(4)} s`;
    const { parent, changes } = process;
    const after = changes.findIndex(change => change.time >= ns);
    const first = Math.max(
      0,
      Math.min((after < 0 ? changes.length : after) - 3, changes.length - 6),
    );
    const near = changes.slice(first, first + 6);
    const others = changes.length - near.length + process.omitted;
    return [
      `${process.name}, pid ${process.pid}`,
      this.profile.formatWeight(this.state.event, this.weights[process.id]),
      visible(process.command),
      process.forked
        ? `${at(process.start)}  forked${parent ? ` by pid ${parent.pid}` : ''}`
        : 'already running',
      ...near.map(
        ({ time, exec, tid, name }) =>
          `${at(time)}  ${
            exec ? 'exec' : tid === process.pid ? 'renamed to' : `thread ${tid} renamed to`
          } ${visible(name)}`,
      ),
      others && plural(others, 'other change'),
      process.exited && `${at(process.end)}  exited`,
    ];
  }

  hover(event) {
    const { x, y } = this.lanes.pointOf(event);
    const process = !event.buttons && this.rowAt(y);
    if (process)
      tooltip.show(this.describe(process, this.axis.tickAt(x) * this.profile.tick), event);
    else tooltip.hide();
  }

  clipToAxis(context, surface) {
    context.save();
    context.beginPath();
    context.rect(LABEL_WIDTH - 4, surface.top, surface.width, surface.height);
    context.clip();
  }

  paintOverview(context) {
    if (!this.weights || this.axis.scale <= 0) return;
    const {
      axis,
      chosen,
      profile: { cells, events },
      state: { event, range },
    } = this;
    const { height } = this.overview;
    const everyone = new Activity(axis);
    const picked = new Activity(axis);
    for (let cell = 0; cell < cells.count; cell++) {
      if (cells.event[cell] !== event) continue;
      everyone.add(cell);
      if (!chosen || chosen[cells.process[cell]]) picked.add(cell);
    }
    const peak = (this.peak = everyone.peak);
    const one = everyone.oneThread(event);
    context.font = '11px system-ui, sans-serif';
    context.fillStyle = theme.colour('faint');
    const count = this.rows.length;
    const noun = count === 1 ? 'process' : 'processes';
    context.fillText(
      `${formatCount(count)} ${noun}. Click one, or drag a range.`,
      12,
      46,
      LABEL_WIDTH - 16,
    );
    if (one && peak) {
      const unit = events[event].spans ? 'threads waiting' : 'CPUs busy';
      context.fillText(`At most ${(peak / one).toFixed(1)} ${unit}`, 12, 28);
    }
    this.clipToAxis(context, this.overview);
    axis.paint(context, 9);
    everyone.paint(context, height - 1, height - 20, peak, Array(2).fill(theme.colour('line')));
    picked.paint(context, height - 1, height - 20, peak, ['user', 'kernel'].map(theme.colour));
    context.fillStyle = theme.colour('bad');
    for (const time of this.profile.losses.times)
      context.fillRect(axis.xOfTime(time) - 1, 15, 3, 6);
    axis.paintRange(context, this.dragged ?? range, 16, height);
    context.restore();
  }

  paintLanes(context) {
    if (!this.weights || this.axis.scale <= 0) return;
    const { top, height } = this.lanes;
    const first = Math.floor(top / LANE);
    const shown = this.rows.slice(first, first + height / LANE + 2);
    const pen = Object.fromEntries(
      ['text', 'faint', 'line', 'life', 'user', 'kernel', 'page', 'chosen', 'accent'].map(name => [
        name,
        theme.colour(name),
      ]),
    );
    context.font = `11px ${theme.colour('mono')}`;
    pen.step = context.measureText('m').width;
    shown.forEach((process, i) => this.paintLabel(context, pen, process, (first + i) * LANE));
    this.clipToAxis(context, this.lanes);
    if (!this.state.busiest) this.paintForks(context, pen, first, first + shown.length);
    shown.forEach((process, i) => this.paintLife(context, pen, process, (first + i) * LANE));
    this.axis.paintRange(context, this.dragged ?? this.state.range, top, height);
    context.restore();
  }

  paintLabel(context, pen, process, y) {
    const weight = this.weights[process.id];
    const x = 12 + (this.state.busiest ? 0 : 7 * Math.min(process.depth, 8));
    const middle = y + LANE / 2;
    if (this.chosen?.[process.id]) {
      context.fillStyle = pen.chosen;
      context.fillRect(0, y, this.lanes.width, LANE);
    }
    if (process === (this.cursor ?? this.rows[0]) && this.lanes.box.matches(':focus-visible')) {
      context.fillStyle = pen.accent;
      context.fillRect(2, y + 1, 4, LANE - 2);
    }
    context.fillStyle = weight ? pen.text : pen.faint;
    context.fillText(fitText(process.name, LABEL_WIDTH - 112 - x, pen.step), x, middle);
    context.textAlign = 'right';
    if (weight) context.fillText(formatShare(weight, this.whole), LABEL_WIDTH - 8, middle);
    context.fillStyle = pen.faint;
    context.fillText(process.pid, LABEL_WIDTH - 62, middle);
    context.textAlign = 'left';
  }

  // A line from the parent's lane down to the child's, at the instant of the fork.
  paintForks(context, pen, first, end) {
    context.fillStyle = pen.line;
    for (let row = first; row < this.rows.length; row++) {
      const process = this.rows[row];
      const above = this.rowOf.get(process.parent);
      if (!process.forked || !(above < end)) continue;
      const from = Math.max(above, first - 1);
      context.fillRect(
        Math.round(this.axis.xOfTime(process.start)),
        (from + 0.5) * LANE,
        1,
        (Math.min(row, end) - from) * LANE,
      );
    }
  }

  paintLife(context, pen, process, y) {
    const {
      axis,
      state: { event },
      profile: { cells },
    } = this;
    const [from, to] = [process.start, process.end].map(ns =>
      Math.round(clamp(axis.xOfTime(ns), 0, this.lanes.width)),
    );
    const middle = y + LANE / 2;
    const activity = new Activity(axis);
    for (const cell of process.cells) if (cells.event[cell] === event) activity.add(cell);
    context.fillStyle = pen.life;
    context.fillRect(from, y + 3, Math.max(to - from, 1), LANE - 6);
    // One busy thread fills a lane, unless the process has several or nothing was that busy.
    const { peak } = activity;
    const one = Math.min(activity.oneThread(event) || Infinity, this.peak);
    activity.paint(context, y + LANE - 3, LANE - 6, peak < 2.1 * one ? one : peak, [
      pen.user,
      pen.kernel,
    ]);
    context.fillStyle = pen.faint;
    if (process.forked) {
      context.fillRect(from, y, 1, LANE / 2);
      context.fillRect(from, middle - 1, 4, 1);
    }
    if (process.exited) context.fillRect(to, y + 3, 2, LANE - 6);
    this.paintChanges(context, pen, process, middle);
  }

  // Each exec and rename of the process is labelled where its name fits before the next.
  paintChanges(context, pen, process, middle) {
    const { axis } = this;
    let limit = this.lanes.width;
    const label = (name, x) => {
      const text = fitText(visible(name), limit - x - 12, pen.step);
      context.fillStyle = pen.text;
      context.fillText(text, x + 7, middle);
      limit = x;
    };
    const labelled = process.changes.filter(({ exec, tid }) => exec || tid === process.pid);
    for (const { time, exec, tid } of process.changes) {
      const x = axis.xOfTime(time);
      context.beginPath();
      if (exec)
        for (const [dx, dy] of [
          [-4, 0],
          [0, -5],
          [4, 0],
          [0, 5],
        ])
          context.lineTo(x + dx, middle + dy);
      else context.arc(x, middle, tid === process.pid ? 3.5 : 2, 0, 2 * Math.PI);
      context.fillStyle = exec ? pen.text : pen.page;
      context.strokeStyle = pen.text;
      context.fill();
      if (!exec) context.stroke();
    }
    const start = Math.max(axis.xOfTime(process.start), LABEL_WIDTH);
    // A child that soon ran a program, and nothing else, is named well enough on the left.
    if (!labelled.length || (labelled.length === 1 && axis.xOfTime(labelled[0].time) < start + 30))
      return;
    for (const { time, name } of labelled.reverse()) label(name, axis.xOfTime(time));
    label(process.firstName, start);
  }
}
