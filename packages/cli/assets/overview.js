import { chart } from './charts.js';
import { inspect } from './detail.js';
import { el } from './dom.js';
import { Pages } from './feed.js';
import { count, duration, subscription, sum, UNKNOWN } from './format.js';
import { go } from './place.js';
import { discard, retryAll, retryOne, skip } from './remedies.js';
import { look } from './server.js';
import { figures, mayChange, now, samples, stats, storeFigures } from './service.js';
import { totals } from './summary.js';
import { badge, button, buttons, card, code, line, loaded, muted, note, pager, reasonBadge, table } from './widgets.js';
import { ADVICE } from './words.js';

const groups = new Pages((after, options) => look('groups', { after }, options));
const blocked = new Pages((after, options) => look('blocked', { after }, options));

export const overview = {
  label: 'Overview',
  feeds: [groups, blocked],
  view: () => [
    tiles(),
    hasNews(groups) &&
      card(
        { title: 'Failures by cause', remark: 'each with the error of its oldest' },
        loaded(groups, causes),
        pager(groups),
      ),
    hasNews(blocked) && card({ title: 'Blocked keys' }, loaded(blocked, blockedKeys), pager(blocked)),
    stats.value?.gaps.length > 0 && gaps(stats.value),
    charts(),
    card({ title: 'Destinations and paths' }, loaded(stats, destinations)),
  ],
};

const hasNews = ({ value, error }) => error || value?.turning || value?.rows.length > 0;

function tiles() {
  const [ofStore, own] = [storeFigures(), figures()].map((known) => known && totals(known));
  const unsent = own && samples.latest.unsent;
  const tile = (label, value, remark, colour) =>
    el(
      `div.card.tile${colour && value > 0 ? `.${colour}` : ''}`,
      { role: 'group', 'aria-label': label },
      muted(label),
      el('b', {}, count(value)),
      line(muted(value === undefined ? 'not known' : remark)),
    );
  return el(
    'section.tiles',
    { key: 'tiles', 'aria-label': 'Summary' },
    tile('Needs an operator', ofStore?.stuck, 'held transactions', 'red'),
    tile('Waiting or retrying', ofStore?.passing, 'held until their turn', 'amber'),
    tile('Missing', ofStore?.missing, 'transactions in gaps', 'red'),
    tile('Not yet sent', unsent, unsent > 0 ? `oldest ${duration(own.oldestUnsentMs)}` : 'all confirmed'),
    tile('Handled', own?.handled, `${count(own?.duplicates)} duplicates refused`),
  );
}

/** @param {{ rows: import('@txwire/core').HeldGroup[] }} page */
function causes({ rows }) {
  const remedies = ({ sample, filter }) =>
    buttons(
      button('Inspect', () => inspect(sample)),
      button('List', () => go('held', filter)),
      mayChange() && [
        button('Retry all', () => retryAll(filter)),
        button('Discard all', () => discard(filter), '.warning'),
      ],
    );
  return table(rows, (it) => [subscription(it), it.reason, it.cause], [
    ['Count', (it) => el('b.count', {}, count(it.transactions)), '.number.lead'],
    ['Cause', (it) => line(reasonBadge(it.reason), ' ', it.error ?? ADVICE[it.reason]), '.wide'],
    ['Destination', (it) => line(subscription(it))],
    ['For', (it) => duration(now() - it.since), '.number'],
    ['', remedies, '.actions'],
  ]);
}

