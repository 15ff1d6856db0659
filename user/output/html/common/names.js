// Making names safe to show, and short enough.

/**
 * Controls and direction overrides could make one name look like another.
 * @param {string} text
 */
export const visible = text => text.replace(/[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu, '_');

/** @param {string} text @returns {number} 32 bits */
export function hashText(text) {
  let hash = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 16777619);
  return hash >>> 0;
}

// Brackets that hold no arguments: of an operator, `->`, `(anonymous namespace)::` and `()`.
const NAME_PARTS = /\boperator(?:<=>|<<|>>|[<>]|\(\))=?|->|\(\*?[\w ]*\)(?=[.:])|\(\)|[^]/g;

/**
 * `std::vector<…>::push_back(…)`. Brackets that follow no word stay, as in Rust's `<A as B>::f` and
 * Python's `<module>`, and so does a name whose brackets do not pair.
 * @param {string} name
 */
function withoutArguments(name) {
  let short = '';
  let depth = 0;
  for (const [part] of name.matchAll(NAME_PARTS)) {
    const opens = part === '<' || part === '(';
    if (depth) {
      depth += opens ? 1 : part === '>' || part === ')' ? -1 : 0;
      if (!depth) short += `…${part}`;
    } else {
      if (opens && !['', '.', ':', '<'].includes(short.slice(-1))) depth = 1;
      short += part;
    }
  }
  return depth ? name : short;
}

const LONG_NAME = 60;

/** @param {string} name */
export const shortName = name => (name.length > LONG_NAME ? withoutArguments(name) : name);

/** @param {string} text @param {number} room in characters */
export function fitText(text, room) {
  if (text.length <= room) return text;
  return room < 3 ? '' : `${text.slice(0, Math.floor(room) - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}

/**
 * What is left of a function's name in this room: its arguments go first, then its scopes.
 * @param {string} name
 * @param {number} room in characters
 */
export function fitName(name, room) {
  if (name.length <= room || room < 3) return fitText(name, room);
  const scopes = withoutArguments(name).split('::');
  let kept = scopes.join('::');
  while (kept.length > room && scopes.length > 1) {
    scopes.shift();
    kept = `…${scopes.join('::')}`;
  }
  return kept.length > room ? fitText(scopes[0], room) : kept;
}
