// The differential flame graph and the table of changes. diff_html.c writes the data.

const VERDICTS = ['slower', 'faster', 'noise'];
const CALL_FIELDS = 5;
const MAX_TABLE_ROWS = 500;
const NAME_COLUMNS = { comm: 'Command', cgroup: 'Cgroup', dso: 'Object', sym: 'Symbol' };

class CallTree {
  constructor({ routines, calls }) {
    this.routines = routines;
    this.calls = calls;
    const count = calls.length / CALL_FIELDS;
    this.callee = new Uint32Array(count);
    this.sibling = new Uint32Array(count);
    for (let id = 1; id < count; id++) {
      const caller = calls[id * CALL_FIELDS];
      this.sibling[id] = this.callee[caller];
      this.callee[caller] = id;
    }
  }

  // `side` is "before" or "after": whose amount gives the width.
  node(id, side) {
    const [, routine, before, after, verdict] = this.calls.slice(id * CALL_FIELDS, (id + 1) * CALL_FIELDS);
    const [name, object] = this.routines[routine].map(visible);
    const node = { key: id, name: id ? name || object : 'all', object, before, after, verdict: VERDICTS[verdict] };
    return Object.assign(node, { value: node[side] });
  }

  children(node, side) {
    const found = [];
    for (let id = this.callee[node.key]; id; id = this.sibling[id]) found.push(this.node(id, side));
    return found.filter(child => child.value).sort((a, b) => (a.name > b.name) - (a.name < b.name));
  }
}

// Deeper the more of the larger amount has changed.
function fillOf({ verdict, before, after }) {
  if (verdict === 'noise') return theme.dark ? 'hsl(220 8% 25%)' : 'hsl(220 10% 90%)';
  const strength = Math.sqrt(Math.abs(after - before) / Math.max(before, after, 1));
  const light = theme.dark ? 22 + 22 * strength : 92 - 28 * strength;
  return `hsl(${verdict === 'slower' ? 6 : 212} ${theme.dark ? 65 : 85}% ${light}%)`;
}

function formatPercent({ before, after }) {
  if (!before || !after) return before ? 'gone' : 'new';
  return `${after < before ? '' : '+'}${(100 * (after - before) / before).toFixed(1)}%`;
}

function describeRecording(label, side) {
  const flaws = [[side.lost_samples, 'lost sample'], [side.lost_events, 'lost event'],
    [side.missed_ticks, 'missed tick'], [side.damaged_chunks, 'damaged chunk']]
    .filter(([count]) => count).map(([count, noun]) => plural(count, noun));
  if (!side.finished) flaws.push('unfinished');
  const duration = side.duration_ns ? ` in ${formatTime(side.duration_ns)}` : '';
  return element('div', {}, element('b', {}, `${label} `), visible(side.path),
    element('span', { className: 'faint' },
      ` · ${visible(side.target).slice(0, 120)} · ${plural(side.samples, 'sample')}${duration} · `),
    element('span', { className: flaws.length ? 'lossy' : 'faint' }, flaws.join(', ') || 'nothing lost'));
}

class DiffPage {
  constructor({ diff, trees }) {
    Object.assign(this, { diff, trees, side: 'after', test: null });
    this.flame = new Flame(byId('flame'), {
      children: node => this.tree.children(node, this.side),
      style: node => ({ fill: fillOf(node), marked: this.test?.(node.name) }),
      describe: node => [node.name, node.object, this.describe(node)],
      onCursor: node => { byId('cursor').textContent = `${node.name}: ${this.describe(node)}`; },
    });
    byId('recordings').append(describeRecording('Before', diff.before), describeRecording('After', diff.after));
    byId('event').append(...diff.events.map(({ event }) => element('option', {}, visible(event))));
    byId('event').hidden = diff.events.length < 2;
    this.listen();
    this.showLegend();
    this.showEvent();
  }

