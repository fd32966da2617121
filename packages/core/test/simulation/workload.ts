import { PermanentError } from '@txwire/core';

const SUBSCRIPTIONS = [
  { name: 'orders own', destination: 'orders', store: 'billing' },
  { name: 'orders audit', destination: 'orders', store: 'audit' },
  { name: 'events own', destination: 'events', store: 'billing' },
  { name: 'events audit', destination: 'events', store: 'audit' },
  { name: 'ledger own', destination: 'ledger', store: 'billing' },
  { name: 'far own', destination: 'relayed', store: 'billing' },
  { name: 'ruled own', destination: 'ruled', store: 'audit' },
];
/** Each type, with the subscriptions that are not bound to it. */
const EVENTS = {
  'order.created': ['events audit'],
  'order.paid': [],
  'stock.moved': ['events own'],
  'user.seen': ['events own', 'events audit'],
};
const OPEN_END = Number.MAX_SAFE_INTEGER;

const isServed = (destination) => destination === 'charge' || destination === 'pay';

/** What the services do, and the history of it. */
export class Workload {
  transactions = [];
  excuses = [];
  requests = [];
  plainSeen = [];
  charges = [];
  rules = [
    { when: 'body.consumed', run: { module: 'note' }, consume: true },
    { when: 'body.noted', run: { module: 'note' } },
  ];
  triggerOptions = { maxAttempts: Number.POSITIVE_INFINITY, backoffMs: 50, timeoutMs: 2000 };
  #matches = [];
  #unanswered = new Map();
  #commits = new WeakMap();
  #count = 0;
  uses = (destination) => this.destinations.includes(destination);

  constructor(cluster) {
    this.cluster = cluster;
    // A few destinations for each seed: their messages meet more often, and a run costs less.
    const all = [
      'orders',
      'orders',
      'events',
      'events',
      'events',
      'ledger',
      'ledger',
      'relayed',
      'ruled',
      'plain',
      'charge',
      'pay',
    ];
    this.destinations = Array.from({ length: cluster.pick([1, 1, 2, 3]) }, () => cluster.pick(all));
    this.senders = cluster.chance(0.3) ? ['shop', 'depot'] : ['shop'];
    // With a short retention the ledger folds during the run, and only exclusive destinations keep what a broker lost for
    // long enough. It is too short for a sender to get to know a second subscription, so then there is none.
    this.forgetful = cluster.chance(0.3) && !this.uses('events');
    // Order relies on clocks agreeing to well within the retention.
    if (this.forgetful) cluster.stepsClock = false;
    this.triggerMode = cluster.pick(['serial', 'concurrent']);
  }

