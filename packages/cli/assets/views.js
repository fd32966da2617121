import { action, count, duration, el, sum, table } from './dom.js';

/** @typedef {import('@txwire/core').Stats & { readOnly: boolean, now: number }} Stats */

/** Reasons that time alone resolves. */
const PASSING = ['incomplete', 'waiting', 'retrying'];
const SHOWN_KEYS = 10;

const heading = (title, note) => el('header', {}, el('h2', {}, title, note && el('small', {}, note)));
const code = (text) => (text === undefined ? muted('–') : el('code', {}, text));
const muted = (text) => el('span.muted', {}, text);
const prose = (text) => el('span.prose', { title: text }, text);
const badge = (reason, text = reason) => el(`span.badge.${PASSING.includes(reason) ? 'amber' : 'red'}`, {}, text);
const subscription = ({ destination, group }) => (group ? `${destination} (${group})` : destination);
const buttons = (...children) => el('div.buttons', {}, children);
const heldIn = ({ held }) => Object.entries(held).filter(([, rows]) => rows > 0);

/** @param {Stats} stats */
export const destinationsIn = (stats) =>
  Object.entries(stats.destinations).filter(([name]) => !name.startsWith('txwire.control.'));

/** @param {import('@txwire/core').Health} health */
export function health({ store, paths }) {
  const checks = [['store', store], ...Object.entries(paths).map(([name, check]) => [`broker ${name}`, check])];
  return checks.map(([name, { ok, error }]) =>
    el(`span.key.${ok ? 'green' : 'red'}`, { title: error }, ok ? name : `${name} is down`),
  );
}

/** @param {Stats} stats */
export function tiles(stats, latest) {
  const all = destinationsIn(stats).map(([, it]) => it);
  const held = (wanted) => sum(all.flatMap(heldIn), ([reason, rows]) => (wanted(reason) ? rows : 0));
  const stuck = held((reason) => !PASSING.includes(reason));
  const waiting = held((reason) => PASSING.includes(reason));
  const missing = sum(
    stats.gaps.flatMap((gap) => gap.missing),
    ({ from, to }) => to - from + 1,
  );
  const oldestMs = Math.max(
    0,
    ...all.flatMap((it) => [it, ...Object.values(it.paths)].map((each) => each.oldestAgeMs)),
  );
  const tile = (label, value, note, colour) =>
    el(
      `div.card.tile${colour && value > 0 ? `.${colour}` : ''}`,
      {},
      muted(label),
      el('b', {}, count(value)),
      muted(note),
    );
  return [
    tile(
      'Handled',
      sum(all, (it) => it.handled),
      `${count(sum(all, (it) => it.duplicates))} duplicates refused`,
    ),
    tile('Not yet sent', latest.unsent, latest.unsent > 0 ? `oldest ${duration(oldestMs)}` : 'all confirmed'),
    tile('Needs an operator', stuck, 'held until retried or discarded', 'red'),
    tile('Waiting or retrying', waiting, 'held until their turn', 'amber'),
    tile('Missing', missing, 'transactions in gaps', 'red'),
  ];
}

/**
 * @param {import('@txwire/core').Blocked} blocked
 * @param {Stats} stats
 */
export function blocked({ keys, complete }, { now, readOnly }) {
  if (keys.length === 0) return [];
  const rows = keys.slice(0, SHOWN_KEYS).map((it) => {
    const { destination, group, sender, key, cause, missing } = it;
    const blocker = cause
      ? [badge(cause.reason), prose(cause.error ?? cause.transaction)]
      : missing && [badge('missing', 'has not come'), code(missing)];
    return [
      code(key),
      subscription(it),
      sender,
      `${count(it.waiting)}${complete ? '' : '+'}`,
      duration(now - it.since),
      el('div.why', {}, blocker),
      buttons(
        cause && action('Inspect', 'inspect', { id: cause.id }),
        !readOnly && cause && action('Retry', 'retry', { id: cause.id }),
        !readOnly && key !== undefined && action('Skip', 'skip', { destination, group, sender, key }),
      ),
    ];
  });
  const note = keys.length > SHOWN_KEYS && `the ${SHOWN_KEYS} oldest of ${count(keys.length)}${complete ? '' : '+'}`;
  return [
    heading('Blocked keys', note),
    table(['Key', 'Destination', 'Sender', '#Waiting', '#For', 'Blocked by', ''], rows),
  ];
}

/** @param {Stats} stats */
export function gaps(stats) {
  if (stats.gaps.length === 0) return [];
  const spans = ({ missing }) => missing.map(({ from, to }) => (from < to ? `${from}-${to}` : from)).join();
  const rows = stats.gaps.map((gap) => [subscription(gap), gap.sender, code(gap.stream), code(spans(gap))]);
  return [
    heading('Gaps', "run txwire resend on the sender's store"),
    table(['Destination', 'Sender', 'Stream', 'Missing numbers'], rows),
  ];
}

