// Joins the views. Every action changes `state`, and `change` redraws what depends on that part.

class Page {
  constructor(profile) {
    this.profile = profile;
    this.events = profile.events
      .map((event, id) => ({ ...event, id }))
      .filter(event => event.total);
    this.state = {};
    this.timeline = new Timeline(profile, this.state, values => this.change(values));
    this.flame = new Flame(byId('flame'), {
      children: frame => this.tree.children(frame),
      style: frame => this.styleOf(frame),
      describe: frame => this.describe(frame),
      onCursor: frame => this.onFrame(frame),
      onZoom: frame => {
        byId('unzoom').disabled = !frame.parent;
      },
    });
    this.functionTable = new Table(byId('functions'), functionColumns(this), {
      sortBy: 0,
      eager: true,
      choose: ({ item }) => this.choose(item),
    });
    this.lineTable = new Table(byId('lines'), lineColumns(this), {
      sortBy: 0,
      choose: ({ item }) => this.choose(item.owner),
    });
    this.listen();
    showHeader(profile);
    showLegend(this.profile.tagLook);
    this.change({
      event: (this.events.find(event => !event.spans) ?? this.events[0])?.id ?? 0,
      range: null,
      view: null,
      process: null,
      descendants: false,
      busiest: this.timeline.tree.length > 8,
      inlined: profile.countsInlined,
      inverted: false,
      merged: null,
      chosen: null,
      query: '',
    });
  }

  get spans() {
    return Boolean(this.profile.events[this.state.event]?.spans);
  }
  format(weight) {
    return this.profile.formatWeight(this.state.event, weight);
  }

  change(values) {
    const { state } = this;
    const differs = Object.keys(values).filter(key => values[key] !== state[key]);
    const changed = (...keys) => keys.some(key => differs.includes(key));
    Object.assign(state, values);
    if (changed('inlined')) this.profile.countInlined(state.inlined);
    const filtered = changed('event', 'range', 'process', 'descendants', 'inlined');
    if (filtered) this.select();
    if (filtered || changed('view', 'busiest'))
      this.timeline.update(this.selection, this.processes);
    if (filtered || changed('query')) this.search();
    if (filtered || changed('chosen', 'query')) this.showLines();
    if (changed('chosen')) this.functionTable.select(state.chosen);
    if (filtered || changed('inverted', 'merged')) {
      this.tree = new FrameTree(this.selection, state.inverted, state.merged);
      this.flame.show(this.tree.root, !changed('inverted', 'merged', 'inlined'));
      showStatus(this.describe(this.flame.zoomed));
    } else {
      this.flame.draw();
    }
    this.showControls();
  }

  select() {
    const { profile, state } = this;
    this.processes = state.process && new Uint8Array(profile.processes.length);
    for (const process of state.process ? this.timeline.tree : []) {
      this.processes[process.id] =
        process === state.process || (state.descendants && this.processes[process.parent?.id]);
    }
    this.selection = new SampleSet(profile, state.event, state.range, this.processes);
    this.functionRows = this.selection
      .sumBy(profile.tagFunction, profile.functions)
      .filter(row => isFunctionLook(row.item.look));
    this.lineRows = this.selection.sumBy(profile.tagLine, profile.lines);
  }

  search() {
    const { selection } = this;
    const test = matcher(this.state.query);
    const matches = (this.matches = test && this.profile.functions.map(({ name }) => test(name)));
    const matched = test && selection.totalOf(selection.outermost(id => matches[id]));
    const rows = this.functionRows.filter(row => !test || matches[row.item.id]);
    byId('matched').textContent = test ? `${formatShare(matched, selection.weight)} matched` : '';
    byId('function-count').textContent =
      `${formatCount(rows.length)} in ${this.format(selection.weight)}`;
    const unit = this.profile.events[this.state.event]?.unit ?? 'sample';
    this.functionTable.headings[1].firstChild.textContent =
      this.spans ? 'Time' : `${unit[0].toUpperCase()}${unit.slice(1)}s`;
    this.functionTable.show(
      rows,
      selection.weight ? 'No function matches the search.' : 'No samples here.',
    );
  }

  showLines() {
    const {
      matches,
      state: { chosen },
    } = this;
    const rows = this.lineRows.filter(({ item: { owner } }) =>
      chosen ? owner === chosen : !matches || matches[owner.id],
    );
    const known = rows.reduce((sum, row) => sum + row.self, 0);
    byId('lines-note').textContent =
      chosen || matches || !rows.length
        ? ''
        : `cover ${formatShare(known, this.selection.weight)} of self time`;
    this.lineTable.show(
      rows,
      (this.profile.lines.length ? 'No source lines are known here. ' : '') +
        'Lines come from debug information: build with -g or install the debug files, ' +
        'then export again.',
    );
  }

  styleOf({ owner, look, name }) {
    const style = styleOfLook(look, name);
    style.marked = owner && (owner === this.state.chosen || this.matches?.[owner.id]);
    style.dim = this.matches && !style.marked;
    return style;
  }

  describe(frame) {
    const { weight } = this.selection;
    const amount = value => `${this.format(value)}, ${formatShare(value, weight)}`;
    const isFunction = isFunctionLook(frame.look);
    return [
      frame.name,
      amount(frame.value),
      isFunction && !this.state.inverted && `self ${amount(this.tree.selfOf(frame))}`,
      frame.owner && [frame.owner.object, describeLook(frame.look)].filter(Boolean).join(', '),
    ];
  }

