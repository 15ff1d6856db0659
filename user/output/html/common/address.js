// Keeps a page's state after the `#` of its address, for Back, a reload and a link that is sent.

// Browsers refuse a page that rewrites its address at every repeat of a key.
const REWRITE_DELAY_MS = 200;

export class Address {
  /** @type {string | undefined} */
  #gesture;
  /** @type {string | undefined} */
  #waiting;
  #timer = 0;

  /** @param {(fields: URLSearchParams) => void} onVisit for Back, Forward and an edited address */
  constructor(onVisit) {
    addEventListener('popstate', () => {
      this.#gesture = this.#waiting = undefined;
      onVisit(this.fields);
    });
  }

  get fields() {
    return new URLSearchParams(location.hash.slice(1));
  }

  /**
   * Adds a step to the history. A run of writes with the same gesture, such as typing, is one step.
   * @param {Record<string, string | number | false | null | undefined>} fields
   * @param {string} [gesture]
   */
  write(fields, gesture) {
    const given = Object.entries(fields).filter(([, value]) => value || value === 0);
    const text = String(new URLSearchParams(given.map(([key, value]) => [key, String(value)])));
    if (text === (this.#waiting ?? location.hash.slice(1))) return;
    if (gesture && gesture === this.#gesture) {
      this.#waiting = text;
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.#rewrite(), REWRITE_DELAY_MS);
      return;
    }
    this.#rewrite();
    this.#gesture = gesture;
    history.pushState(null, '', `#${text}`);
  }

  #rewrite() {
    if (this.#waiting !== undefined) history.replaceState(null, '', `#${this.#waiting}`);
    this.#waiting = undefined;
  }
}

/**
 * Assigns `values`, and gives a test of whether any of the named parts of the state has changed.
 * @template {object} State
 * @param {State} state
 * @param {Partial<State>} values
 * @returns {(...keys: (keyof State)[]) => boolean}
 */
export function assignState(state, values) {
  const before = { ...state };
  Object.assign(state, values);
  /** @param {unknown} value */
  const plain = value => (Array.isArray(value) ? value.join() : value);
  const after = { ...state };
  return (...keys) => keys.some(key => plain(before[key]) !== plain(after[key]));
}
