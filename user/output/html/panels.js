// Folding and resizing the page's three panels.

import { byId } from './common/dom.js';
import { clamp } from './common/numbers.js';

/** @param {Element} panel @param {boolean} folded */
function fold(panel, folded) {
  panel.classList.toggle('folded', folded);
  panel.querySelector('.fold')?.setAttribute('aria-expanded', String(!folded));
}

/** Unfolds its panel first. @param {string} id */
export function focusOn(id) {
  const panel = byId(id).closest('section');
  if (panel) fold(panel, false);
  byId(id).focus();
}

/**
 * @param {HTMLElement} bar
 * @param {HTMLElement} box
 * @param {number} sign 1 if the box lies above the bar
 * @param {(height: number) => void} resize gets the height that the box should have
 */
function dragToResize(bar, box, sign, resize) {
  bar.classList.add('handle');
  bar.addEventListener('pointerdown', down => {
    if (/** @type {Element} */ (down.target).closest('button, input, label, select')) return;
    const height = box.offsetHeight;
    down.preventDefault();
    bar.setPointerCapture(down.pointerId);
    bar.onpointermove = move =>
      resize(clamp(height + sign * (move.clientY - down.clientY), 40, 0.6 * innerHeight));
    bar.onlostpointercapture = () => {
      bar.onpointermove = null;
    };
  });
}

export function setUpPanels() {
  const [lanes, tables] = ['lanes', 'tables-panel'].map(byId);
  dragToResize(byId('flame-bar'), lanes, 1, height => (lanes.style.maxHeight = `${height}px`));
  for (const bar of ['functions-bar', 'code-bar'].map(byId))
    dragToResize(bar, tables, -1, height => (tables.style.flex = `0 1 ${height}px`));
  for (const panel of document.querySelectorAll('section'))
    panel
      .querySelector('.fold')
      ?.addEventListener('click', () => fold(panel, !panel.classList.contains('folded')));
  // While a dialog is open, the keys are its own.
  for (const dialog of document.querySelectorAll('dialog'))
    dialog.addEventListener('keydown', event => event.stopPropagation());
}