  handler = (name, bus) => async (input, tx) => {
    if (this.cluster.crowded && this.cluster.chance(0.3))
      await bus.transaction((inner) => inner.db.append('nested', name));
    if (!this.#commits.has(tx)) this.#commits.set(tx, ++this.#count);
    for (const { body, key, type } of [input].flat()) {
      if (EVENTS[type]?.includes(name))
        tx.db.append('unbound', `${name} got ${body.id ?? 'a first message'} of ${type}`);
      if (body.first) continue;
      tx.db.append(name, {
        message: body.id,
        digest: `${body.pad} ${key}`,
        commit: this.#commits.get(tx),
        at: this.cluster.clock.elapsed(),
      });
      if (body.refused) throw new PermanentError('refused');
    }
    await this.#stumble();
  };

  fire = async ({ body }, tx) => {
    tx.db.append('firings', body.id);
    await this.#stumble();
  };

  charge = async ({ id }, tx) => {
    const response = `receipt ${++this.#count}`;
    tx.db.append('executions', { request: id, response });
    await this.#stumble();
    return response;
  };

  /** It loses requests and responses, and has no idea of a duplicate. */
  provider = {
    deadlineMs: 12_000,
    dispatch: async ({ id }) => {
      if (this.cluster.hostile && this.cluster.chance(0.2)) throw new Error('The request was lost.');
      const response = `payment ${++this.#count}`;
      this.charges.push({ request: id, response });
      await this.#stumble();
      return response;
    },
    query: ({ id }) => {
      const charge = this.charges.find(({ request }) => request === id);
      return charge ? { state: 'processed', result: charge.response } : { state: 'never-seen' };
    },
  };

  async watchPlainQueue() {
    const { clock, servers } = this.cluster;
    const onDelivery = ({ message }) => {
      this.plainSeen.push({ message: JSON.parse(message.body).id ?? 'not a message', at: clock.elapsed() });
    };
    const link = servers[0].open({ name: 'plain', onError() {}, onConnect() {} });
    await link.consume({ destination: 'plain', group: undefined, prefetch: 4096, sole: false, onDelivery }).ready;
  }

  /**
   * The loss of a line's very first message looks like a missing binding, so each has one before the faults begin. Where the
   * broker shows its bindings, one type is bound only as they begin, after the subscription has found that it is not.
   * What is lost before the subscription notices looks like the type's history, so brokers then lose nothing, or it gets that time.
   */
  async sendEachType() {
    const { routes, seed, servers, showsBindings } = this.cluster;
    const bindsLate = showsBindings && servers.length === 1;
    if (bindsLate) routes.events.types = ['order.paid'];
    for (const sender of this.senders) {
      const [bus] = this.cluster.buses(sender);
      for (const type of Object.keys(EVENTS))
        await bus.send('events', { first: true }, { type, key: bindsLate ? 'first' : undefined });
    }
    await this.cluster.pass(servers.length > 1 || bindsLate ? 16_000 : 1000);
    routes.events.types = ['order.*'];
    if (bindsLate && seed % 2 === 0) this.cluster.lossless = true;
    else if (bindsLate) await this.cluster.pass(3000);
  }

  async run(durationMs) {
    const { cluster } = this;
    for (
      const end = cluster.clock.elapsed() + durationMs;
      cluster.clock.elapsed() < end;
      await cluster.pass(cluster.pick([0, 0, 10, 600]))
    ) {
      const sender = cluster.pick(this.senders);
      const destination = cluster.pick(this.destinations);
      const bus = cluster.pick(cluster.buses(sender));
      if (!bus) continue;
      if (isServed(destination)) this.#request(bus, destination, `r${cluster.below(4)}`);
      // A burst is a backlog, and crowds the sender's sessions.
      else for (let left = cluster.chance(0.04) ? 14 : 1; left > 0; left--) this.#transact(bus, sender);
    }
  }

  async repeatRequests() {
    const [bus] = this.cluster.buses('shop');
    await Promise.all(
      [...this.#unanswered.values()].map(([destination, id]) => this.#request(bus, destination, id, 0)),
    );
  }

  /** Whether everything that must have an effect has had one. */
  complete() {
    const { transactions, subscriptions, triggers } = this.history([]);
    const owed = transactions.filter(({ stateCommitted }) => stateCommitted).flatMap(({ messages }) => messages);
    const handled = subscriptions.every(({ name, destination, effects }) => {
      const own = this.excuses.filter(({ subscription = name }) => subscription === name);
      const excused = new Set(own.map(({ message }) => message));
      const seen = new Set(effects.map(({ message }) => message));
      return owed.every(({ id, ...message }) => message.destination !== destination || seen.has(id) || excused.has(id));
    });
    const fired = owed.every(({ id }) => !triggers[0].matches.includes(id) || triggers[0].firings.includes(id));
    return handled && fired && this.#unanswered.size === 0;
  }

  history(stuck) {
    const list = (store, name) => this.cluster.store(store).committed(name);
    const committed = new Set([...list('shop', 'state'), ...list('depot', 'state')]);
    return {
      transactions: this.transactions.map(({ state, ...transaction }) => ({
        ...transaction,
        stateCommitted: committed.has(state),
      })),
      subscriptions: SUBSCRIPTIONS.filter(({ name }) => !(this.forgetful && name === 'orders audit')).map(
        ({ name, destination, store }) => ({
          name,
          destination,
          effects: list(store, name),
        }),
      ),
      plainConsumers: [{ name: 'plain', destination: 'plain', seen: this.plainSeen }],
      excuses: this.excuses,
      requests: this.requests,
      executions: [...list('billing', 'executions'), ...this.charges],
      triggers: [{ name: 'count', matches: this.#matches, firings: list('audit', 'firings') }],
      stuck: [
        ...stuck,
        ...list('billing', 'unbound'),
        ...list('audit', 'unbound'),
        ...[...this.#unanswered.keys()].map((id) => `${id} has no response`),
      ],
    };
  }

  async #stumble() {
    const { cluster } = this;
    if (cluster.chance(0.3)) await cluster.pass(cluster.hostile ? cluster.pick([1, 30, 300, 2500]) : 1);
    if (cluster.hostile && cluster.chance(0.1)) throw new Error('It stumbled.');
  }

  async #request(bus, destination, name, timeoutMs = 1000) {
    const id = `${destination} ${name}`;
    const call = { id };
    this.requests.push(call);
    this.#unanswered.set(id, [destination, name]);
    call.response = await bus.request(destination, { name }, { id, timeoutMs }).catch(() => undefined);
    if (call.response) this.#unanswered.delete(id);
  }

  async #transact(bus, sender) {
    const { chance, pick, below, pass, clock } = this.cluster;
    const state = `t${++this.#count}`;
    const destinations = [0, 1].map(() => pick(this.destinations.filter((name) => !isServed(name))));
    const slow = chance(0.25);
    // A delay is stored as a time of day, and so follows the clock.
    const delayed = chance(0.05) && !this.cluster.stepsClock;
    const fate = destinations.includes('ruled') ? undefined : pick(['refused', 'expiring', ...new Array(12)]);
    const record = {
      id: state,
      state,
      sender,
      outcome: 'unknown',
      order: [OPEN_END, OPEN_END],
      commitAt: OPEN_END,
      messages: [],
    };
    this.transactions.push(record);
    const work = async (tx) => {
      tx.db.append('state', state);
      for (let left = delayed ? 1 : pick([1, 1, 2, 3, 6]); left > 0; left--) {
        const destination = pick(destinations);
        const key = delayed ? undefined : pick([undefined, 'a', 'a', 'b']);
        const body = {
          id: `m${++this.#count}`,
          pad: below(1000),
          refused: fate === 'refused',
          noted: chance(0.5),
          // Large enough to be kept apart from its message.
          filler: chance(0.02) ? 'x'.repeat(33_000) : undefined,
          consumed: chance(0.3),
        };
        const type = destination === 'events' ? pick(Object.keys(EVENTS)) : undefined;
        for (const subscription of EVENTS[type] ?? [])
          this.excuses.push({ message: body.id, reason: 'filtered', subscription });
        tx.send(destination, body, {
          key,
          type,
          ttlMs: fate === 'expiring' ? pick([10, 2000]) : undefined,
          delayMs: delayed ? 1500 : undefined,
        });
        record.messages.push({ id: body.id, destination, key, digest: `${body.pad} ${key}` });
        if (fate) this.excuses.push({ message: body.id, reason: fate === 'refused' ? 'discarded' : 'expired' });
        if (destination === 'ruled' && (body.noted || body.consumed)) this.#matches.push(body.id);
        if (destination === 'ruled' && body.consumed)
          this.excuses.push({ message: body.id, reason: 'filtered', subscription: 'ruled own' });
        if (slow) await pass(60);
      }
      if (chance(0.12)) throw new Error('It changed its mind.');
      record.order[0] = ++this.#count;
      record.commitAt = clock.elapsed();
    };
    try {
      const nested = this.cluster.crowded && chance(0.3);
      await bus.transaction(nested ? (tx) => bus.transaction(() => {}).then(() => work(tx)) : work);
      record.outcome = 'committed';
      record.order[1] = ++this.#count;
    } catch (error) {
      if (error.code !== 'COMMIT_UNKNOWN') record.outcome = 'aborted';
    }
  }
}
