import { inspect } from './detail.js';
import { el } from './dom.js';
import { erase } from './erase.js';
import { Pages } from './feed.js';
import { count, duration, subscription } from './format.js';
import { fieldsOf, go, place } from './place.js';
import { discard, retryAll, retryOne } from './remedies.js';
import { redraw } from './screen.js';
import { look } from './server.js';
import { health, mayChange, now, stats } from './service.js';
import {
  button,
  buttons,
  card,
  choice,
  code,
  form,
  line,
  loaded,
  muted,
  note,
  pager,
  reasonBadge,
  table,
} from './widgets.js';

const pages = new Pages((after, options) => look('held', { ...filter(), after }, options));
/** Ids. Only those on the page count, so nothing is acted on that cannot be seen. */
const ticked = new Set();

function filter() {
  const { tab: _, ...fields } = place();
  return fields;
}

const isFiltered = () => Object.keys(filter()).length > 0;

export const held = {
  label: 'Held',
  feeds: [pages],
  view() {
    const rows = pages.value?.rows ?? [];
    if (pages.value) for (const id of ticked) if (!rows.some((row) => row.id === id)) ticked.delete(id);
    const head = { title: 'Held transactions', remark: 'oldest first', tools: search() };
    return card(head, toolbar(), loaded(pages, list), pager(pages));
  },
};

function search() {
  const { destination, reason, search: text } = filter();
  const every = (what, values) => [['', `Every ${what}`], ...values.map((value) => [value, value])];
  // A group belongs to its destination, and a cause to both that and its reason.
  function submit(node) {
    const fields = fieldsOf(node);
    go('held', { ...(fields.destination === destination && fields.reason === reason && filter()), ...fields });
  }
  return form(
    'form.inline',
    submit,
    choice(
      'destination',
      'Destination',
      every('destination', Object.keys(stats.value?.destinations ?? {}).sort()),
      destination,
    ),
    choice('reason', 'Reason', every('reason', health.value?.reasons ?? []), reason),
    el('input', {
      name: 'search',
      type: 'search',
      value: text,
      'aria-label': 'Search',
      placeholder: 'Body, error, key or id',
    }),
    el('button', { type: 'submit' }, 'Search'),
  );
}

/** It acts on the selection if there is one, and else on all that the filter matches. */
function toolbar() {
  const selected = ticked.size > 0;
  const anything = pages.value?.rows.length > 0 || pages.value?.gaveUp;
  const chosen = selected ? { id: [...ticked].join() } : isFiltered() && anything && filter();
  const scope = selected ? `${count(ticked.size)} selected` : 'all that match';
  const shown = filter().cause ? 'Showing one cause.' : 'Showing what matches.';
  return el(
    'div.toolbar',
    {},
    line(isFiltered() ? [muted(shown), ' ', el('a', { href: '#tab=held' }, 'Show all')] : muted('Showing all.')),
    mayChange() &&
      buttons(
        button(`Retry ${scope}`, chosen && (() => retryAll(chosen))),
        button(`Discard ${scope}`, chosen && (() => discard(chosen)), '.warning'),
        button('Erase a key', () => erase({ destination: filter().destination }), '.warning'),
      ),
  );
}

/** @param {import('@txwire/core').HeldPage} page */
function list({ rows, gaveUp }) {
  const searching = gaveUp && pages.resumed && rows.length === 0;
  const unfinished = el(
    'p.notice.amber',
    { key: 'unfinished' },
    searching
      ? 'Still searching…'
      : [
          'The search gave up before it had read everything, so more may match. ',
          button('Keep searching', () => pages.next()),
        ],
  );
  if (rows.length > 0) return [table(rows, (row) => row.id, columns(rows)), gaveUp && unfinished];
  if (gaveUp) return unfinished;
  if (pages.resumed) return note('The search has now read everything, and nothing more matches.');
  return note(isFiltered() ? 'No held transaction matches.' : 'Nothing is held.');
}

function columns(rows) {
  const what = ({ preview, messages, transaction }) =>
    line(
      preview?.type && el('b', {}, `${preview.type} `),
      messages > 1 && muted(`${count(messages)} messages `),
      code(preview?.text ?? transaction),
    );
  const why = ({ reason, error, blockedBy, blockerId, editedAt, skipped }) =>
    line(
      reasonBadge(reason),
      ' ',
      editedAt !== undefined && muted('edited · '),
      skipped && muted('skipped · '),
      reason === 'waiting' && blockedBy ? muted('for ', code(blockerId ?? blockedBy)) : error,
    );
  const remedies = ({ id }) =>
    buttons(
      button('Inspect', () => inspect(id)),
      mayChange() && [button('Retry', () => retryOne(id)), button('Discard', () => discard({ id }), '.warning')],
    );
  return [
    mayChange() && [
      tick('Select this page', rows),
      (row) => tick(`Select ${row.key ?? row.transaction}`, [row]),
      '.tick',
    ],
    ['Key', (row) => [line(code(row.key)), line(muted(subscription(row)))], '.lead'],
    ['Message, and why it is held', (row) => [what(row), why(row)], '.wide'],
    ['Attempts', (row) => count(row.attempts), '.number'],
    ['Age', (row) => duration(now() - row.heldAt), '.number'],
    ['', remedies, '.actions'],
  ].filter(Boolean);
}

function tick(label, rows) {
  function onchange({ target }) {
    for (const { id } of rows) target.checked ? ticked.add(id) : ticked.delete(id);
    redraw();
  }
  const checked = rows.every(({ id }) => ticked.has(id));
  return el('input', { type: 'checkbox', 'aria-label': label, checked, onchange });
}
