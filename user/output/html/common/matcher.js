// What a search finds, in every page and in the picture.

/**
 * @typedef {object} Matcher
 * @property {(name: string) => boolean} test
 * @property {boolean} isBadPattern it is between slashes, but is searched for as plain text
 */

/**
 * A substring in any case, or /a regular expression/ with an optional `i`.
 * @param {string} typed
 * @returns {Matcher | null} null if nothing was typed
 */
export function matcher(typed) {
  const query = typed.trim();
  const pattern = /^\/(.+)\/(i?)$/.exec(query);
  if (pattern) {
    try {
      const expression = new RegExp(pattern[1], pattern[2]);
      return { test: name => expression.test(name), isBadPattern: false };
    } catch {
      // It may be part of a path.
    }
  }
  const lower = query.toLowerCase();
  if (!lower) return null;
  return { test: name => name.toLowerCase().includes(lower), isBadPattern: Boolean(pattern) };
}