/** @param {Stats} stats */
export function destinations(stats) {
  const rows = destinationsIn(stats).flatMap(([name, it]) => {
    const held = el(
      'div.why',
      {},
      heldIn(it).map(([reason, rows]) => badge(reason, `${count(rows)} ${reason}`)),
    );
    const own = [el('b', {}, name), count(it.outbox), count(it.handled), held];
    const paths = Object.entries(it.paths);
    // On a receiver a path's progress is its share of first copies; on a sender, how much it has confirmed of all.
    const firsts = sum(paths, ([, path]) => path.first);
    const offered = Math.max(...paths.map(([, path]) => path.confirmed + path.backlog));
    const cells = paths.map(([path, { backlog, confirmed, queued, first }]) => [
      path,
      count(backlog),
      queued === undefined ? muted('–') : count(queued),
      firsts > 0 ? share(first / firsts, 'came first') : offered > 0 && share(confirmed / offered, 'confirmed'),
    ]);
    if (cells.length === 0) return [[...own, '', '', '', '']];
    return cells.map((path, index) => [...(index === 0 ? own : own.map(() => '')), ...path]);
  });
  const heads = [
    'Destination',
    '#Outbox',
    '#Handled',
    'Held',
    'Path',
    '#Unconfirmed',
    '#In the broker',
    'Share of traffic',
  ];
  return [
    heading('Destinations and paths'),
    rows.length > 0 ? table(heads, rows) : empty('No traffic under this name yet.'),
  ];
}

function share(part, meaning) {
  return el('label.why', {}, el('progress', { value: part, max: 1 }), `${Math.floor(part * 100)}%`, muted(meaning));
}

const empty = (text) => el('p.empty', {}, text);

function remedies({ id }, readOnly, primary = '') {
  return !readOnly && [action('Retry', 'retry', { id }, primary), action('Discard', 'discard', { id }, '.warning')];
}

/**
 * @param {{ rows: import('@txwire/core').HeldItem[], more: boolean, first: boolean }} page
 * @param {Stats} stats
 */
export function held({ rows, more, first }, { now, readOnly }) {
  const cells = rows.map((row) => [
    code(row.key),
    subscription(row),
    badge(row.reason),
    count(row.attempts),
    duration(now - row.heldAt),
    row.error ? prose(row.error) : row.blockedBy && muted(['waits for ', code(row.blockedBy)]),
    buttons(action('Inspect', 'inspect', { id: row.id }), remedies(row, readOnly)),
  ]);
  const pager = [!first && action('Previous', 'previous'), more && action('Next', 'next', { after: rows.at(-1).id })];
  return [
    rows.length > 0
      ? table(['Key', 'Destination', 'Reason', '#Attempts', '#Age', 'Why', ''], cells)
      : empty('No held transaction matches.'),
    pager.some(Boolean) && el('footer', {}, pager),
  ];
}

/**
 * @param {import('@txwire/core').StoredTrigger[]} list
 * @param {Stats} stats
 */
export function triggers(list, { readOnly }) {
  const rule = ({ when, run, stop, consume }) => {
    const does = [run && Object.entries(run).flat(2).join(' '), stop && 'stop', consume && 'consume'];
    return el('div', {}, code(when ?? 'always'), muted(' → '), does.filter(Boolean).join(', '));
  };
  const rows = list.map(({ name, destination, mode, rules, enabled }) => [
    el('b', {}, name),
    destination,
    mode,
    rules.map(rule),
    el(`span.badge.${enabled ? 'green' : 'grey'}`, {}, enabled ? 'enabled' : 'disabled'),
    buttons(!readOnly && action(enabled ? 'Disable' : 'Enable', enabled ? 'disable' : 'enable', { name })),
  ]);
  return rows.length > 0
    ? [heading('Triggers'), table(['Name', 'Destination', 'Mode', 'Rules', 'State', ''], rows)]
    : [];
}

function facts(values) {
  const given = Object.entries(values).filter(([, value]) => value !== undefined && value !== '');
  return el(
    'dl',
    {},
    given.map(([name, value]) => [el('dt', {}, name), el('dd', {}, value)]),
  );
}

/**
 * @param {import('@txwire/core').HeldDetail} row Its bodies are text.
 * @param {Stats} stats
 */
export function detail(row, { readOnly }) {
  const time = (at) => (at === undefined ? undefined : new Date(at).toLocaleString());
  return [
    el('header', {}, el('h2', {}, 'Held transaction'), badge(row.reason)),
    row.error && el('pre.error', {}, row.error),
    facts({
      Id: row.id,
      Destination: subscription(row),
      Sender: row.sender,
      Transaction: row.transaction,
      Keys: row.keys.join(', '),
      'Waits for': row.blockedBy,
      Attempts: row.attempts,
      'Held since': time(row.heldAt),
      'Next look': time(row.dueAt),
    }),
    row.parts.map(({ position, id, key, type, headers, body }) => [
      el('h3', {}, `Message ${position}`, el('small', {}, id)),
      facts({ key, type, ...headers }),
      el('pre', {}, body),
    ]),
    row.parts.length < row.messages && empty(`It has ${count(row.messages)} messages; txwire held show prints more.`),
    el('footer', {}, action('Close', 'close'), remedies(row, readOnly, '.primary')),
  ];
}

/** @param {import('@txwire/core').Trace} found */
export function trace({ id, state, why, places }) {
  const step = (place) => [
    el('h3', {}, place.state, el('small', {}, place.destination)),
    el('p', {}, place.why, ' ', place.held && action('Inspect', 'inspect', { id: place.held.id })),
  ];
  return [
    el('header', {}, el('h2', {}, 'Message', el('small', {}, id)), el('span.badge.grey', {}, state)),
    places.length > 0 ? places.map(step) : el('p', {}, why),
    el('footer', {}, action('Close', 'close')),
  ];
}
