// A sortable table whose rows enter the document only as they are scrolled to.
//
// A column is { title, width, className, value(row), cell(row), descending }.

const ROWS_AT_ONCE = 100;

class Table {
  // `choose(row)` is called for a click or Enter; with `eager`, also as the cursor moves.
  constructor(box, columns, { sortBy, choose, eager }) {
    Object.assign(this, { box, columns, choose, eager, rows: [], cursor: null });
    this.headings = columns.map((column, i) => {
      const heading = element(
        'th',
        { className: column.descending ? 'number' : '' },
        element('button', { onclick: () => this.sortBy(i) }, column.title),
      );
      heading.style.width = column.width ?? '';
      return heading;
    });
    this.body = element('tbody');
    this.note = element('p');
    box.append(
      element('table', {}, element('thead', {}, element('tr', {}, ...this.headings)), this.body),
      this.note,
    );
    box.classList.add('grid');
    box.tabIndex = 0;
    box.addEventListener('scroll', () => {
      if (box.scrollTop + 2 * box.clientHeight < box.scrollHeight) return;
      this.extend(this.body.rows.length + ROWS_AT_ONCE);
    });
    onKeys(box, {
      ArrowUp: () => this.move(-1),
      ArrowDown: () => this.move(1),
      PageUp: () => this.move(-10),
      PageDown: () => this.move(10),
      Home: () => this.move(-Infinity),
      s: () => this.sortBy((this.sorted + 1) % columns.length),
    });
    box.addEventListener('keydown', event => {
      const row = this.rows[this.cursorIndex];
      if (event.key === 'Enter' && event.target === box && row) choose(row);
    });
    this.sortBy(sortBy);
  }

  get cursorIndex() {
    return this.rows.findIndex(row => row.item === this.cursor);
  }

  sortBy(index) {
    this.descending = index === this.sorted ? !this.descending : this.columns[index].descending;
    this.sorted = index;
    this.headings.forEach((heading, i) => {
      heading.ariaSort = i !== index ? null : this.descending ? 'descending' : 'ascending';
    });
    this.show(this.rows, this.note.textContent);
  }

  // `whenEmpty` says why there are no rows.
  show(rows, whenEmpty) {
    const { value } = this.columns[this.sorted];
    const sign = this.descending ? -1 : 1;
    this.rows = rows.sort((a, b) => {
      const left = value(a),
        right = value(b);
      return left < right ? -sign : left > right ? sign : b.total - a.total;
    });
    this.note.textContent = whenEmpty;
    this.note.hidden = rows.length > 0;
    this.box.scrollTop = 0;
    this.body.replaceChildren();
    this.extend(ROWS_AT_ONCE);
  }

  redraw() {
    const count = this.body.rows.length;
    const { scrollTop } = this.box;
    this.body.replaceChildren();
    this.extend(count);
    this.box.scrollTop = scrollTop;
  }

  extend(count) {
    for (const row of this.rows.slice(this.body.rows.length, count)) {
      const onclick = () => {
        this.select(row.item);
        this.choose(row);
      };
      this.body.append(
        element(
          'tr',
          { onclick, ariaSelected: String(row.item === this.cursor) },
          ...this.columns.map(column => column.cell(row)),
        ),
      );
    }
  }

  select(item) {
    this.cursor = item;
    [...this.body.rows].forEach((tr, i) => {
      tr.ariaSelected = String(this.rows[i].item === item);
    });
  }

  move(step) {
    if (!this.rows.length) return;
    const index = clamp(this.cursorIndex + step, 0, this.rows.length - 1);
    this.extend(index + 1);
    this.select(this.rows[index].item);
    this.body.rows[index].scrollIntoView({ block: 'nearest' });
    if (this.eager) this.choose(this.rows[index]);
  }
}

const textCell = (className, text, ...before) =>
  element('td', { className, title: text }, ...before, text);

// `page.selection` and `page.format` give the whole and its unit at the time of drawing.
function shareColumn(page, title, key) {
  return {
    title,
    width: '72px',
    descending: true,
    value: row => row[key],
    cell(row) {
      const share = formatShare(row[key], page.selection.weight);
      const cell = element(
        'td',
        { className: 'number share', title: page.format(row[key]) },
        row[key] ? share : '',
      );
      cell.style.setProperty('--share', share);
      return cell;
    },
  };
}

function functionColumns(page) {
  return [
    shareColumn(page, 'Self', 'self'),
    {
      title: 'Samples',
      width: '90px',
      descending: true,
      value: row => row.self,
      cell: row => textCell('number faint', (page.spans ? formatTime : formatCount)(row.self)),
    },
    shareColumn(page, 'Total', 'total'),
    {
      title: 'Function',
      value: row => row.item.name,
      cell: ({ item }) => textCell('code', item.name, swatch(item.look)),
    },
    {
      title: 'Object',
      width: '22%',
      value: row => row.item.object,
      cell: row => textCell('faint', row.item.object),
    },
  ];
}

function lineColumns(page) {
  const fileOf = line => page.profile.files.get(line.path);
  const codeOf = line => visible(fileOf(line)?.lines[line.number] ?? '');
  return [
    shareColumn(page, 'Self', 'self'),
    shareColumn(page, 'Total', 'total'),
    {
      title: 'Line',
      width: '26%',
      value: ({ item }) => (item.order ??= `${item.path} ${String(item.number).padStart(10)}`),
      cell: ({ item }) =>
        element(
          'td',
          { className: 'faint', title: `${item.path}:${item.number}\nin ${item.owner.name}` },
          element(
            'div',
            { className: 'place' },
            element('span', {}, item.path.split('/').pop()),
            `:${item.number}`,
          ),
        ),
    },
    {
      title: 'Source',
      value: row => codeOf(row.item),
      cell({ item }) {
        if (!codeOf(item)) return textCell('faint', `in ${item.owner.name}`);
        const warning = {
          title: 'This file was written after the recording began, so its lines may have moved.',
        };
        return textCell(
          'code',
          codeOf(item),
          fileOf(item).newer ? element('span', warning, '⚠ ') : '',
        );
      },
    },
  ];
}
