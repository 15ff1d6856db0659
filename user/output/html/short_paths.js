// Telling files of one name apart, such as Rust's many `mod.rs`.

import { visible } from './common/names.js';

/**
 * For each path, the fewest of its last parts that no other path ends with.
 * @param {string[]} paths
 */
export function shortenPaths(paths) {
  /** @type {Map<string, string>} */
  const short = new Map();
  let unsettled = [...new Set(paths)];
  for (let parts = 1; unsettled.length; parts++) {
    /** @type {Map<string | undefined, number>} */
    const uses = new Map();
    for (const path of unsettled) {
      const ending = path.split('/').slice(-parts).join('/');
      short.set(path, ending);
      uses.set(ending, (uses.get(ending) ?? 0) + 1);
    }
    unsettled = unsettled.filter(path => uses.get(short.get(path)) !== 1);
  }
  /** @param {string} path */
  return path => visible(short.get(path) ?? path);
}
