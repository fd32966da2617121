import { History } from './charts.js';
import { byId, el, show } from './dom.js';
import * as views from './views.js';

const REFRESH_MS = 2000;
const TOAST_MS = 5000;
const TOKEN = `txwire ${location.pathname}`;

const samples = new History();
const outages = new Map();
let stats;
let filter = {};
/** The `after` of each page of held rows up to this one. */
let pages = [];
let toastTimer;

async function ask(name, input = {}, method = 'GET') {
  const query = new URLSearchParams(Object.entries(input).filter(([, value]) => value));
  const headers = { authorization: `Bearer ${sessionStorage.getItem(TOKEN)}` };
  const response = await fetch(`api/${name}?${query}`, { method, headers });
  if (response.status === 401) logOut();
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

/** Keeps one part of the page up to date, at a pace that a slow store sets. Returns a way to refresh it at once. */
function live(load, draw) {
  let turn = 0;
  let timer;
  return async function refresh() {
    const mine = ++turn;
    const startedAt = performance.now();
    clearTimeout(timer);
    if (!sessionStorage.getItem(TOKEN)) return;
    try {
      const answer = document.hidden && stats ? undefined : await load();
      if (mine === turn && answer) draw(answer);
      outages.delete(draw);
    } catch (error) {
      outages.set(draw, error.message);
    }
    if (mine !== turn) return;
    byId('outage').hidden = outages.size === 0 || !sessionStorage.getItem(TOKEN);
    show(byId('outage'), `What you see may be out of date: ${[...outages.values()][0]}`);
    timer = setTimeout(refresh, Math.max(REFRESH_MS, 4 * (performance.now() - startedAt)));
  };
}

function section(name, view, load = () => ask(name)) {
  return live(load, (answer) => show(byId(name), view(answer, stats)));
}

const refreshStats = live(
  () => ask('stats'),
  (answer) => {
    const first = stats === undefined;
    stats = answer;
    drawStats();
    if (first) for (const refresh of refreshers) refresh();
  },
);
const refreshHeld = live(
  async () => ({ ...(await ask('held', { ...filter, after: pages.at(-1) })), first: pages.length === 0 }),
  (page) => show(byId('held'), views.held(page, stats)),
);
const refreshers = [
  refreshHeld,
  section('health', views.health),
  section('triggers', views.triggers),
  // To learn that nothing waits, the store may have to read every held row.
  section('blocked', views.blocked, () =>
    Object.values(stats.destinations).some(({ held }) => held.waiting > 0) ? ask('blocked') : { keys: [] },
  ),
];

function drawStats() {
  const destinations = views.destinationsIn(stats);
  const all = destinations.map(([, it]) => it);
  samples.add(stats.now, all);
  document.title = `${stats.name} · txwire`;
  showPage(true);
  show(byId('name'), stats.name);
  show(byId('tiles'), views.tiles(stats, samples.latest));
  show(byId('gaps'), views.gaps(stats));
  show(byId('destinations'), views.destinations(stats));
  show(
    byId('throughput'),
    samples.chart('Throughput', 'per second', [
      ['handled', 'handled', 'blue'],
      ['sent', 'sent', 'green'],
      ['failed', 'failed', 'red'],
    ]),
  );
  show(
    byId('backlog'),
    samples.chart('Backlog', '', [
      ['queued', 'in the broker', 'blue'],
      ['unsent', 'not yet sent', 'green'],
      ['held', 'held', 'amber'],
    ]),
  );
  const { destination, reason } = byId('filter').elements;
  offer(destination, 'Every destination', destinations.map(([name]) => name).sort());
  offer(reason, 'Every reason', Object.keys(all[0]?.held ?? {}));
}

function offer(select, any, values) {
  const chosen = select.value;
  show(
    select,
    el('option', { value: '' }, any),
    values.map((value) => el('option', { value }, value)),
  );
  select.value = chosen;
}

function showPage(open) {
  document.querySelector('main').hidden = !open;
  byId('trace').hidden = !open;
  byId('login').hidden = open;
}

function logIn(token) {
  if (token) sessionStorage.setItem(TOKEN, token);
  if (sessionStorage.getItem(TOKEN)) refreshStats();
  else showPage(false);
}

function logOut() {
  sessionStorage.removeItem(TOKEN);
  stats = undefined;
  show(byId('login-hint'), 'That token was refused.');
  showPage(false);
}

function toast(text) {
  clearTimeout(toastTimer);
  show(byId('toast'), text);
  toastTimer = setTimeout(() => show(byId('toast')), TOAST_MS);
}

function openPanel(content) {
  show(byId('panel'), content);
  if (!byId('panel').open) byId('panel').showModal();
}

function confirmed(verb, question, consequence) {
  const dialog = byId('confirm');
  show(byId('question'), question);
  show(byId('consequence'), consequence);
  show(byId('agree'), verb);
  dialog.returnValue = 'no';
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener('close', () => resolve(dialog.returnValue === 'yes'), { once: true });
  });
}

async function change(name, input, done) {
  byId('panel').close();
  const changed = await ask(name, input, 'POST');
  toast(changed === 0 ? 'Nothing changed: it is running now, or no longer held.' : done);
  for (const refresh of [refreshStats, ...refreshers]) refresh();
}

function turnTo(chosen) {
  pages = chosen;
  refreshHeld();
}

const actions = {
  inspect: async (input) => openPanel(views.detail(await ask('detail', input), stats)),
  trace: async (input) => openPanel(views.trace(await ask('trace', input))),
  close: () => byId('panel').close(),
  next: ({ after }) => turnTo([...pages, after]),
  previous: () => turnTo(pages.slice(0, -1)),
  retry: (input) => change('retry', input, 'Marked for a retry, which the service carries out.'),
  enable: (input) => change('enable', input, 'The trigger is enabled.'),
  disable: (input) => change('disable', input, 'The trigger is disabled.'),
  async discard(input) {
    const consequence = `The messages of ${input.id} are deleted for good, and what waits for them runs.`;
    if (await confirmed('Discard for good', 'Discard this transaction?', consequence))
      await change('discard', input, 'Discarded.');
  },
  async skip(input) {
    const consequence = `What waits on ${input.key} runs now, out of order with what blocks it. That stays held.`;
    if (await confirmed('Skip the blocker', 'Let this key go on?', consequence))
      await change('skip', input, 'Skipped.');
  },
};

async function act(name, input) {
  try {
    await actions[name](input);
  } catch (error) {
    toast(error.message);
  }
}

function onSubmit(id, handle) {
  byId(id).addEventListener('submit', (event) => {
    event.preventDefault();
    handle(Object.fromEntries(new FormData(event.target)));
  });
}

/** A fragment is never sent to a server, and is taken out of the address before anyone can copy it. */
function takeToken() {
  const token = /^#token=(.+)/.exec(location.hash)?.[1];
  if (token) history.replaceState(null, '', location.pathname);
  logIn(token);
}

document.addEventListener('click', ({ target }) => {
  const { action, input } = target.closest('[data-action]')?.dataset ?? {};
  if (action) act(action, JSON.parse(input));
});
byId('filter').addEventListener('change', ({ target }) => target.matches('select') && target.form.requestSubmit());
onSubmit('filter', (fields) => {
  filter = { ...fields, search: fields.search.trim() };
  turnTo([]);
});
onSubmit('trace', ({ message }) => act('trace', { id: message.trim() }));
onSubmit('login', ({ token }) => logIn(token));
addEventListener('hashchange', takeToken);
takeToken();
