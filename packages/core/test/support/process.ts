import { TxwireError } from '@txwire/core/adapter';
import { matchesAny } from '../../src/model/patterns.ts';

const never = () => new Promise(() => {});

/** An object whose members are made when first asked for. */
const lazily = (make) => new Proxy({}, { get: (made, name) => (made[name] ??= make(name)) });

/** The same object, but for these members. */
export const overriding = (target, overrides) =>
  lazily((name) => overrides[name] ?? (typeof target[name] === 'function' ? target[name].bind(target) : target[name]));

/**
 * One simulated process. All of its time, store calls and broker calls pass through here, so it can be killed or frozen
 * between any two of them. `onCall(name, 'before' | 'after', args)` may kill it, or return 'fail' to break the call.
 */
export function simulatedProcess(clock, { skewMs = 0, onCall = () => undefined } = {}) {
  const resources = new Set();
  let deferred;

  const self = {
    dead: false,
    onCall,
    kill() {
      self.dead = true;
      for (const resource of resources) resource.close();
    },
    freeze() {
      deferred ??= [];
    },
    thaw() {
      const steps = deferred ?? [];
      deferred = undefined;
      for (const step of steps) run(step);
    },
    runtime: {
      now: () => clock.now() + skewMs,
      elapsed: () => clock.elapsed(),
      random: () => clock.random(),
      uuid: () => clock.uuid(),
      after(delayMs, callback) {
        let cancelled = false;
        const cancel = clock.after(delayMs, () => run(() => cancelled || callback()));
        return () => {
          cancelled = true;
          cancel();
        };
      },
    },
    store: (store) => ({ open: async (context) => wrapStore(own(await store.open(context))) }),
    broker: (broker) => ({
      system: broker.system,
      open: (context) => wrapLink(own(broker.open({ ...context, onConnect: () => run(context.onConnect) }))),
    }),
  };

  function own(resource) {
    resources.add(resource);
    if (self.dead) resource.close();
    return resource;
  }

  function run(step) {
    if (self.dead) return;
    if (deferred) deferred.push(step);
    else step();
  }

  /** `fail(when)` gives the outcome of a call that is broken before it was made, or after it took effect. */
  function call(name, args, perform, fail) {
    return new Promise((resolve, reject) => {
      const deliver = (outcome) => outcome.then(resolve, reject);
      run(() => {
        const broken = self.onCall(name, 'before', args) === 'fail';
        if (self.dead) return;
        const outcome = broken ? fail('before') : perform(args);
        const finish = () => {
          const lost = !self.dead && !broken && self.onCall(name, 'after', args) === 'fail';
          run(() => deliver(lost ? fail('after', outcome) : outcome));
        };
        outcome.then(finish, finish);
      });
    });
  }

  function wrapCalls(target, onBroken = () => undefined) {
    return lazily((name) => {
      const member = target[name];
      if (typeof member !== 'function') return member;
      if (name === 'release' || name === 'close')
        return (...args) => (self.dead ? never() : member.apply(target, args));
      const perform =
        name === 'session'
          ? () => target.session().then((session) => wrapCalls(session, () => session.release()))
          : async (args) => member.apply(target, args);
      const fail = async (when, outcome) => {
        onBroken();
        if (name === 'session')
          outcome?.then(
            (opened) => opened.release(),
            () => undefined,
          );
        const unknown = when === 'after' && (name === 'commit' || name === 'write');
        throw new TxwireError(unknown ? 'COMMIT_UNKNOWN' : 'STORE_UNAVAILABLE', 'The connection broke.');
      };
      return (...args) => call(name, args, perform, fail);
    });
  }

  const wrapStore = (store) => wrapCalls(store);

  function wrapLink(link) {
    const wrapDelivery = (delivery) => ({
      message: delivery.message,
      redelivered: delivery.redelivered,
      brokerId: delivery.brokerId,
      get revoked() {
        return delivery.revoked;
      },
      ack: () =>
        void call(
          'ack',
          [delivery],
          async () => delivery.ack(),
          async () => delivery.ack(),
        ),
    });
    const overrides = {
      publish: (destination, messages) =>
        call(
          'publish',
          [destination, messages],
          () => link.publish(destination, messages),
          async () => messages.map(() => ({ outcome: 'unknown', error: new Error('The connection broke.') })),
        ),
      consume: (options) =>
        self.dead
          ? { ready: never(), resize() {}, stop: never, close: never }
          : link.consume({
              ...options,
              onDelivery: (delivery) => run(() => options.onDelivery(wrapDelivery(delivery))),
            }),
    };
    return overriding(link, overrides);
  }

  return self;
}

/** A memory broker that shows the bindings of these routes, as NATS shows a durable's filters. */
export const showingBindings = (broker, routes) => ({
  ...broker,
  open: (context) =>
    overriding(broker.open(context), {
      async boundTypes(destination, group) {
        const { types, groups } = routes[destination];
        const patterns = [...(group ? groups[group] : types)];
        return (type) => matchesAny(patterns, type);
      },
    }),
});

/** A broker that does not permit signals, so that nothing is repaired on an ordinary destination. */
export const withoutSignals = (broker) => ({
  system: broker.system,
  open: (context) => overriding(broker.open(context), { signals: { send() {}, listen: () => () => {} } }),
});
