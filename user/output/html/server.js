// What `truestack view` gives on demand. An exported page never asks.

/** @typedef {{ path: string, newer: boolean, lines: string[] }} SourceJson */

/**
 * @typedef {object} AnnotationJson
 * @property {string} function the one that holds it, if an inlined one was asked for
 * @property {number} samples
 * @property {string | null} note
 * @property {InstructionJson[]} instructions
 */

/**
 * @typedef {object} InstructionJson
 * @property {string} address
 * @property {string} text
 * @property {number} samples
 * @property {number} percent
 * @property {number} call_samples
 * @property {number} call_percent
 * @property {string} srcline
 * @property {string} file
 * @property {number} line
 * @property {string | null} source
 * @property {{ function: string }[]} inlined from the outermost
 * @property {string | null} target of a jump within the function
 * @property {string | null} callee
 * @property {boolean} is_target
 */

/**
 * Fails with a sentence for the user.
 * @param {string} endpoint
 * @param {Record<string, string>} fields
 * @param {AbortSignal} signal
 */
async function ask(endpoint, fields, signal) {
  const response = await fetch(`${endpoint}?${new URLSearchParams(fields)}`, { signal }).catch(
    () => {
      throw new Error(
        '`truestack view` does not answer. Start it again, and open its new address.',
      );
    },
  );
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  throw new Error(answer?.error ?? `\`truestack view\` answered with status ${response.status}.`);
}

/** @param {string} path @param {AbortSignal} signal @returns {Promise<SourceJson>} */
export const askForSource = (path, signal) =>
  ask('source', { path }, signal).catch(error => {
    throw new Error(`${path}: ${error.message}`);
  });

/**
 * @param {Record<string, string>} fields @param {AbortSignal} signal
 * @returns {Promise<AnnotationJson>}
 */
export const askForInstructions = (fields, signal) => ask('annotate', fields, signal);
