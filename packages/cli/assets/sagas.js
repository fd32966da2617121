import { due } from './delayed.js';
import { when } from './detail.js';
import { Dialog } from './dialog.js';
import { el } from './dom.js';
import { Pages } from './feed.js';
import { counted, relative } from './format.js';
import { fieldsOf, go, place } from './place.js';
import { look } from './server.js';
import { now } from './service.js';
import {
  badge,
  button,
  buttons,
  card,
  choice,
  code,
  facts,
  form,
  line,
  loaded,
  note,
  pager,
  table,
} from './widgets.js';

const COLOURS = { unstarted: 'amber', running: 'blue', completed: 'grey' };
const LISTS = [['', 'Waiting longest'], ...Object.keys(COLOURS).map((status) => [status, `All ${status}`])];

const instances = new Pages(async (after, options) => {
  const names = (await look('sagas', {}, options)).map(({ name }) => name);
  const { saga = names[0], status, id } = place();
  return { names, saga, rows: [], ...(saga && (await look('instances', { saga, status, id, after }, options))) };
});

export const sagas = {
  label: 'Sagas',
  feeds: [instances],
  view: () => card({ title: 'Sagas', tools: tools() }, loaded(instances, list), pager(instances)),
};

function tools() {
  const { names = [], saga = place().saga } = instances.value ?? {};
  const { status, id } = place();
  return form(
    'form.inline',
    (node) => go('sagas', fieldsOf(node)),
    choice(
      'saga',
      'Saga',
      names.map((name) => [name, name]),
      saga,
    ),
    choice('status', 'Instances', LISTS, status),
    el('input', { name: 'id', type: 'search', value: id, 'aria-label': 'Instance id', placeholder: 'Instance id' }),
    el('button', { type: 'submit' }, 'Find'),
  );
}

const statusOf = ({ status }) => badge(COLOURS[status], status);

/** @param {import('@txwire/sagas').InstanceView} instance */
const awaited = ({ timeouts, requests, early }) => [
  ...timeouts.map(({ name, dueAt }) => line(`timeout ${name} `, due(dueAt))),
  ...requests.map(({ name, destination, sentAt }) =>
    line(`${name} from ${destination}, asked ${relative(sentAt, now())}`),
  ),
  early.length > 0 && line(`its start, with ${counted(early.length, 'early message')}`),
];

function list({ saga, rows }) {
  if (!saga) return note('No saga has run under this name.');
  if (rows.length === 0) return note('No instance matches.');
  return table(rows, (it) => it.id, [
    ['Instance', (it) => line(code(it.id)), '.lead'],
    ['State', (it) => line(statusOf(it), ' ', code(JSON.stringify(it.state)?.slice(0, 200))), '.wide'],
    ['Waits for', (it) => awaited(it).slice(0, 3)],
    ['Last step', (it) => relative(Math.min(it.updatedAt, now()), now()), '.number'],
    ['', (it) => buttons(button('Inspect', () => inspect(it))), '.actions'],
  ]);
}

function inspect(instance) {
  const { id, state, version, createdAt, updatedAt, failure } = instance;
  const waits = awaited(instance).filter(Boolean);
  const content = [
    state !== undefined && el('pre', { tabindex: 0 }, JSON.stringify(state, null, 2)),
    facts([
      ['Waits for', waits.length > 0 && waits],
      ['Compensated', failure && [`${failure.kind} ${failure.name}: ${failure.error} `, when(failure.at)]],
      ['Version', version],
      ['Created', when(createdAt)],
      ['Last step', when(updatedAt)],
    ]),
  ];
  new Dialog('Details').show({ title: id, tag: statusOf(instance), content });
}