/** @param {{ rows: import('@txwire/core').BlockedKey[] }} page */
function blockedKeys({ rows }) {
  const blocker = ({ cause, missing }) =>
    cause
      ? line(reasonBadge(cause.reason), ' ', cause.error ?? cause.transaction)
      : line(missing ? [badge('red', 'has not come'), ' ', code(missing)] : muted('Its turn is coming'));
  const remedies = (it) =>
    buttons(
      button('Inspect', it.cause && (() => inspect(it.cause.id))),
      mayChange() && [
        button('Retry', it.cause && (() => retryOne(it.cause.id))),
        button('Skip', it.key !== undefined && (() => skip(it))),
      ],
    );
  return table(rows, (it) => [subscription(it), it.sender, it.key], [
    ['Key', (it) => line(code(it.key)), '.lead'],
    ['Blocked by', blocker, '.wide'],
    ['Route', (it) => line(it.sender && `${it.sender} → `, subscription(it))],
    ['Waiting', (it) => count(it.waiting), '.number'],
    ['For', (it) => duration(now() - it.since), '.number'],
    ['', remedies, '.actions'],
  ]);
}

function gaps({ gaps: rows }) {
  const spans = ({ missing }) => missing.map(({ from, to }) => (from < to ? `${from}-${to}` : from)).join();
  return card(
    { title: 'Gaps', remark: "if one lasts, run txwire resend on the sender's store" },
    table(rows, (it) => [subscription(it), it.stream], [
      ['Destination', subscription, '.lead'],
      ['Sender', (it) => it.sender],
      ['Stream', (it) => code(it.stream)],
      ['Missing numbers', (it) => code(spans(it))],
    ]),
  );
}

function charts() {
  const data = { samples: samples.samples, latest: figures() && samples.latest };
  const measuring = data.latest && data.latest.handled === undefined;
  return el(
    'div.charts',
    { key: 'charts' },
    chart({ ...data, title: 'Throughput', note: measuring ? 'measuring…' : 'per second' }, [
      ['handled', 'handled', 'blue'],
      ['sent', 'sent', 'green'],
      ['failed', 'failed', 'red'],
    ]),
    chart({ ...data, title: 'Backlog' }, [
      ['queued', 'in the broker', 'blue'],
      ['unsent', 'not yet sent', 'green'],
      ['held', 'held', 'amber'],
    ]),
  );
}

const byName = (record) => Object.entries(record).sort(([a], [b]) => a.localeCompare(b));

/** A row for each path. The first of a destination also has the destination's own figures. */
function destinations({ destinations: all }) {
  const rows = byName(all).flatMap(([name, it]) => {
    const paths = byName(it.paths).map(([path, counts]) => ({
      name,
      path,
      ...counts,
      share: shareOf(counts, it),
    }));
    return [{ name, ...paths[0], own: it }, ...paths.slice(1)];
  });
  if (rows.length === 0) return note('No traffic under this name yet.');
  const figure = (value) => (figures() ? count(value) : UNKNOWN);
  const held = ({ held }) =>
    line(
      Object.entries(held).map(([reason, rows]) => rows > 0 && [reasonBadge(reason, `${count(rows)} ${reason}`), ' ']),
    );
  return table(rows, (it) => [it.name, it.path], [
    ['Destination', (it) => it.own && el('b', {}, it.name), '.lead'],
    ['Outbox', (it) => it.own && figure(it.own.outbox), '.number'],
    ['Handled', (it) => it.own && figure(it.own.handled), '.number'],
    ['Held', (it) => it.own && held(it.own), '.wide'],
    ['Path', (it) => it.path],
    ['Unconfirmed', (it) => it.path && figure(it.backlog), '.number'],
    ['In the broker', (it) => it.path && figure(it.queued), '.number'],
    ['Share of traffic', (it) => it.share],
  ]);
}

/** On a receiver, a path's share of first copies. On a sender, how much it has confirmed of all. */
function shareOf({ first, confirmed }, destination) {
  const paths = Object.values(destination.paths);
  const firsts = sum(paths, (path) => path.first);
  const offered = Math.max(...paths.map((path) => path.confirmed + path.backlog));
  if (firsts === 0 && offered === 0) return undefined;
  const [part, meaning] = firsts > 0 ? [first / firsts, 'came first'] : [confirmed / offered, 'confirmed'];
  return el('label.share', {}, el('progress', { value: part, max: 1 }), `${Math.floor(part * 100)}%`, muted(meaning));
}
