// The panel beside the functions: the hottest lines, and in a served page a function's source and
// instructions.

import { lineColumns } from './columns.js';
import { byId, element, showPressed } from './common/dom.js';
import { shortName, visible } from './common/names.js';
import { formatShare, sum } from './common/numbers.js';
import { Table } from './common/table.js';
import { instructionCode, instructionFields } from './instructions_view.js';
import { Listing } from './listing.js';
import { explainNoLines } from './no_lines.js';
import { askForInstructions, askForSource } from './server.js';
import { sourceCode } from './source_view.js';
import { CODE_TABS } from './state.js';
/** @import { Changes, Model } from './model.js' */
/** @import { Line, Routine } from './profile.js' */
/** @import { Sum } from './sample_set.js' */
/** @import { Change } from './state.js' */

// While the cursor runs down the functions, the server is asked only for the one where it stops.
const REQUEST_DELAY_MS = 80;

export class CodePanel {
  /** The line that the source opens at. @type {Line | null} */
  #line = null;
  #request = new AbortController();
  #files = /** @type {HTMLSelectElement} */ (byId('files'));
  listing = new Listing(byId('listing'));

  /** @param {Model} model @param {Change} change */
  constructor(model, change) {
    const { served } = model.profile.recording;
    this.model = model;
    this.change = change;
    /** @type {Table<Sum<Line>>} */
    this.table = new Table(byId('lines'), {
      choose: ({ item }) => {
        this.#line = item;
        change({ chosen: item.owner, code: served ? 'source' : 'lines' });
      },
      sort: lineOrder => change({ lineOrder }),
    });
    byId('code-tabs').hidden = !served;
    byId('lines-title').hidden = served;
    for (const code of CODE_TABS) byId(`show-${code}`).onclick = () => change({ code });
    byId('next-hot').onclick = () => this.listing.nextHot(1);
  }

  /** @param {Changes} changes */
  update(changes) {
    const { code } = this.model.state;
    if (!changes.focus && !changes.matches && !changes.state('chosen', 'lineOrder', 'code')) return;
    for (const tab of CODE_TABS) showPressed(`show-${tab}`, tab === code);
    byId('tables-panel').classList.toggle('shows-code', code !== 'lines');
    this.table.box.hidden = code !== 'lines';
    this.listing.box.hidden = byId('next-hot').hidden = code === 'lines';
    if (code === 'lines') this.#showLines();
    else this.#showListing();
  }

  #showLines() {
    const { model } = this;
    const { focus, matches, state } = model;
    const rows = focus.lines.filter(({ item: { owner } }) =>
      state.chosen ? owner === state.chosen : !matches || matches.has(owner),
    );
    const known = formatShare(sum(rows.map(row => row.self)), focus.samples.weight);
    const whenEmpty = rows.length ? '' : explainNoLines(model, state.chosen);
    this.#request.abort();
    this.#files.hidden = true;
    byId('lines-note').textContent =
      state.chosen || matches || !rows.length ? '' : `cover ${known} of self time`;
    this.table.show(lineColumns(model), rows, state.lineOrder, whenEmpty);
  }

  /** Of the chosen function, or else the hottest. */
  #showListing() {
    const { model } = this;
    const { focus, matches, state } = model;
    const rows = focus.functions.filter(({ item }) =>
      state.chosen ? item === state.chosen : !matches || matches.has(item),
    );
    const routine = rows.sort((a, b) => b.self - a.self).at(0)?.item;
    this.#request.abort();
    this.listing.box.ariaBusy = null;
    this.#files.hidden = true;
    byId('lines-note').textContent = state.chosen || !routine ? '' : shortName(routine.name);
    if (!routine) this.listing.say(explainNoLines(model, state.chosen));
    else if (state.code === 'source') this.#showSource(routine);
    else this.#showInstructions(routine);
  }

  /** @param {Routine} routine */
  #showSource(routine) {
    const sums = this.model.focus.lines.filter(({ item }) => item.owner === routine);
    const paths = [...new Set(sums.map(({ item }) => item.path))];
    const wanted = sums.find(({ item }) => item === this.#line)?.item;
    const files = this.#files;
    if (!paths.length) {
      this.listing.say(explainNoLines(this.model, routine));
      return;
    }
    files.replaceChildren(
      ...paths.map(path => element('option', {}, this.model.profile.shortPath(path))),
    );
    files.selectedIndex = wanted ? paths.indexOf(wanted.path) : 0;
    files.hidden = paths.length < 2;
    const showFile = () => {
      const path = paths[files.selectedIndex];
      const inFile = sums.filter(({ item }) => item.path === path);
      const start = wanted?.path === path ? wanted.number - 1 : undefined;
      this.#load(
        signal => askForSource(path, signal),
        file => this.listing.show(sourceCode(this.model, file, inFile), start),
      );
    };
    files.onchange = showFile;
    showFile();
  }

  /** @param {Routine} routine */
  #showInstructions(routine) {
    const { model, listing } = this;
    const links = {
      /** @param {number} index */
      jump: index => listing.goTo(index),
      /** @param {Routine} chosen */
      choose: chosen => {
        listing.box.focus({ preventScroll: true });
        this.change({ chosen });
      },
    };
    this.#load(
      signal => askForInstructions(instructionFields(model, routine), signal),
      annotation => {
        const address = annotation.instructions.at(-1)?.address ?? '';
        listing.box.style.setProperty('--address-length', String(address.length));
        if (address) listing.show(instructionCode(model, routine, annotation, links));
        else listing.say(visible(annotation.note ?? `${routine.name} has no instructions.`));
      },
    );
  }

  /**
   * Only the answer to the latest request is shown.
   * @template Answer
   * @param {(signal: AbortSignal) => Promise<Answer>} request
   * @param {(answer: Answer) => void} show
   */
  async #load(request, show) {
    this.#request.abort();
    const { signal } = (this.#request = new AbortController());
    this.listing.say('Loading…');
    this.listing.box.ariaBusy = 'true';
    await new Promise(resume => setTimeout(resume, REQUEST_DELAY_MS));
    try {
      const answer = await request(signal);
      if (!signal.aborted) show(answer);
    } catch (error) {
      if (!signal.aborted) this.listing.say(visible(/** @type {Error} */ (error).message));
    }
    if (!signal.aborted) this.listing.box.ariaBusy = null;
  }
}
