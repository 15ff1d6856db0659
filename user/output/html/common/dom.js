// Finding and making elements. Names come from other users: they reach the page only as text nodes
// and canvas text.

/** @param {string} id */
export function byId(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}

/** @param {string} id */
export const inputById = id => /** @type {HTMLInputElement} */ (byId(id));
/** @param {string} id */
export const buttonById = id => /** @type {HTMLButtonElement} */ (byId(id));
/** @param {string} id */
export const openDialog = id => /** @type {HTMLDialogElement} */ (byId(id)).showModal();

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties = {}, ...children) {
  const made = document.createElement(tag);
  Object.assign(made, properties);
  made.append(...children);
  return made;
}

/** @param {string} id @param {unknown} pressed */
export function showPressed(id, pressed) {
  byId(id).ariaPressed = String(Boolean(pressed));
}

/**
 * Runs `redraw`. If that hides or disables the control that has the focus, the focus goes to the
 * first usable element among the ids in the nearest `data-next-focus`.
 * @param {() => void} redraw
 */
export function keepingFocus(redraw) {
  const focused = document.activeElement;
  const next = focused?.closest('[data-next-focus]')?.getAttribute('data-next-focus');
  /** @param {Element} control */
  const isUsable = control => control.getClientRects().length && !control.matches(':disabled');
  redraw();
  if (next && focused && !isUsable(focused))
    next.split(' ').map(byId).find(isUsable)?.focus({ preventScroll: true });
}

/**
 * Calls `handlers[event.key]`, unless the key is meant for the browser or for a text field.
 * @param {HTMLElement} target
 * @param {Record<string, (event: KeyboardEvent) => void>} handlers
 */
export function onKeys(target, handlers) {
  target.addEventListener('keydown', event => {
    const source = /** @type {Element} */ (event.target);
    const isTaken =
      source !== target &&
      (source.matches('input, select') || (event.key === 'Enter' && source.matches('button')));
    // Many layouts type brackets with AltGr, which Windows reports as Control and Alt.
    const isShortcut =
      (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState('AltGraph');
    if (isTaken || isShortcut || event.defaultPrevented || !Object.hasOwn(handlers, event.key))
      return;
    event.preventDefault();
    handlers[event.key](event);
  });
}
