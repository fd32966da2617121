import { el } from './dom.js';
import { Pages } from './feed.js';
import { count, duration, relative, sum, time } from './format.js';
import { look } from './server.js';
import { figures, now } from './service.js';
import { badge, card, code, line, loaded, note, pager, table } from './widgets.js';

/** A relay takes a moment over what has just come due. */
const GRACE_MS = 10_000;

const messages = new Pages((after, options) => look('delayed', { after }, options));
const schedules = new Pages((after, options) => look('schedules', { after }, options));

export const delayed = {
  label: 'Delayed',
  feeds: [messages, schedules],
  view() {
    const total = figures() && sum(Object.values(figures().destinations), (it) => it.delayed);
    const remark = total > 0 && `${count(total)} in all`;
    return [
      card({ title: 'Schedules' }, loaded(schedules, scheduleList), pager(schedules)),
      card({ title: 'Delayed messages', remark }, loaded(messages, messageList), pager(messages)),
    ];
  },
};

export function due(at) {
  if (now() - at > GRACE_MS) return badge('red', `${duration(now() - at)} overdue`);
  return el('span', { title: time(at) }, at > now() ? relative(at, now()) : 'now');
}

const body = ({ type, preview }) => line(type && el('b', {}, `${type} `), code(preview));

function scheduleList({ rows }) {
  if (rows.length === 0) return note('No schedule is stored.');
  return table(rows, (it) => it.name, [
    ['Name', (it) => line(el('b', {}, it.name)), '.lead'],
    ['Message', body, '.wide'],
    ['Destination', (it) => line(it.destination)],
    ['When', (it) => line(code(it.cron), ` ${it.timeZone}`)],
    ['Next', (it) => due(it.nextAt), '.number'],
  ]);
}

function messageList({ rows }) {
  if (rows.length === 0) return note('No message is delayed.');
  return table(rows, (it) => [it.destination, it.id], [
    ['Id', (it) => line(code(it.id)), '.lead'],
    ['Message', body, '.wide'],
    ['Destination', (it) => line(it.destination)],
    ['Key', (it) => line(code(it.key))],
    ['Due', (it) => due(it.dueAt), '.number'],
  ]);
}
