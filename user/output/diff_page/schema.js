// The JSON that diff_html.c writes. `diff` is what `truestack diff --format json` prints.

/**
 * @typedef {object} DiffPageJson
 * @property {DiffJson} diff
 * @property {TreeJson[]} trees by event
 */

/**
 * @typedef {object} DiffJson
 * @property {SideJson} before
 * @property {SideJson} after
 * @property {string[]} warnings
 * @property {boolean} children
 * @property {string} normalize
 * @property {number | null} threshold
 * @property {boolean} fails
 * @property {EventJson[]} events
 */

/**
 * @typedef {object} SideJson
 * @property {string} path
 * @property {string} target
 * @property {number} duration_ns
 * @property {number} samples
 * @property {number} lost_samples
 * @property {number} lost_events
 * @property {number} missed_ticks
 * @property {number} damaged_chunks
 * @property {boolean} finished
 */

/**
 * @typedef {object} EventJson
 * @property {string} event
 * @property {string} unit
 * @property {number} after_scale
 * @property {Amounts} total
 * @property {RowJson[]} rows
 */

/** @typedef {{ before: number, after: number, verdict: string }} Amounts */
/** @typedef {'comm' | 'cgroup' | 'dso' | 'sym'} NameKey */
/** @typedef {Amounts & { fails: boolean } & Partial<Record<NameKey, string>>} RowJson */

/**
 * @typedef {object} TreeJson
 * @property {[name: string, object: string][]} routines
 * @property {number[]} calls five for each: its caller, routine, amounts before and after, verdict
 */

export {};
