/** What stands around every tab: whether the servers answer, and what needs an operator, worst first. */
import { el } from './dom.js';
import { counted, duration, sentence, subscription, sum } from './format.js';
import { addressOf } from './place.js';
import { health, isPassing, outage, roster, stats } from './service.js';

/** A message that has waited this long to be published has no relay, or a broker that refuses it. */
const LATE_MS = 60_000;

const brokersDown = () => Object.entries(health.current?.paths ?? {}).filter(([, { ok }]) => !ok);

/** The totals that the verdict and the tiles share. */
export function totals({ destinations, gaps }) {
  const all = Object.values(destinations);
  const held = all.flatMap((it) => Object.entries(it.held));
  const ages = all.flatMap((it) => [it, ...Object.values(it.paths)]).map((it) => it.oldestAgeMs);
  return {
    stuck: sum(held, ([reason, rows]) => (isPassing(reason) ? 0 : rows)),
    passing: sum(held, ([reason, rows]) => (isPassing(reason) ? rows : 0)),
    missing: sum(gaps, ({ missing }) => sum(missing, ({ from, to }) => to - from + 1)),
    handled: sum(all, (it) => it.handled),
    duplicates: sum(all, (it) => it.duplicates),
    oldestUnsentMs: Math.max(0, ...ages),
  };
}

export function servers() {
  if (!health.value) return undefined;
  const { store, paths } = health.value;
  const checks = [['store', store], ...Object.entries(paths).map(([name, check]) => [`broker ${name}`, check])];
  return checks.map(([name, { ok }]) => {
    if (health.error) return el('span.key.grey', {}, `${name} unknown`);
    return el(`span.key.${ok ? 'green' : 'red'}`, {}, ok ? name : `${name} is down`);
  });
}

/** For the bar that is in view wherever the page is scrolled to. */
export function alarm() {
  const cause = outage();
  if (cause) return [el('b', {}, cause), ' What you see may be out of date. The page keeps trying.'];
  return brokersDown().map(([name, { error }]) => el('b', {}, `Broker "${name}" does not answer: ${sentence(error)} `));
}

/** Each has a `name` that lasts while its figures change, a `headline`, and maybe `advice` and a `tab`. */
function findings() {
  const { nameKnown, names, subscriptions, triggers } = roster.value;
  const { stuck, missing, oldestUnsentMs } = totals(stats.value);
  // What is held for an operator is counted below, for the whole store.
  const problems = health.value.problems.filter((text) => !text.endsWith(', for an operator.'));
  const others = names.length > 0 ? `It knows ${names.map((name) => `"${name}"`).join(', ')}. ` : '';
  return [
    !nameKnown && {
      name: 'name',
      headline: `This store has no trace of a service named "${health.value.name}".`,
      advice: `${others}If that is a surprise, check the name and the store.`,
    },
    ...brokersDown().map(([name, { error }]) => ({
      name: `broker ${name}`,
      headline: `Broker "${name}" does not answer.`,
      advice: error,
    })),
    ...problems.map((headline) => ({ name: headline.replace(/\d+/g, ''), headline })),
    ...subscriptions.filter(isIdle).map((it) => ({
      name: `subscription ${subscription(it)}`,
      headline: `Nobody is running the subscription to ${subscription(it)}.`,
      advice: `Nothing of it is handled or retried until a replica of "${it.name}" starts.`,
      tab: 'replicas',
    })),
    stuck > 0 && {
      name: 'stuck',
      headline: `${counted(stuck, 'transaction needs', 'transactions need')} an operator.`,
      advice: 'Each stays held until it is retried or discarded.',
      tab: 'overview',
    },
    ...triggers.filter(isIdle).map(({ name }) => ({
      name: `trigger ${name}`,
      headline: `Nobody is running the trigger ${name}.`,
      advice: 'It is enabled, but no live replica runs the triggers of its destination.',
      tab: 'replicas',
    })),
    missing > 0 && {
      name: 'missing',
      headline: `${counted(missing, 'transaction is', 'transactions are')} missing.`,
      advice: 'Repair asks the sender for them, which must be running.',
      tab: 'overview',
    },
    oldestUnsentMs > LATE_MS && {
      name: 'late',
      headline: `Messages have waited ${duration(oldestUnsentMs)} to be published.`,
      advice: "The service's log says why.",
    },
  ].filter(Boolean);
}

const isIdle = ({ replicas }) => replicas === 0;

export function verdict(tab) {
  const known = health.value && stats.value && roster.value;
  const [worst, ...others] = known ? findings() : [];
  const link = (it) => it.tab && it.tab !== tab && el('a', { href: addressOf(it.tab) }, 'Show');
  const [colour, { headline, advice, ...first }] = lead(known, worst);
  const rest = others.map((it) => el('li', { key: it.name }, it.headline, ' ', link(it)));
  return el(
    `section.card.verdict.${colour}`,
    { 'aria-label': 'State' },
    el('h2', {}, headline),
    el('p.muted', {}, advice, ' ', link(first)),
    el('ul', {}, rest),
  );
}

function lead(known, worst) {
  const failure = outage() ?? roster.error?.message;
  if (failure) return ['grey', { headline: 'The state of the service is not known.', advice: failure }];
  if (!known) return ['grey', { headline: 'Loading…' }];
  if (worst) return ['red', worst];
  const alive = roster.value.replicas.filter((it) => it.alive).length;
  return [
    'green',
    { headline: 'Nothing needs an operator.', advice: alive > 0 && `${counted(alive, 'replica')} alive.` },
  ];
}
