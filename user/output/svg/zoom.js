// Zoom and search for the picture, where a browser shows it. It is complete without them.

import { matcher } from '../html/common/matcher.js';
import { fitName } from '../html/common/names.js';

const [group, resetButton, searchButton] = ['frames', 'reset', 'search'].map(
  id => /** @type {SVGElement} */ (document.querySelector(`#${id}`)),
);
const [margin, fullWidth, character] = ['margin', 'width', 'character'].map(key =>
  Number(group.dataset[key]),
);

// In depth-first order.
const pictured = /** @type {SVGElement[]} */ ([...group.children]).map(node => {
  const [title, box, label] = /** @type {SVGElement[]} */ ([...node.children]);
  const start = Number(node.dataset.start);
  return {
    node,
    box,
    label,
    start,
    end: start + Number(node.dataset.weight),
    y: Number(box.getAttribute('y')),
    name: title.textContent.split('\n')[0],
  };
});
const [whole] = pictured;
let zoomed = whole;
let query = '';

/** @param {typeof whole} target */
function zoom(target) {
  const scale = fullWidth / (target.end - target.start);
  zoomed = target;
  for (const frame of pictured) {
    const start = Math.max(frame.start, target.start);
    const width = (Math.min(frame.end, target.end) - start) * scale;
    frame.node.style.display = width > 0 ? '' : 'none';
    if (width <= 0) continue;
    const x = margin + (start - target.start) * scale;
    frame.node.style.opacity = frame.y < target.y ? '0.55' : '';
    frame.box.setAttribute('x', x.toFixed(2));
    frame.box.setAttribute('width', (width > 3 ? width - 0.5 : width).toFixed(2));
    frame.label.setAttribute('x', (x + 3).toFixed(2));
    frame.label.textContent = fitName(frame.name, (width - 6) / character);
  }
}

/** @param {string} typed */
function search(typed) {
  const found = matcher(typed);
  let matched = 0;
  let countedTo = 0;
  query = found ? typed : '';
  for (const frame of pictured) {
    const matches = frame !== whole && found?.test(frame.name);
    frame.box.style.fill = matches ? '#f09be6' : '';
    if (matches && frame.start >= countedTo) {
      matched += frame.end - frame.start;
      countedTo = frame.end;
    }
  }
  if (!found) searchButton.textContent = 'Search';
  else if (found.isBadPattern && !matched) searchButton.textContent = 'Not a valid expression';
  else searchButton.textContent = `Matched ${((100 * matched) / whole.end).toFixed(2)}% as drawn`;
}

function askAndSearch() {
  search(prompt('Mark the functions whose names contain this, or match /this/:', query) ?? query);
}

function reset() {
  search('');
  zoom(whole);
}

/** @param {() => void} action */
function act(action) {
  action();
  resetButton.textContent = zoomed !== whole || query ? 'Reset' : '';
}

if (whole?.end) {
  /** @type {Record<string, () => void>} */
  const keys = { '/': askAndSearch, Escape: reset };
  group.style.cursor = searchButton.style.cursor = resetButton.style.cursor = 'pointer';
  group.addEventListener('click', event => {
    const path = event.composedPath();
    act(() => zoom(pictured.find(frame => path.includes(frame.node)) ?? zoomed));
  });
  searchButton.addEventListener('click', () => act(askAndSearch));
  resetButton.addEventListener('click', () => act(reset));
  addEventListener('keydown', event => {
    if (!Object.hasOwn(keys, event.key)) return;
    event.preventDefault();
    act(keys[event.key]);
  });
  search('');
}
