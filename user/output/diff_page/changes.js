// A change in words and in colour.

import { formatCount, formatTime } from '../html/common/numbers.js';
import { theme } from '../html/common/theme.js';
/** @import { Amounts } from './schema.js' */

/** By `enum verdict`. */
export const VERDICTS = ['slower', 'faster', 'noise'];

/** @param {string} verdict */
export const spellVerdict = verdict => (verdict === 'noise' ? 'within noise' : verdict);

/** Deeper the more of the larger amount has changed. @param {Amounts} change */
export function fillOf({ verdict, before, after }) {
  if (verdict === 'noise') return theme.dark ? 'hsl(220 8% 25%)' : 'hsl(220 10% 90%)';
  const strength = Math.sqrt(Math.abs(after - before) / Math.max(before, after, 1));
  const light = theme.dark ? 22 + 22 * strength : 92 - 28 * strength;
  return `hsl(${verdict === 'slower' ? 6 : 212} ${theme.dark ? 65 : 85}% ${light}%)`;
}

/** @param {string} unit @param {number} amount */
export const formatAmount = (unit, amount) =>
  amount && unit === 'ns' ? formatTime(amount) : formatCount(amount);

/** @param {string} unit @param {Amounts} change */
export const formatDelta = (unit, { before, after }) =>
  (after > before ? '+' : after < before ? '-' : '') + formatAmount(unit, Math.abs(after - before));

/** @param {Amounts} change */
export function formatPercent({ before, after }) {
  if (!before || !after) return before ? 'gone' : 'new';
  return `${after < before ? '' : '+'}${((100 * (after - before)) / before).toFixed(1)}%`;
}

/** @param {string} unit @param {Amounts} change */
export const describeChange = (unit, change) =>
  `${formatAmount(unit, change.before)} → ${formatAmount(unit, change.after)}, ` +
  `${formatDelta(unit, change)} (${formatPercent(change)}), ${spellVerdict(change.verdict)}`;