  listen() {
    const actions = {
      before: () => this.showSide('before'),
      after: () => this.showSide('after'),
      reset: () => this.flame.zoom(this.flame.root),
      theme: () => theme.toggle(),
    };
    for (const [id, action] of Object.entries(actions)) byId(id).addEventListener('click', action);
    onKeys(document.body, { b: actions.before, a: actions.after, Escape: actions.reset, t: actions.theme,
      '/': () => byId('search').select() });
    byId('event').addEventListener('change', () => this.showEvent());
    byId('search').addEventListener('input', () => this.search());
    addEventListener('theme', () => this.showLegend());
  }

  format(amount) {
    if (!amount) return '0';
    return this.event.unit === 'ns' ? formatTime(amount) : formatCount(amount);
  }

  formatChange({ before, after }) {
    return (after > before ? '+' : after < before ? '-' : '') + this.format(Math.abs(after - before));
  }

  describe(change) {
    return `${this.format(change.before)} → ${this.format(change.after)}, ${this.formatChange(change)} ` +
      `(${formatPercent(change)}), ${change.verdict === 'noise' ? 'within noise' : change.verdict}`;
  }

  showLegend() {
    byId('legend').replaceChildren(...VERDICTS.map(verdict => {
      const key = element('span', {}, verdict === 'noise' ? 'within noise' : verdict);
      key.style.background = fillOf({ verdict, before: 1, after: 2 });
      return key;
    }));
  }

  showEvent() {
    const index = byId('event').selectedIndex;
    const { normalize, fails, threshold } = this.diff;
    this.event = this.diff.events[index];
    this.tree = new CallTree(this.trees[index]);
    byId('total').className = this.event.total.verdict;
    byId('total').textContent = `${visible(this.event.event)}: ${this.describe(this.event.total)}` +
      (normalize === 'none' ? '' : `; After is scaled by ${this.event.after_scale.toPrecision(3)}, ` +
        `to the same ${normalize === 'share' ? 'total' : normalize}`) +
      (fails ? `; fails the threshold of ${threshold}%` : '');
    byId('cursor').textContent = 'Click a frame to zoom. Code that is gone shows with the widths of Before.';
    this.showSide(this.side, false);
    this.showRows();
  }

  showSide(side, keepZoom = true) {
    this.side = side;
    for (const id of ['before', 'after']) byId(id).setAttribute('aria-pressed', id === side);
    this.flame.show(this.tree.node(0, side), keepZoom);
  }

  search() {
    this.test = matcher(byId('search').value);
    this.flame.draw();
    this.showRows();
  }

  // Choosing a row marks its frames.
  makeRow(row, keys) {
    const cells = [row.fails ? 'fails' : row.verdict, this.formatChange(row), formatPercent(row),
      this.format(row.before), this.format(row.after), ...keys.map(key => visible(row[key]))];
    const line = element('tr', { className: row.verdict, tabIndex: 0 }, ...cells.map(text => element('td', {}, text)));
    const mark = () => {
      const name = visible(row.sym ?? row.dso ?? row.comm ?? row.cgroup);
      this.marked = this.marked === row ? null : row;
      this.test = this.marked ? text => text === name : matcher(byId('search').value);
      this.flame.draw();
    };
    line.addEventListener('click', mark);
    onKeys(line, { Enter: mark });
    return line;
  }

  showRows() {
    const keys = Object.keys(this.event.rows[0]).filter(key => Object.hasOwn(NAME_COLUMNS, key));
    const test = matcher(byId('search').value);
    const rows = this.event.rows.filter(row => !test || keys.some(key => test(row[key])));
    const headings = ['Verdict', this.diff.children ? 'Change in total' : 'Change in self', 'Percent',
      'Before', 'After', ...keys.map(key => NAME_COLUMNS[key])];
    byId('headings').replaceChildren(...headings.map(text => element('th', {}, text)));
    byId('rows').replaceChildren(...rows.slice(0, MAX_TABLE_ROWS).map(row => this.makeRow(row, keys)));
    byId('more').textContent = rows.length > MAX_TABLE_ROWS
      ? `${plural(rows.length - MAX_TABLE_ROWS, 'more row')}; search to find them.` : '';
  }
}

let diffPage;
startPage(({ json }) => { diffPage = new DiffPage(json); });
