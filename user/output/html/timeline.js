// The overview of all activity and the lanes under it, which choose a range, a process or a thread.

import { Activity } from './activity.js';
import { TimeAxis, paintRuler } from './axis.js';
import { byId, onKeys } from './common/dom.js';
import { clamp, plural, sum } from './common/numbers.js';
import { Surface } from './common/surface.js';
import { theme } from './common/theme.js';
import { showStatus, tooltip } from './common/tooltip.js';
import { LANE, LanePen, OPENER_WIDTH } from './lane_pen.js';
import { describeLane, listLanes } from './lanes.js';
/** @import { Context, Point } from './common/surface.js' */
/** @import { Lane } from './lanes.js' */
/** @import { Changes, Model } from './model.js' */
/** @import { Ticks } from './profile.js' */
/** @import { Change } from './state.js' */
/** @import { Process, Thread } from './tasks.js' */

const MOST_THREADS_OPENED = 16;

export class Timeline {
  /** @type {Lane[]} */
  rows = [];
  highestBar = 0;
  /** @type {Process | Thread | null} */
  #cursor = null;
  /** @type {Ticks | null} */
  #dragged = null;
  /** The processes whose threads have lanes. @type {Set<Process>} */
  #opened;

  /** @param {Model} model @param {Change} change */
  constructor(model, change) {
    const { processes } = model.profile;
    const sampled = processes.filter(({ threads }) => threads.length);
    const threadCount = sum(sampled.map(({ threads }) => threads.length));
    this.#opened = new Set(sampled.length < 2 || threadCount <= MOST_THREADS_OPENED ? sampled : []);
    this.model = model;
    this.change = change;
    this.axis = new TimeAxis(model.profile, byId('overview'));
    this.overview = new Surface(byId('overview'), context => this.#paintOverview(context));
    this.lanes = new Surface(byId('lanes'), context => this.#paintLanes(context));
    this.#listenToPointer();
    this.#listenToKeys();
  }

  #listenToPointer() {
    const drag = {
      /** @param {Ticks | null} range */
      preview: range => {
        this.#dragged = range;
        this.#draw();
      },
      /** @param {Ticks | null} range */
      choose: range => {
        drag.preview(null);
        this.change({ range });
      },
    };
    this.axis.listen(this.overview, { ...drag, click: () => this.change({ range: null }) });
    this.axis.listen(this.lanes, { ...drag, click: (...click) => this.#click(...click) });
    this.lanes.box.addEventListener('mousemove', event => {
      const { x, y } = this.lanes.pointOf(event);
      const lane = !event.buttons && this.rows[Math.floor(y / LANE)];
      const ns = this.axis.tickAt(x) * this.model.profile.tick;
      if (lane) tooltip.show(describeLane(this.model, lane, ns), event);
      else tooltip.hide();
    });
  }

  #listenToKeys() {
    /** @param {number} direction @returns {(event: KeyboardEvent) => void} */
    const nudge = direction => event => {
      const range = this.axis.nudge(this.model.state.range, direction, event.shiftKey);
      this.change({ range }, 'nudge');
    };
    onKeys(this.lanes.box, {
      ArrowUp: () => this.#move(-1),
      ArrowDown: () => this.#move(1),
      PageUp: () => this.#move(-10),
      PageDown: () => this.#move(10),
      Enter: () => this.#toggleChoice(this.rows[this.#cursorRow]),
      ' ': () => this.#toggleThreads(this.rows[this.#cursorRow]?.process),
      ArrowLeft: nudge(-1),
      ArrowRight: nudge(1),
    });
  }

  get #cursorRow() {
    return Math.max(
      this.rows.findIndex(({ task }) => task === this.#cursor),
      0,
    );
  }

  /**
   * A double click chooses the lane of its first click, whatever that did.
   * @param {Point} point @param {boolean} isRepeat
   */
  #click({ x, y }, isRepeat) {
    const lane = this.rows[isRepeat ? this.#cursorRow : Math.floor(y / LANE)];
    const isOnOpener = x < OPENER_WIDTH && lane?.threads.length > 1;
    if (isOnOpener && !isRepeat) this.#toggleThreads(lane.process);
    else if (!isRepeat) this.#toggleChoice(lane);
    else if (!isOnOpener && this.rows[Math.floor(y / LANE)])
      this.change({ process: lane.process, thread: lane.thread });
  }

  /** @param {Lane | undefined} lane */
  #toggleChoice(lane) {
    const { process, thread } = this.model.state;
    this.#cursor = lane?.task ?? this.#cursor;
    if (lane && lane.task !== (thread ?? process))
      this.change({ process: lane.process, thread: lane.thread });
    else this.change({ process: null, thread: null });
  }

  /** @param {Process | undefined} process */
  #toggleThreads(process) {
    if (!process) return;
    if (!this.#opened.delete(process)) this.#opened.add(process);
    this.#cursor = process;
    this.#list();
  }

  /** @param {number} step */
  #move(step) {
    const row = clamp(this.#cursorRow + step, 0, this.rows.length - 1);
    const lane = this.rows[row];
    if (!lane) return;
    this.#cursor = lane.task;
    this.lanes.reveal(row * LANE, (row + 1) * LANE);
    this.#draw();
    showStatus(describeLane(this.model, lane));
  }

  /** @param {Changes} changes */
  update(changes) {
    const { state, profile } = this.model;
    this.axis.view = state.view ?? [0, profile.ticks];
    if (changes.state('process', 'thread') && state.process) this.#opened.add(state.process);
    if (changes.selection || changes.matches || changes.state('view', 'busiest', 'chart'))
      this.#list();
    const row = this.rows.findIndex(({ task }) => task === (state.thread ?? state.process));
    if (changes.state('process', 'thread') && row >= 0)
      this.lanes.reveal(row * LANE, (row + 1) * LANE);
  }

  #list() {
    this.rows = listLanes(this.model, this.axis.view, this.#opened);
    this.lanes.setContentHeight(this.rows.length * LANE + 2);
    this.#draw();
  }

  #draw() {
    this.overview.draw();
    this.lanes.draw();
  }