  choose(chosen) {
    this.change({ chosen });
    this.flame.reveal(frame => frame.owner === chosen);
  }

  onFrame(frame) {
    this.change({ chosen: isFunctionLook(frame.look) ? frame.owner : null });
    showStatus(this.describe(frame));
  }

  showControls() {
    const { state, profile } = this;
    const press = (id, pressed) => {
      byId(id).ariaPressed = String(Boolean(pressed));
    };
    const chip = (id, text) => Object.assign(byId(id), { hidden: !text, textContent: `${text} ×` });
    const seconds = tick =>
      Number((Math.min(tick * profile.tick, profile.duration) / 1e9).toFixed(4));
    [byId('from').value, byId('to').value] = (state.range ?? [0, profile.ticks]).map(seconds);
    byId('clear-range').hidden = !state.range;
    byId('magnify').hidden = !state.range && !state.view;
    byId('magnify').textContent = this.canMagnify ? 'Zoom to range' : 'Show whole time';
    chip('clear-process', state.process && `${state.process.name} ${state.process.pid}`);
    chip('clear-function', state.chosen?.name);
    byId('descendants').hidden = !state.process?.children.length;
    byId('merge').disabled = !state.chosen && !state.merged;
    if (byId('search').value !== state.query) byId('search').value = state.query;
    press('descendants', state.descendants);
    press('busiest', state.busiest);
    byId('inlined').hidden = !profile.hasInlined;
    press('inlined', state.inlined);
    press('invert', state.inverted);
    press('merge', state.merged);
    for (const { id } of this.events) press(`event-${id}`, id === state.event);
  }

  get canMagnify() {
    return this.state.range && this.state.range !== this.state.view;
  }

  readRange() {
    const { tick, ticks, duration } = this.profile;
    const [from, to] = [
      ['from', 0],
      ['to', duration],
    ].map(([id, otherwise]) => {
      const ns = byId(id).value === '' ? otherwise : byId(id).valueAsNumber * 1e9;
      return ns > duration - tick / 2 ? ticks : Math.max(0, Math.round(ns / tick));
    });
    this.change({ range: from < to && to - from < ticks ? [from, to] : null });
  }

  // Escape takes back one thing at a time.
  stepBack() {
    const key = ['query', 'merged', 'chosen', 'process', 'range', 'view'].find(
      name => this.state[name],
    );
    if (this.flame.zoomed.parent) this.flame.zoom(this.flame.root);
    else if (key) this.change({ [key]: key === 'query' ? '' : null });
  }

  listen() {
    const { state, events } = this;
    const toggle = key => () => this.change({ [key]: !state[key] });
    const clicks = {
      theme: () => theme.toggle(),
      help: () => byId('help-dialog').showModal(),
      inlined: () => this.change({ inlined: !state.inlined, merged: null, chosen: null }),
      invert: toggle('inverted'),
      busiest: toggle('busiest'),
      descendants: toggle('descendants'),
      merge: () => this.change({ merged: state.merged ? null : state.chosen }),
      magnify: () => this.change({ view: this.canMagnify ? state.range : null }),
      unzoom: () => this.flame.zoom(this.flame.root),
      'clear-range': () => this.change({ range: null, view: null }),
      'clear-process': () => this.change({ process: null }),
      'clear-function': () => this.change({ chosen: null }),
    };
    for (const [id, action] of Object.entries(clicks)) byId(id).onclick = action;
    byId('events').append(
      ...events.map(({ id, name, total }) =>
        element(
          'button',
          { id: `event-${id}`, onclick: () => this.change({ event: id }) },
          `${visible(name)}: ${this.profile.formatWeight(id, total)}`,
        ),
      ),
    );
    byId('from').onchange = byId('to').onchange = () => this.readRange();
    byId('search').oninput = event => {
      this.change({ query: event.target.value });
      this.flame.reveal(frame => this.matches?.[frame.owner?.id]);
    };
    onKeys(byId('search'), {
      Enter: () => focusOn('functions'),
      Escape: () => {
        this.change({ query: '' });
        focusOn('flame');
      },
    });
    for (const id of ['from', 'to']) onKeys(byId(id), { Escape: () => focusOn('lanes') });
    const nextEvent = () =>
      events[(events.findIndex(({ id }) => id === state.event) + 1) % events.length];
    onKeys(document, {
      1: () => focusOn('lanes'),
      2: () => focusOn('flame'),
      3: () => focusOn('functions'),
      4: () => focusOn('lines'),
      '/': () => focusOn('search'),
      '?': clicks.help,
      i: clicks.invert,
      n: clicks.inlined,
      m: clicks.merge,
      z: clicks.magnify,
      d: clicks.descendants,
      b: clicks.busiest,
      t: clicks.theme,
      e: () => this.change({ event: nextEvent()?.id ?? 0 }),
      Escape: () => this.stepBack(),
    });
    addEventListener('theme', () => {
      showLegend(this.profile.tagLook);
      this.functionTable.redraw();
    });
  }
}

startPage(data => {
  window.page = new Page(new Profile(data));
});
