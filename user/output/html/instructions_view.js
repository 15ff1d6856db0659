// A function's instructions with their shares, under the source lines that they came from.

import { ChartFrame } from './chart.js';
import { shareCell } from './columns.js';
import { element } from './common/dom.js';
import { visible, shortName } from './common/names.js';
import { plural } from './common/numbers.js';
/** @import { Code } from './listing.js' */
/** @import { Model } from './model.js' */
/** @import { Routine } from './profile.js' */
/** @import { AnnotationJson, InstructionJson } from './server.js' */

/**
 * @typedef {object} Links
 * @property {(index: number) => void} jump to an instruction
 * @property {(routine: Routine) => void} choose
 */

/**
 * The request for a function's instructions in the samples that the page shows.
 * @param {Model} model @param {Routine} routine
 */
export function instructionFields({ profile, state, selection, focus, event }, routine) {
  const { zoomed } = focus;
  const isChart = zoomed instanceof ChartFrame;
  const thread = isChart ? zoomed.chart.thread : state.thread;
  const processes = thread ? [thread.process] : selection.processes;
  const ticks = isChart ? zoomed.ticks : state.range;
  let [from, to] = ticks?.map(tick => tick * profile.tick) ?? [0, Infinity];
  /** @type {Record<string, string>} */
  const fields = { function: routine.exact.name, object: routine.exact.object, event: event.name };
  if (processes) fields.pid = processes.map(({ pid }) => pid).join();
  if (thread) fields.tid = String(thread.tid);
  // The server knows a process by its pid, which another may have had before or after it.
  const [only] = processes?.length === 1 ? processes : [];
  if (only && profile.processes.some(it => it !== only && it.pid === only.pid))
    [from, to] = [Math.max(from, only.start), Math.min(to, only.end + 1)];
  if (from > 0) fields.from = String(Math.round(from));
  if (to < Infinity) fields.to = String(Math.round(to));
  return fields;
}

/** @param {InstructionJson | undefined} it */
const placeOf = it => it && JSON.stringify([it.file, it.line, it.inlined.map(c => c.function)]);

/** @param {InstructionJson} instruction */
function sourceRow({ srcline, file, source, inlined }) {
  const calls = inlined.map(call => shortName(visible(call.function)));
  const innermost = `inlined ${calls.length > 1 ? '… › ' : ''}${calls.at(-1)}`;
  const place = element('span', { className: 'faint', title: visible(file) }, visible(srcline));
  const cell = element('td', { colSpan: 2, className: 'code', title: calls.join('\n') }, place);
  cell.append('  ', element('b', {}, visible(source ?? '').trim()));
  if (calls.length) cell.append('  ', element('i', { className: 'faint' }, innermost));
  return element('tr', { className: 'source-line' }, element('td', { colSpan: 2 }), cell);
}

/**
 * The sampled function that a call names, unless there are several.
 * @param {Model} model @param {Routine} caller @param {string} callee
 */
function findCallee({ focus }, caller, callee) {
  const name = callee.replace(/@plt$/, '');
  const found = focus.functions.filter(
    ({ item }) => item.exact.name === name && (name !== callee || item.object === caller.object),
  );
  return found.length === 1 ? found[0].item : null;
}

/** @param {string} text @param {string} title @param {() => void} onclick */
const linkTo = (text, title, onclick) =>
  element('button', { className: 'link', title, onclick }, text);

/**
 * @param {Model} model @param {Routine} routine @param {AnnotationJson} annotation
 * @param {Links} links
 * @returns {Code}
 */
export function instructionCode(model, routine, annotation, links) {
  const { instructions } = annotation;
  const indexOf = new Map(instructions.map(({ address }, index) => [address, index]));

  /** @param {InstructionJson} instruction @param {number} index */
  function textWithLink({ text, target, callee }, index) {
    const to = indexOf.get(target ?? '');
    const called = callee && findCallee(model, routine, callee);
    if (to !== undefined) {
      const arrow = to > index ? '↓' : '↑';
      return linkTo(`${visible(text)} ${arrow}`, 'Go to its target', () => links.jump(to));
    }
    if (called) return linkTo(visible(text), `Go to ${called.name}`, () => links.choose(called));
    return visible(text);
  }

  const { zoomed } = model.focus;
  return {
    headings: {
      'self number': 'Self',
      'total number': 'In call',
      'address number': 'Address',
      source: `Instruction · ${plural(annotation.samples, 'sample')} in this function`,
    },
    noun: 'instruction',
    heat: instructions.map(it => it.samples + it.call_samples),
    notes: [
      annotation.note,
      annotation.function !== routine.exact.name &&
        `It is inlined into ${shortName(annotation.function)}.`,
      zoomed.parent && !zoomed.isTimed() && 'These shares count all callers, not only the zoom.',
    ].flatMap(note => (note ? visible(note) : [])),
    rowsOf(index) {
      const it = instructions[index];
      const row = element(
        'tr',
        {},
        shareCell(it.percent, 100, `${plural(it.samples, 'sample')} here`),
        shareCell(it.call_percent, 100, `${plural(it.call_samples, 'sample')} in what it calls`),
        element(
          'td',
          { className: `number code ${it.is_target ? 'target' : 'faint'}` },
          it.address,
        ),
        element('td', { className: 'code verbatim' }, textWithLink(it, index)),
      );
      const isNewLine = it.line && placeOf(it) !== placeOf(instructions[index - 1]);
      return isNewLine ? [sourceRow(it), row] : [row];
    },
  };
}