  get #range() {
    return this.#dragged ?? this.model.state.range;
  }

  /** @param {Context} context */
  #paintOverview(context) {
    const { model, axis, overview } = this;
    const { profile, selection } = model;
    if (axis.scale <= 0) return;
    const everyone = new Activity(model, axis, profile.threads);
    const flags = selection.threadFlags;
    const chosen = flags && profile.threads.filter(({ id }) => flags[id]);
    const { height } = overview;
    const room = { bottom: height - 1, height: height - 19, full: everyone.peak };
    this.highestBar = room.full;
    this.#paintCaption(context, everyone);
    axis.paintWithin(context, overview, this.#range, () => {
      const ns = axis.view.map(tick => tick * profile.tick);
      paintRuler(context, ns, [axis.left, axis.right], height);
      everyone.paint(context, room, Boolean(chosen));
      if (chosen) new Activity(model, axis, chosen).paint(context, room);
      context.fillStyle = theme.value('bad');
      for (const time of profile.recording.losses.times)
        context.fillRect(axis.xOfTime(time) - 1, 15, 3, 6);
    });
  }

  /** @param {Context} context @param {Activity} everyone */
  #paintCaption(context, { peak, oneThread }) {
    const { axis, model, overview } = this;
    const { name, spans } = model.event;
    const unit = name === 'wall' ? 'threads' : spans ? 'threads waiting' : 'CPUs busy';
    const processes = plural(this.rows.filter(lane => !lane.thread).length, 'process');
    const lines = [
      axis.isNarrow ? processes : `${processes}. Click a lane, or drag a range.`,
      oneThread && peak ? `At most ${(peak / oneThread).toFixed(1)} ${unit}` : '',
    ];
    context.font = '11px system-ui, sans-serif';
    context.fillStyle = theme.value('faint');
    lines.forEach((line, i) =>
      context.fillText(line, 12, overview.height - 9 - 16 * i, axis.left - 20),
    );
  }

  /** In the stack chart, the thread that it shows. @returns {(lane: Lane) => boolean} */
  #chosenTest() {
    const { state, selection } = this.model;
    const thread = state.chart ? selection.busiestThread : state.thread;
    if (!thread) {
      const processes = new Set(selection.processes);
      return lane => processes.has(lane.process);
    }
    const hasLane = this.rows.some(lane => lane.thread === thread);
    return lane => lane.task === (hasLane ? thread : thread.process);
  }

  /** @param {Context} context */
  #paintLanes(context) {
    const { model, axis, lanes, rows } = this;
    if (axis.scale <= 0) return;
    const first = Math.floor(lanes.top / LANE);
    const shown = rows.slice(first, first + lanes.height / LANE + 2);
    const pen = new LanePen(context, model, axis);
    const whole = sum(model.selection.byThread);
    const isChosen = this.#chosenTest();
    const cursor = lanes.box.matches(':focus-visible') && rows[this.#cursorRow];
    shown.forEach((lane, i) =>
      pen.label(lane, (first + i) * LANE, {
        whole,
        chosen: isChosen(lane),
        opened: this.#opened.has(lane.process),
        cursor: lane === cursor,
      }),
    );
    axis.paintWithin(context, lanes, this.#range, () => {
      if (!model.state.busiest) pen.forks(rows, first, first + shown.length);
      shown.forEach((lane, i) => pen.life(lane, (first + i) * LANE, this.highestBar));
    });
  }
}
