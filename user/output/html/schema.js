// The JSON that html.c and its parts write. Times are nanoseconds since the recording began.

/**
 * @typedef {object} RecordingJson
 * @property {string} target
 * @property {string} host
 * @property {string} kernel
 * @property {string} filters
 * @property {boolean} countsInlined
 * @property {boolean} served by `truestack view`
 * @property {number} hz
 * @property {number} startMs since 1970
 * @property {number} duration
 * @property {number} tick the length of one
 * @property {{ name: string, unit: string, spans: boolean, clock: boolean }[]} events
 * @property {LossesJson} losses
 * @property {(ProcessJson | null)[]} processes
 * @property {(ThreadJson | null)[]} threads
 * @property {{ path: string, newer: boolean, lines: Record<number, string> }[]} source
 * @property {string[]} strings
 */

/**
 * @typedef {object} LossesJson
 * @property {string} summary
 * @property {number} idle
 * @property {number} namedFrames
 * @property {number} wholeStacks
 * @property {Record<string, number>} lost
 * @property {Record<string, number>} truncated
 * @property {Record<string, number>} unnamed
 * @property {number[]} times
 */

/**
 * @typedef {object} ProcessJson
 * @property {number} pid
 * @property {number} parent an index, or -1
 * @property {string} firstName
 * @property {string} name
 * @property {string} command
 * @property {boolean} forked
 * @property {boolean} exited
 * @property {number} start
 * @property {number} [end]
 * @property {number} omitted changes
 * @property {ChangeJson[]} changes
 */

/** @typedef {{ time: number, exec: boolean, tid: number, name: string }} ChangeJson */

/**
 * @typedef {object} ThreadJson
 * @property {number} process an index
 * @property {number} tid
 * @property {string} name
 * @property {number} [start] if it was seen to start
 * @property {number} [end] if it was seen to end
 */

export {};
