import { el } from './dom.js';
import { Feed, refreshAll } from './feed.js';
import { counted, relative, subscription, UNKNOWN } from './format.js';
import { change, look } from './server.js';
import { mayChange, now, roster } from './service.js';
import { badge, button, buttons, card, code, line, loaded, muted, note, table, toast } from './widgets.js';

const stored = new Feed((options) => look('triggers', {}, options));

export const replicas = {
  label: 'Replicas',
  feeds: [stored],
  view: () => [
    card({ title: 'Subscriptions' }, loaded(roster, subscriptions)),
    card({ title: 'Triggers' }, loaded(stored, triggers)),
    card({ title: 'Replicas' }, loaded(roster, processes)),
  ],
};

function runBy(replicas) {
  if (replicas === undefined) return muted(UNKNOWN);
  return replicas > 0 ? badge('green', counted(replicas, 'replica')) : badge('red', 'nobody runs it');
}

/** @param {import('@txwire/core').Roster} roster */
function subscriptions({ subscriptions: rows }) {
  if (rows.length === 0) return note('Nothing has subscribed on this store.');
  return table(rows, subscription, [
    ['Destination', (it) => line(el('b', {}, subscription(it))), '.lead'],
    ['Run by', (it) => runBy(it.replicas)],
    ['Service', (it) => line(it.name), '.wide'],
  ]);
}

/** @param {import('@txwire/core').Roster} roster */
function processes({ replicas: rows }) {
  if (rows.length === 0) return note('No replica has checked in lately. One that only sends never does.');
  const work = (it) => [...it.subscriptions.map(subscription), ...it.triggers.map((name) => `triggers of ${name}`)];
  return table(rows, (it) => it.id, [
    ['Process', (it) => line(code(`${it.host}:${it.pid}`)), '.lead'],
    ['Service', (it) => line(it.name)],
    ['Runs', (it) => line(work(it).join(', ') || muted('no subscription')), '.wide'],
    ['Last seen', (it) => relative(Math.min(it.seenAt, now()), now()), '.number'],
    ['State', (it) => (it.alive ? badge('green', 'alive') : badge('red', 'silent'))],
  ]);
}

/** @param {import('@txwire/core').StoredTrigger[]} rows */
function triggers(rows) {
  if (rows.length === 0) return note('No trigger is stored.');
  const rule = ({ when, run, stop, consume }) => {
    const does = [run && Object.entries(run).flat(2).join(' '), stop && 'stop', consume && 'consume'];
    return line(code(when ?? 'always'), muted(' → '), does.filter(Boolean).join(', '));
  };
  const state = ({ name, enabled }) =>
    enabled ? runBy(roster.value?.triggers.find((it) => it.name === name)?.replicas) : badge('grey', 'disabled');
  async function toggle({ name, enabled }) {
    await change(enabled ? 'disable' : 'enable', { name });
    toast(`The trigger ${name} is ${enabled ? 'disabled' : 'enabled'}.`);
    await refreshAll();
  }
  return table(rows, (it) => it.name, [
    ['Name', (it) => line(el('b', {}, it.name)), '.lead'],
    ['Rules', (it) => it.rules.map(rule), '.wide'],
    ['Destination', (it) => line(it.destination)],
    ['Mode', (it) => it.mode],
    ['Run by', state],
    ['', (it) => buttons(mayChange() && button(it.enabled ? 'Disable' : 'Enable', () => toggle(it))), '.actions'],
  ]);
}
