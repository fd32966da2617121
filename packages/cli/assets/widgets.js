import { byId, el, show } from './dom.js';
import { sentence, UNKNOWN } from './format.js';
import { Silence } from './server.js';
import { isPassing } from './service.js';

/** @typedef {import('./dom.js').Child} Child */

const TOAST_MS = 10_000;
let toastTimer;

export const muted = (...text) => el('span.muted', {}, text);
export const code = (text) => (text === undefined ? muted(UNKNOWN) : el('code', { title: text }, text));
export const badge = (colour, text) => el(`span.badge.${colour}`, {}, text);
export const reasonBadge = (reason, text = reason) => badge(isPassing(reason) ? 'amber' : 'red', text);
export const buttons = (...children) => el('div.buttons', {}, children);
export const note = (text) => el('p.empty', { key: 'note' }, text);

/** One line, which is cut short rather than wrapped, so that a row's height does not depend on it. */
export function line(...children) {
  const node = el('div.line', {}, children);
  node.title = node.textContent;
  return node;
}

/** With no `ms`, it stays until the next one. */
export function toast(text, ms = TOAST_MS) {
  clearTimeout(toastTimer);
  show(byId('toast'), text);
  if (ms) toastTimer = setTimeout(() => show(byId('toast')), ms);
}

export const explain = (error) =>
  error instanceof Silence ? `${error.message} If you asked for a change, it may have been made.` : error.message;

/**
 * A button that acts once for a double click, and not again while its action runs.
 * @param {string} label
 * @param {false | undefined | (() => unknown)} act Without one it cannot be pressed, but keeps its place and the focus.
 */
export function button(label, act, classes = '') {
  async function onclick({ currentTarget: node, detail }) {
    if (detail > 1 || node.matches('[aria-disabled], [aria-busy]')) return;
    node.setAttribute('aria-busy', 'true');
    try {
      await act();
    } catch (error) {
      toast(explain(error));
    }
    node.removeAttribute('aria-busy');
  }
  return el(`button${classes}`, { type: 'button', 'aria-disabled': !act && 'true', onclick }, label);
}

/** A drop-down list that submits its form. `options` are pairs of a value and its label. */
export function choice(name, label, options, chosen = '') {
  const all = options.some(([value]) => value === chosen) ? options : [...options, [chosen, chosen]];
  const node = el(
    'select',
    { name, 'aria-label': label, onchange: ({ target }) => target.form.requestSubmit() },
    all.map(([value, text]) => el('option', { value }, text)),
  );
  node.value = chosen;
  return node;
}

export function form(tag, submit, ...children) {
  function onsubmit(event) {
    event.preventDefault();
    submit(event.target);
  }
  return el(tag, { onsubmit }, children);
}

/**
 * @param {{ title: string, remark?: string, tools?: Child }} head
 * @param {Child[]} content
 */
export function card({ title, remark, tools }, ...content) {
  const header = el('header', {}, el('h2', {}, title, remark && el('small', {}, remark)), tools);
  return el('section.card', { key: title, 'aria-label': title }, header, content);
}

/**
 * On a narrow screen each row is a block, and a cell's `label` stands before it.
 * @template Row
 * @param {Row[]} rows
 * @param {(row: Row) => unknown} keyOf
 * @param {[label: Child, cell: (row: Row) => Child, classes?: string][]} columns
 */
export function table(rows, keyOf, columns) {
  const heads = columns.map(([label, , classes = '']) => el(`th${classes}`, { scope: 'col' }, label));
  const cells = (row) =>
    columns.map(([label, cell, classes = '']) =>
      el(`td${classes}`, { 'data-label': typeof label === 'string' && label }, cell(row)),
    );
  const body = rows.map((row) => el('tr', { key: JSON.stringify(keyOf(row)) }, cells(row)));
  return el('table', { key: 'table' }, el('thead', {}, el('tr', {}, heads)), el('tbody', {}, body));
}

/** What `view` makes of a feed's last answer, or else why there is none. */
export function loaded({ value, error }, view) {
  const failure =
    error && el('p.notice.red', { key: 'failure' }, `This cannot be read now: ${sentence(error.message)}`);
  if (value === undefined || value.turning) return failure || note('Loading…');
  return [view(value), failure];
}

/** @param {import('./feed.js').Pages} pages */
export function pager(pages) {
  const more = pages.value?.next !== undefined;
  if (!more && pages.number === 1) return undefined;
  return el(
    'footer',
    { key: 'pager' },
    muted(`Page ${pages.number}`),
    button('Previous', pages.number > 1 && (() => pages.previous())),
    button('Next', more && (() => pages.next())),
  );
}

/** @param {[name: string, value: Child][]} entries Those with no value are left out. */
export function facts(entries) {
  const given = entries.filter(([, value]) => value || value === 0);
  return el(
    'dl',
    {},
    given.map(([name, value]) => [el('dt', {}, name), el('dd', {}, value)]),
  );
}
