import { memoryBroker } from '@txwire/core';
import { faulty, memoryStore, virtualClock } from '@txwire/testing';
import { overriding, showingBindings, simulatedProcess } from '../support/process.ts';

export const MAX_SKEW_MS = 800;

/** A store whose leased rows say that each message has megabytes, which costs the simulation less than having them. */
const inflated = (store) => ({
  async open(context) {
    const opened = await store.open(context);
    const inflate = (row) => ({ ...row, bytes: row.bytes * 20_000, realBytes: row.bytes });
    const restore = ({ realBytes, ...row }) => ({ ...row, bytes: row.bytes && (realBytes ?? row.bytes) });
    return overriding(opened, {
      async scan(table, scan) {
        const rows = await opened.scan(table, scan);
        return table === 'held' && (scan.dueBy || scan.blockedBy) ? rows.map(inflate) : rows;
      },
      write: (writes) =>
        opened.write({
          ...writes,
          held: writes.held?.map((each) => (each.row ? { ...each, row: restore(each.row) } : each)),
        }),
    });
  },
});

/** Brokers, stores and processes that restart when they die, and everything that can go wrong with them. */
export class Cluster {
  routes = { events: { types: ['order.*'], groups: { audit: ['*.paid', 'stock.#'] }, unwanted: 'drop' } };
  hostile = false;
  /** For the processes that start from now on: the paths that they send on, if not all, and one that they no longer have. */
  sendVia;
  dropped;
  slots = [];
  logged = [];
  faults = 0;
  #stores = new Map();

  constructor(seed, sabotage = {}) {
    this.clock = virtualClock({ seed });
    this.seed = seed;
    this.sabotage = sabotage;
    this.lossless = sabotage.lossless;
    // A second broker with no routes is one that a topic exchange is being migrated to.
    this.servers = Array.from({ length: this.chance(0.4) ? 2 : 1 }, (_, index) =>
      memoryBroker({ runtime: this.clock, routes: index === 0 || this.chance(0.3) ? this.routes : {} }),
    );
    // By the seed and not by a draw, so that the seeds which tests name stay as they are.
    this.showsBindings = seed % 3 === 0;
    if (this.showsBindings) this.servers[0] = showingBindings(this.servers[0], this.routes);
    this.brokers = this.servers.map((server, index) => faulty(server, { runtime: this.clock, seed: seed * 2 + index }));
    this.deathRate = this.pick([0, 0.001, 0.004]);
    // Handlers and transactions then make transactions of their own.
    this.crowded = this.chance(0.2);
    this.oversized = this.chance(0.2);
    this.stepsClock = this.chance(0.15);
    this.failureRate = this.pick([0, 0.003, 0.02]);
  }

  chance = (probability) => this.clock.random() < probability;
  below = (limit) => Math.floor(this.clock.random() * limit);
  pick = (items) => items[this.below(items.length)];
  pass = (ms) => new Promise((resolve) => this.clock.after(ms, resolve));

  /** A service's store. One that no service uses is empty. */
  store(name) {
    if (!this.#stores.has(name)) {
      this.#stores.set(
        name,
        memoryStore({ runtime: this.clock, latencyMs: this.pick([0, 2, 20]), maxSessions: this.pick([2, 3, 4, 8]) }),
      );
    }
    return this.#stores.get(name);
  }

  /** Keeps one process of a service running. `start` gets its settings and what stays the same across restarts, and resolves to its bus. */
  async run(name, start) {
    const slot = { name, start };
    this.slots.push(slot);
    await this.#boot(slot);
  }

  /** The running buses of a service. */
  buses(name) {
    return this.slots.filter((slot) => slot.name === name && slot.bus).map(({ bus }) => bus);
  }

  /** Changes `sendVia` or `dropped` by a rolling restart. */
  async deploy(change) {
    Object.assign(this, change);
    for (const slot of this.slots) {
      const old = slot.process;
      while (slot.process === old || !slot.bus) {
        if (slot.process === old) this.#restart(slot);
        await this.pass(100);
      }
    }
  }

  async misbehave(durationMs) {
    const { lossless } = this;
    this.hostile = true;
    for (const broker of this.brokers) {
      for (const fault of ['duplicate', 'drop', 'reorder', 'delay', 'unconfirm'])
        broker[fault](lossless && fault === 'drop' ? 0 : this.pick([0, 0, 0.03, 0.2]));
    }
    const faults = [
      () => this.#kill(this.pick(this.slots)),
      () => this.#restart(this.pick(this.slots)),
      () => {
        const { process } = this.pick(this.slots);
        process.freeze();
        this.pass(this.pick([100, 2000, 9000])).then(process.thaw);
      },
      () => {
        const [broker, { name }] = [this.pick(this.brokers), this.pick(this.slots)];
        broker.cut(name);
        this.pass(this.below(3000)).then(() => broker.restore(name));
      },
      () => lossless || this.pick(this.servers).wipe(),
      () => this.pick([...this.#stores.values()]).crash(),
      () => this.stepsClock && this.clock.step(-this.pick([3000, 3_600_000])),
    ];
    for (const end = this.clock.elapsed() + durationMs; this.clock.elapsed() < end; this.faults++) {
      await this.pass(this.below(1200));
      this.pick(faults)();
    }
    this.hostile = false;
    for (const { process } of this.slots) process.thaw();
    await Promise.all(this.brokers.map((broker) => broker.calm()));
  }

  async #boot(slot) {
    const skewMs = this.pick([0, 0, this.below(2 * MAX_SKEW_MS) - MAX_SKEW_MS]);
    const process = simulatedProcess(this.clock, {
      skewMs,
      onCall: () => {
        if (!this.hostile) return undefined;
        if (this.chance(this.deathRate) && slot.process === process) this.#kill(slot);
        return this.chance(this.failureRate) ? 'fail' : undefined;
      },
    });
    slot.process = process;
    const log = (fields, message) =>
      this.logged.push({ at: this.clock.now(), name: slot.name, message, error: fields.err });
    const { store = (same) => same, broker = (same) => same } = this.sabotage;
    try {
      const bus = await slot.start(
        {
          name: slot.name,
          store: store(process.store(this.oversized ? inflated(this.store(slot.name)) : this.store(slot.name))),
          brokers: Object.fromEntries(
            this.brokers
              .map((each, index) => [`path${index}`, broker(process.broker(each))])
              .filter(([name]) => name !== this.dropped),
          ),
          runtime: process.runtime,
          // A warning has what a handler threw, which is the workload's own doing.
          logger: { warn: (_, message) => log({}, message), error: log },
        },
        slot,
      );
      if (!process.dead) slot.bus = bus;
    } catch (error) {
      log({ err: error }, 'It did not start.');
      if (slot.process === process) this.#kill(slot);
    }
  }

  #kill(slot) {
    if (slot.process.dead) return;
    this.faults++;
    slot.bus = undefined;
    slot.process.kill();
    this.pass(this.below(1500)).then(() => this.#boot(slot));
  }

  async #restart(slot) {
    const { bus, process } = slot;
    if (!bus) return;
    slot.bus = undefined;
    await bus.close({ timeoutMs: this.pick([0, 5000]) });
    if (slot.process === process) this.#kill(slot);
  }
}
