// The box beside the pointer, and the status line, which says the same for the keyboard.

import { byId, element } from './dom.js';
import { fitText } from './names.js';
import { clamp } from './numbers.js';

/** @typedef {(string | false | 0 | null | undefined)[]} Lines the empty ones are left out */

const LONGEST_TOOLTIP_LINE = 600;

/** @param {Lines} lines */
const filledLines = lines => lines.filter(Boolean).map(String);

export const tooltip = {
  box: document.body.appendChild(element('div', { className: 'tooltip', hidden: true })),
  /** @param {Lines} lines @param {MouseEvent} event */
  show(lines, event) {
    this.box.replaceChildren(
      ...filledLines(lines).map(line => element('div', {}, fitText(line, LONGEST_TOOLTIP_LINE))),
    );
    this.box.hidden = false;
    this.box.style.left = '0';
    const { width, height } = this.box.getBoundingClientRect();
    const below = event.clientY + 18;
    const top = below + height > innerHeight ? event.clientY - height - 8 : below;
    this.box.style.left = `${clamp(event.clientX + 12, 0, innerWidth - width - 4)}px`;
    this.box.style.top = `${Math.max(top, 0)}px`;
  },
  hide() {
    this.box.hidden = true;
  },
};
for (const type of ['keydown', 'click', 'popstate']) addEventListener(type, () => tooltip.hide());

/** @param {Lines} lines the first is a name, which gives way to the others if room is short */
export function showStatus(lines) {
  const [name, ...rest] = filledLines(lines);
  byId('status').replaceChildren(
    element('b', { title: name }, name),
    element('span', {}, rest.map(part => ` · ${part}`).join('')),
  );
}
