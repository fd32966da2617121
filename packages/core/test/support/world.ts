import assert from 'node:assert/strict';
import { bridge, memoryBroker, txwire } from '@txwire/core';
import { faulty, memoryStore, virtualClock } from '@txwire/testing';
import { simulatedProcess, withoutSignals } from './process.ts';

export const SECOND = 1000;
export const DAY = 24 * 3600 * SECOND;

/** A test of real buses on a memory broker and memory stores, in virtual time. */
export function scenario(title, test) {
  it(title, async () => {
    const world = new World();
    await world.clock.run(() => test(world).finally(() => world.close()), { limitMs: 30 * DAY });
  });
}

export const range = (count, from = 0) => Array.from({ length: count }, (_, index) => from + index);
export const sorted = (numbers) => numbers.toSorted((a, b) => a - b);

/** A handler for any subscribe form, which appends each body to a list in the store. */
export const record =
  (list = 'effects') =>
  (input, tx) => {
    for (const message of [input].flat()) tx.db.append(list, message.body);
  };

/** Picks out the broker messages that have this text in their bodies. */
export const containing = (text) => (_, message) => message.body.includes(text);

class World {
  clock = virtualClock();
  servers = new Map();
  /** Set it to false, before any bus starts, for brokers that do not permit signals and so have no repair. */
  signals = true;
  broker = this.newBroker();
  /** Everything that any bus logged. */
  logged = [];
  #stores = new Map();
  #running = new Map();

  newBroker(options = {}) {
    const server = memoryBroker({ runtime: this.clock, ...options });
    const open = (context) => (this.signals ? server : withoutSignals(server)).open(context);
    const broker = faulty({ system: server.system, open }, { runtime: this.clock });
    this.servers.set(broker, server);
    return broker;
  }

  wipe(broker = this.broker) {
    this.servers.get(broker).wipe();
  }

  store(name, options = {}) {
    if (!this.#stores.has(name)) this.#stores.set(name, memoryStore({ runtime: this.clock, latencyMs: 1, ...options }));
    return this.#stores.get(name);
  }

  effects(list = 'effects', name = 'billing') {
    return this.store(name).committed(list);
  }

  /** Each call is a new process. Those with one name share a store. */
  async bus(name, { brokers, broker = this.broker, ...options } = {}) {
    const process = simulatedProcess(this.clock);
    const paths = brokers
      ? { brokers: Object.fromEntries(Object.entries(brokers).map(([path, each]) => [path, process.broker(each)])) }
      : { broker: process.broker(broker) };
    return this.#keep(process, await txwire({ name, ...this.#common(process, name), ...paths, ...options }));
  }

  async bridge({ from, to, ...options }) {
    const process = simulatedProcess(this.clock);
    const end = (side) => ({ ...side, broker: process.broker(side.broker) });
    return this.#keep(
      process,
      await bridge({ from: end(from), to: end(to), ...this.#common(process, 'bridge'), ...options }),
    );
  }

  /** A shop that sends, and a billing service that records what it gets. */
  async pair(options = {}, { form = 'subscribe', handler = record(), ...subscription } = {}) {
    const billing = await this.bus('billing', options);
    await billing[form]('billing', handler, subscription);
    return { billing, shop: await this.bus('shop', options) };
  }

  processOf(bus) {
    return this.#running.get(bus);
  }

  kill(bus) {
    this.processOf(bus).kill();
  }

  /** Publishes as a program without txwire would. */
  async publish(destination, ...messages) {
    const link = this.#link(messages[0].via);
    const outgoing = messages.map(({ body, headers = {}, via: _, ...rest }) => ({
      body: Buffer.isBuffer(body) ? body : Buffer.from(JSON.stringify(body)),
      headers,
      copyId: this.clock.uuid(),
      ...rest,
    }));
    for (const result of await link.publish(destination, outgoing)) assert.equal(result.outcome, 'confirmed');
    await link.close();
  }

  /** Consumes as a program without txwire would, into the list that it returns. */
  async plainConsumer(destination, via = this.broker) {
    const seen = [];
    const onDelivery = (delivery) => {
      seen.push(delivery.message);
      delivery.ack();
    };
    await this.#link(via).consume({ destination, group: undefined, prefetch: 100, sole: false, onDelivery }).ready;
    return seen;
  }

  pass(ms) {
    return new Promise((resolve) => this.clock.after(ms, resolve));
  }

  async until(condition, limitMs = 120 * SECOND) {
    const start = this.clock.now();
    for (let stepMs = 1; ; stepMs = Math.min(2 * stepMs, limitMs / 500)) {
      const value = await condition();
      if (value) return value;
      assert.ok(this.clock.now() - start < limitMs, `Never happened: ${condition}\n${this.logged.join('\n')}`);
      await this.pass(stepMs);
    }
  }

  /** Waits for so many effects, and then long enough for any that should not come. */
  async settle(count, list = 'effects', name = 'billing') {
    await this.until(() => this.effects(list, name).length >= count);
    await this.pass(20 * SECOND);
    return this.effects(list, name);
  }

  held(bus, reason, count = 1) {
    return this.until(async () => {
      const rows = await bus.held.list({ reason, limit: 1000 });
      return rows.length === count && rows;
    }, 300 * SECOND);
  }

  async close() {
    await Promise.all([...this.#running].filter(([, { dead }]) => !dead).map(([bus]) => bus.close()));
  }

  #link(broker = this.broker) {
    return broker.open({ name: 'plain', onError: assert.ifError, onConnect() {} });
  }

  #common(process, store) {
    const log = (_, message) => this.logged.push(message);
    return { store: process.store(this.store(store)), runtime: process.runtime, logger: { warn: log, error: log } };
  }

  #keep(process, bus) {
    this.#running.set(bus, process);
    return bus;
  }
}
