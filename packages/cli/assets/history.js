import { sum } from './format.js';

const KEPT_MS = 300_000;
/** Replicas share their counts every few seconds, so a rate over less time than this would only show that rhythm. */
const RATE_MS = 10_000;
/** After a longer wait for a sample, nothing is known of the time in between. */
const BREAK_MS = 25_000;

/** What the page has seen since it was opened. A figure that is not known is `undefined`. */
export class History {
  samples = [];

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
    // A sample with no figures breaks the charts' lines, and no rate reaches back past it.
    if (at - this.latest?.at > BREAK_MS) this.samples.push({ at: at - 1 });
    const before = this.samples.findLast((sample) => sample.at <= at - RATE_MS || !sample.counters);
    // A total falls when a replica's counts expire.
    const rate = (name) =>
      counters[name] >= before?.counters?.[name]
        ? ((counters[name] - before.counters[name]) * 1000) / (at - before.at)
        : undefined;
    const brokerAnswered = destinations.some(({ paths }) => Object.values(paths).some((it) => it.queued !== undefined));
    this.samples = this.samples.filter((sample) => sample.at > at - KEPT_MS);
    this.samples.push({
      at,
      counters,
      handled: rate('handled'),
      sent: rate('sent'),
      failed: rate('failed'),
      unsent: total((it) => it.outbox) + busiest('backlog'),
      queued: brokerAnswered ? busiest('queued') : undefined,
      held: total((it) => sum(Object.values(it.held), Number)),
    });
  }

  get latest() {
    return this.samples.at(-1);
  }
}
