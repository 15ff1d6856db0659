// Reading the data that html_page.c put in the page, and starting the page with it.

import { byId, element } from './dom.js';

/**
 * @template Json
 * @typedef {object} PageData
 * @property {Json} json
 * @property {() => number} nextNumber reads the next of the numbers that follow the JSON
 */

async function loadData() {
  const text = atob(byId('data').textContent);
  const packed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream('gzip'));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const end = bytes.includes(0) ? bytes.indexOf(0) : bytes.length;
  let at = end + 1;
  const nextNumber = () => {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = bytes[at++];
      value += (byte & 127) * scale;
      if (!(byte & 128)) return value;
    }
  };
  return { json: JSON.parse(new TextDecoder().decode(bytes.subarray(0, end))), nextNumber };
}

/**
 * What `make` returns becomes `window.page`, and the body's data-state "ready" or "failed".
 * @template Json
 * @param {(data: PageData<Json>) => object} make
 */
export async function startPage(make) {
  try {
    Object.assign(window, { page: make(await loadData()) });
    document.body.dataset.state = 'ready';
  } catch (error) {
    const reason = `the file is damaged, or the browser is too old. (${error})`;
    document.body.replaceChildren(
      element('p', { className: 'failure' }, `This page cannot be shown: ${reason}`),
    );
    document.body.dataset.state = 'failed';
    throw error;
  }
}
