// Numbers, and how they are spelled.

/** @param {number} value @param {number} low @param {number} high */
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

/** @param {Iterable<number>} values */
export function sum(values) {
  let total = 0;
  for (const value of values) total += value;
  return total;
}

/**
 * Goes round the list. From outside it, the first step is onto one of its ends.
 * @template Item
 * @param {readonly Item[]} items @param {Item} current
 */
export function itemAfter(items, current, step = 1) {
  const at = Math.max(items.indexOf(current), step > 0 ? -1 : 0);
  return items[(at + step + items.length) % items.length];
}

export const formatCount = new Intl.NumberFormat('en-US').format;

/** @param {number} count @param {string} noun */
export const plural = (count, noun) =>
  `${formatCount(count)} ${noun}${count === 1 ? '' : /(s|ch)$/.test(noun) ? 'es' : 's'}`;

/** @param {number} part @param {number} whole */
export const formatShare = (part, whole) => `${(whole ? (100 * part) / whole : 0).toFixed(2)}%`;

/** @param {number} ns a length of time */
export function formatTime(ns) {
  const power = [3, 2, 1].find(it => ns >= 1000 ** it) ?? 0;
  const value = ns / 1000 ** power;
  const digits = !power || value >= 100 ? 0 : value >= 10 ? 1 : 2;
  return `${value.toFixed(digits)} ${['ns', 'µs', 'ms', 's'][power]}`;
}

/** @param {number} ns since the recording began */
export const formatInstant = ns => `${(ns / 1e9).toFixed(4)} s`;
