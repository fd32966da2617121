import { count, duration, el, sum } from './dom.js';

const KEPT_MS = 300_000;
const SHORTEST_MS = 30_000;
/** Replicas share their counts every few seconds, so a rate over less time than this would only show that rhythm. */
const RATE_MS = 10_000;
const [WIDTH, HEIGHT] = [600, 100];

/** What the page has seen since it was opened. */
export class History {
  #samples = [];

  /**
   * @param {number} at
   * @param {import('@txwire/core').DestinationStats[]} destinations
   */
  add(at, destinations) {
    const total = (amountOf) => sum(destinations, amountOf);
    const busiest = (field) => total(({ paths }) => Math.max(0, ...Object.values(paths).map((it) => it[field] ?? 0)));
    const counters = {
      handled: total((it) => it.handled),
      sent: busiest('confirmed'),
      failed: total((it) => it.failures),
    };
    const before = this.#samples.findLast((sample) => sample.at <= at - RATE_MS) ?? this.#samples[0];
    const rate = (name) =>
      before && at > before.at
        ? (Math.max(0, counters[name] - before.counters[name]) * 1000) / (at - before.at)
        : undefined;
    this.#samples = this.#samples.filter((sample) => sample.at > at - KEPT_MS);
    this.#samples.push({
      at,
      counters,
      handled: rate('handled'),
      sent: rate('sent'),
      failed: rate('failed'),
      unsent: total((it) => it.outbox) + busiest('backlog'),
      queued: busiest('queued'),
      held: total((it) => sum(Object.values(it.held), Number)),
    });
  }

  get latest() {
    return this.#samples.at(-1);
  }

  /**
   * @param {string} title
   * @param {string} unit
   * @param {[field: string, label: string, colour: string][]} series
   */
  chart(title, unit, series) {
    const { latest } = this;
    const spanMs = Math.max(SHORTEST_MS, latest.at - this.#samples[0].at);
    const top = roundUp(Math.max(1, ...series.flatMap(([field]) => this.#samples.map((it) => it[field] ?? 0))));
    const lines = series.toReversed().flatMap(([field, , colour]) => {
      const points = this.#samples
        .filter((sample) => sample[field] !== undefined)
        .map((sample) => [WIDTH * (1 - (latest.at - sample.at) / spanMs), HEIGHT * (1 - sample[field] / top)]);
      if (points.length === 0) return [];
      const line = `M${points.join('L')}`;
      return [
        el(`path.area.${colour}`, { d: `${line}V${HEIGHT}H${points[0][0]}Z` }),
        el(`path.line.${colour}`, { d: line }),
      ];
    });
    const grid = [0, HEIGHT / 2, HEIGHT].map((y) => el('line', { x1: 0, x2: WIDTH, y1: y, y2: y }));
    const legend = series.map(([field, label, colour]) =>
      el(`span.key.${colour}`, {}, `${label} `, el('b', {}, latest[field] === undefined ? '–' : count(latest[field]))),
    );
    const frame = { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: 'none', role: 'img', 'aria-label': title };
    return [
      el('header', {}, el('h2', {}, title, el('small', {}, unit)), el('div.legend', {}, legend)),
      el(
        'div.plot',
        {},
        el(
          'div.y',
          {},
          [top, top / 2, 0].map((value) => el('span', {}, count(value))),
        ),
        el('svg', frame, grid, lines),
        el('div.x', {}, el('span', {}, `${duration(spanMs)} ago`), el('span', {}, 'now')),
      ),
    ];
  }
}

function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [1, 2, 4, 6, 8, 10].find((step) => step * power >= value);
}
