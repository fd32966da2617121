/** The dialogs that show one thing in full. */
import { Dialog } from './dialog.js';
import { el } from './dom.js';
import { erase } from './erase.js';
import { counted, relative, subscription, time } from './format.js';
import { discard, retryOne, retryTorn, skip } from './remedies.js';
import { change, look } from './server.js';
import { mayChange, now } from './service.js';
import { badge, button, explain, facts, muted, note, reasonBadge } from './widgets.js';
import { ADVICE } from './words.js';

export const when = (at) => at !== undefined && [time(at), ' ', muted(relative(at, now()))];

export async function inspect(id) {
  /** @type {import('@txwire/core').HeldDetail} Its bodies are text. */
  const row = await look('detail', { id });
  const attempts = row.failures.toReversed().map(({ at, error }) => el('li', {}, muted(time(at)), ' ', error));
  const content = [
    el('p.muted', {}, ADVICE[row.reason]),
    errors(row),
    row.parts.map((part) => message(row, part)),
    row.parts.length < row.messages &&
      note(`It has ${counted(row.messages, 'message')}. txwire held show prints more.`),
    attempts.length > 0 && [el('h3', {}, 'Recent attempts'), el('ol.attempts', {}, attempts)],
    el('h3', {}, 'Transaction'),
    facts([
      ['Held id', row.id],
      ['Transaction', row.transaction],
      ['Destination', subscription(row)],
      ['Sender', row.sender],
      ['Keys', row.keys.join(', ')],
      ['Waits for', row.blockedBy],
      ['Attempts', row.attempts],
      ['Held since', when(row.heldAt)],
      ['Edited', when(row.editedAt)],
      ['Skipped', row.skipped && 'Later transactions of its keys do not wait for it'],
      ['Next look', when(row.dueAt)],
    ]),
  ];
  const actions = mayChange() && [
    row.key !== undefined && button('Erase key', () => erase(row), '.warning'),
    button('Discard', () => discard({ id }), '.warning'),
    row.key !== undefined && row.reason === 'waiting' && button('Skip', () => skip(row)),
    row.reason === 'torn' && button(row.tornCommit ? 'Run it again' : 'Handle what came', () => retryTorn(row)),
    button('Retry', () => retryOne(id), '.primary'),
  ];
  new Dialog('Details').show({ title: row.key ?? 'Held transaction', tag: reasonBadge(row.reason), content, actions });
}

function errors({ error, errors: chain }) {
  if (chain.length === 0) return error && el('pre.error', {}, error);
  return chain.map(({ name, message, code, stack }, index) =>
    el(
      'div.error',
      {},
      el('b', {}, `${index > 0 ? 'Caused by ' : ''}${name}${code ? ` [${code}]` : ''}: ${message}`),
      stack && el('pre', { tabindex: 0 }, stack),
    ),
  );
}

function message(row, part) {
  const { position, id, key, type, headers, body, original, editable } = part;
  const mayEdit = mayChange() && editable && row.reason !== 'unsendable';
  return [
    el(
      'header.part',
      {},
      el('h3', {}, `Message ${position}`, el('small', {}, id)),
      mayEdit && button('Edit', () => edit(row, part)),
    ),
    el('pre', { tabindex: 0 }, body),
    original !== undefined && el('details', {}, el('summary', {}, 'As it was sent'), el('pre', {}, original)),
    facts([['Key', row.keys.length > 1 && key], ['Type', type], ...Object.entries(headers)]),
  ];
}

function edit({ id }, { position, body }) {
  const dialog = new Dialog('Edit');
  let text = body;
  const oninput = ({ target }) => {
    text = target.value;
  };
  const save = () =>
    change('edit', { id, position }, { body: text }).then(
      () => retryOne(id),
      (error) => draw(explain(error)),
    );
  function draw(refusal) {
    const content = [
      el('p.muted', {}, "It is retried in its place in the key's order. The original is kept."),
      el('textarea', { 'aria-label': 'Body', rows: 10, spellcheck: 'false', autofocus: '', oninput }, body),
      refusal && el('p.notice.red', { role: 'alert' }, refusal),
    ];
    const actions = button('Save and retry', save, '.primary');
    dialog.show({ title: `Correct message ${position}`, content, leave: 'Cancel', actions });
  }
  draw();
}

export async function trace(id) {
  /** @type {import('@txwire/core').Trace} */
  const { state, why, places } = await look('trace', { id });
  const step = (place) => [
    el('h3', {}, place.state, el('small', {}, place.destination)),
    el('p', {}, place.why, ' ', place.held && button('Inspect', () => inspect(place.held.id))),
  ];
  const content = places.length > 0 ? places.map(step) : el('p', {}, why);
  new Dialog('Trace').show({ title: `Message ${id}`, tag: badge('grey', state), content });
}
