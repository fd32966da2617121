/** @typedef {Node | string | number | false | undefined | Child[]} Child */

const SVG = new Set(['svg', 'path', 'line']);

/** @param {string} id */
export const byId = (id) => document.getElementById(id);

/**
 * Makes an element. Strings become text nodes, so nothing from a message is ever read as markup.
 * @param {string} tag With any classes, as in `td.number`.
 * @param {Record<string, string | number | false | undefined>} attributes
 * @param {Child[]} children
 */
export function el(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split('.');
  const node = SVG.has(name)
    ? document.createElementNS('http://www.w3.org/2000/svg', name)
    : document.createElement(name);
  if (classes.length > 0) node.classList.add(...classes);
  for (const [attribute, value] of Object.entries(attributes))
    if (value !== undefined && value !== false) node.setAttribute(attribute, value);
  node.append(...children.flat(Number.POSITIVE_INFINITY).filter((child) => child !== undefined && child !== false));
  return node;
}

/**
 * Gives a node these children. What is unchanged stays, so a refresh takes away neither the focus nor a selection.
 * @param {Element} target
 * @param {Child[]} children
 */
export function show(target, ...children) {
  patch(target, el('div', {}, children));
}

function patch(target, wanted) {
  const fresh = [...wanted.childNodes];
  for (const extra of [...target.childNodes].slice(fresh.length)) extra.remove();
  for (const [index, node] of fresh.entries()) {
    const old = target.childNodes[index];
    if (!old) target.append(node);
    else if (old.isEqualNode(node)) continue;
    // A button that now means another row has other attributes, and is replaced rather than relabelled.
    else if (node instanceof Element && old.cloneNode().isEqualNode(node.cloneNode())) patch(old, node);
    else old.replaceWith(node);
  }
}

/**
 * @param {string[]} heads One that starts with `#` is over numbers.
 * @param {Child[][]} rows
 */
export function table(heads, rows) {
  const cell = (tag, column, content) => el(heads[column].startsWith('#') ? `${tag}.number` : tag, {}, content);
  const row = (tag, cells) =>
    el(
      'tr',
      {},
      cells.map((content, column) => cell(tag, column, content)),
    );
  const head = row(
    'th',
    heads.map((text) => text.replace('#', '')),
  );
  return el(
    'div.scroll',
    {},
    el(
      'table',
      {},
      el('thead', {}, head),
      el(
        'tbody',
        {},
        rows.map((cells) => row('td', cells)),
      ),
    ),
  );
}

/**
 * A button for one of the actions in app.js.
 * @param {string} label
 * @param {string} name
 * @param {object} input
 */
export function action(label, name, input = {}, classes = '') {
  return el(`button${classes}`, { type: 'button', 'data-action': name, 'data-input': JSON.stringify(input) }, label);
}

/** @param {number} number */
export const count = (number) => number.toLocaleString('en-US', { maximumFractionDigits: number < 10 ? 1 : 0 });

/** @param {number} ms */
export function duration(ms) {
  const seconds = Math.floor(Math.max(0, ms) / 1000);
  if (seconds < 120) return `${seconds} s`;
  if (seconds < 7200) return `${Math.floor(seconds / 60)} min`;
  return seconds < 172_800 ? `${Math.floor(seconds / 3600)} h` : `${Math.floor(seconds / 86_400)} d`;
}

export const sum = (items, amountOf) => items.reduce((total, item) => total + (amountOf(item) ?? 0), 0);
