/** @typedef {Node | string | number | false | undefined | Child[]} Child */

const SVG = new Set(['svg', 'path', 'line']);
const PROPERTIES = ['onclick', 'onchange', 'oninput', 'onsubmit', 'checked'];
/** These are set after an element is drawn: by the user, by `screen.js`, and by a running action. */
const NOT_DRAWN = new Set(['open', 'style', 'aria-busy']);

/** @param {string} id */
export const byId = (id) => document.getElementById(id);

/**
 * Makes an element. Strings become text nodes, so nothing from a message is ever read as markup.
 * @param {string} tag With any classes, as in `td.number`.
 * @param {Record<string, unknown>} attributes `key` names the thing that it shows, among its siblings.
 * @param {Child[]} children
 */
export function el(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split('.');
  const node = SVG.has(name)
    ? document.createElementNS('http://www.w3.org/2000/svg', name)
    : document.createElement(name);
  if (classes.length > 0) node.classList.add(...classes);
  for (const [attribute, value] of Object.entries(attributes)) {
    if (attribute === 'key' || PROPERTIES.includes(attribute)) node[attribute] = value;
    else if (value !== undefined && value !== false) node.setAttribute(attribute, value);
  }
  node.append(...children.flat(Number.POSITIVE_INFINITY).filter((child) => child || child === 0));
  return node;
}

/**
 * Gives a node these children, and changes only what differs, so that the focus and any selected text stay. An element
 * with a `key` is never reused for another thing. One that has left stays, marked `gone`, while it has the keyboard's
 * focus. With `still`, all of them stay where they are, and none is added.
 * @param {Element} target
 * @param {Child} children
 * @returns {boolean} Whether `still` kept a change back.
 */
export function show(target, children, still = false) {
  return patchChildren(target, el('div', {}, children), still);
}

/** A node is known by its key or else its tag, and its place among those that share that. */
function byIdentity(parent) {
  const seen = new Map();
  return new Map(
    [...parent.childNodes].map((node) => {
      const kind = JSON.stringify([node.nodeName, node.key]);
      seen.set(kind, (seen.get(kind) ?? 0) + 1);
      return [kind + seen.get(kind), node];
    }),
  );
}

function patchChildren(target, model, still) {
  const [present, wanted] = [byIdentity(target), byIdentity(model)];
  let keptBack = false;
  for (const [identity, node] of present) {
    if (wanted.has(identity)) continue;
    const stays = node.key !== undefined && (still || node.querySelector(':focus-visible'));
    if (stays) markGone(node);
    else node.remove();
    keptBack ||= still && Boolean(stays);
  }
  let previous;
  for (const [identity, fresh] of wanted) {
    const old = present.get(identity);
    if (!old && still && fresh.key !== undefined) {
      keptBack = true;
      continue;
    }
    if (old) keptBack = patch(old, fresh, still) || keptBack;
    if (!old) previous ? previous.after(fresh) : target.prepend(fresh);
    else if (previous && !still && old.compareDocumentPosition(previous) & Node.DOCUMENT_POSITION_FOLLOWING)
      move(old, previous);
    previous = old ?? fresh;
  }
  return keptBack;
}

function patch(old, fresh, still) {
  if (!(old instanceof Element)) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return false;
  }
  // What the user has typed stays, until the page itself asks for another value.
  if (old.getAttribute('value') !== fresh.getAttribute('value') && old.matches('input')) old.value = fresh.value;
  for (const name of old.getAttributeNames())
    if (!fresh.hasAttribute(name) && !NOT_DRAWN.has(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes)
    if (old.getAttribute(name) !== value && !NOT_DRAWN.has(name)) old.setAttribute(name, value);
  for (const name of PROPERTIES) if (old[name] !== fresh[name]) old[name] = fresh[name];
  const chosen = fresh.value;
  const keptBack = patchChildren(old, fresh, still);
  if (old.matches('select') && old.value !== chosen) old.value = chosen;
  return keptBack;
}

function markGone(node) {
  node.classList.add('gone');
  // With `disabled`, a control would lose the focus.
  for (const control of node.querySelectorAll('button, input')) control.setAttribute('aria-disabled', 'true');
}

function move(node, previous) {
  const focused = node.contains(document.activeElement) && document.activeElement;
  previous.after(node);
  if (focused) focused.focus({ preventScroll: true });
}
