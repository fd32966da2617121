import type { Context } from './environment/context.ts';
import { Counters } from './environment/counters.ts';
import { Destinations, type Path } from './environment/destinations.ts';
import { Events } from './environment/events.ts';
import { Nesting } from './environment/nesting.ts';
import { Poller } from './environment/poller.ts';
import { Sessions } from './environment/sessions.ts';
import { expiringRecords } from './features/expiring.ts';
import type { Host } from './features/host.ts';
import type { Eraser } from './features/operate/erase.ts';
import type { Symptoms } from './features/operate/health.ts';
import { Held } from './features/operate/held.ts';
import type { Operator } from './features/operate/held-changes.ts';
import { Statistician } from './features/operate/stats.ts';
import { Announcer } from './features/repair/announcer.ts';
import { Watcher } from './features/repair/watcher.ts';
import { Caller } from './features/requests/caller.ts';
import { endDiscarded } from './features/requests/discard.ts';
import { Once } from './features/requests/once.ts';
import { Reporter } from './features/requests/progress.ts';
import { Ticker } from './features/schedules/ticker.ts';
import { StagedBytes } from './features/staging/staged-bytes.ts';
import { Stager } from './features/staging/stager.ts';
import { hasCode, TxwireError } from './model/errors.ts';
import { MiddlewareChain } from './model/middleware.ts';
import { checkName, namespaces } from './model/names.ts';
import { type BusOptions, busSchema, type DestinationOptions } from './model/options.ts';
import { validate } from './model/validate.ts';
import { systemRuntime } from './ports/runtime.ts';
import { Subscriptions } from './receive/subscriptions.ts';
import { Relay } from './send/relay.ts';
import { Sender } from './send/sender.ts';
import { startPruning } from './storage/pruner.ts';
import { Semaphore } from './support/semaphore.ts';
import { aborted, withDeadline } from './support/time.ts';

/** What `close` allows for its last writes, after the time for draining. */
const LAST_WRITES_MS = 2000;

const COMMITTING_CALLS = new Set(['transaction', 'send', 'once']);
/** A full disk can refuse the app's commits and still take the health check's. Such a failure is remembered for this long. */
const COMMIT_FAILURE_MS = 5000;

/** What a bridge needs beyond a bus's options. */
interface Bridging {
  /** The settings for reply destinations. */
  readonly replies?: DestinationOptions;
  /** A destination whose plain consumers must get its messages in order. */
  readonly ordered?: string;
}

/** The parts of one bus, started in one order and stopped in the other. */
export class Engine implements Host {
  readonly context: Context;
  readonly relay: Relay;
  readonly sender: Sender;
  readonly subscriptions: Subscriptions;
  readonly caller: Caller;
  readonly reporter: Reporter;
  readonly once: Once;
  readonly ticker: Ticker;
  readonly operator: Operator;
  readonly erasers = new Map<string, Eraser>();
  readonly held: Held;
  readonly statistician: Statistician;
  readonly services = new Set<{ stop(): Promise<void> }>();
  /** Calls in progress that `close` waits for. */
  #calls = 0;
  #onNoCalls: (() => void) | undefined;
  #commitFailure: { error: string; at: number } | undefined;
  #refusing = false;
  #closing: Promise<void> | undefined;

  static async open(options: BusOptions, { replies, ordered }: Bridging = {}): Promise<Engine> {
    const {
      retention,
      timing,
      maxStagedBytes,
      relay,
      runtime = systemRuntime,
      ...given
    } = validate(busSchema, options, 'txwire');
    const name = checkName(given.name, 'name');
    const events = new Events(runtime, given.logger);
    const { report } = events;
    const store = await given.store.open({ onError: report });
    let engine: Engine | undefined;
    const paths: Path[] = [];
    try {
      for (const [path, broker] of Object.entries(given.brokers ?? (given.broker ? { default: given.broker } : {}))) {
        let connectedAt = runtime.elapsed();
        const onConnect = (): void => {
          connectedAt = runtime.elapsed();
          engine?.relay.reconnected();
        };
        const link = broker.open({ name, onError: report, onConnect });
        paths.push({ name: path, system: broker.system, link, connectedAt: () => connectedAt });
      }
      const destinations = new Destinations(paths, options.destinations ?? {}, replies);
      const poller = new Poller({ store, runtime, report, pollMs: timing.pollMs });
      const shared = {
        middleware: new MiddlewareChain(report),
        counters: new Counters(),
        sessions: new Sessions(store, runtime),
        nesting: new Nesting(store.maxSessions === 1),
        suspects: new Semaphore(1),
      };
      for (const each of given.middleware) shared.middleware.add(each);
      engine = new Engine(
        {
          name,
          replica: runtime.uuid(),
          relays: relay,
          runtime,
          store,
          destinations,
          timing,
          retention,
          maxStagedBytes,
          events,
          poller,
          report,
          ...shared,
        },
        ordered,
      );
      await engine.relay.start();
      return engine;
    } catch (error) {
      await (engine?.close(0) ?? Promise.all([store.close(), ...paths.map(({ link }) => link.close())]));
      throw error;
    }
  }

  private constructor(context: Context, ordered: string | undefined) {
    const relay = context.relays;
    this.context = context;
    this.relay = new Relay(context, {
      enabled: relay,
      ordered,
      repair: (onResend) => new Announcer(context, onResend),
    });
    this.sender = new Sender(
      context,
      this.relay,
      (...what) => new Stager(context, ...what),
      (...what) => this.caller.ask(...what),
    );
    this.subscriptions = new Subscriptions(context, this.sender, {
      watchStreams: (...what) => new Watcher(...what),
      boundAhead: (subscription) => new StagedBytes(subscription),
    });
    this.caller = new Caller(context, this.subscriptions, this.relay.committed);
    if (relay) this.caller.adopt();
    this.reporter = new Reporter(context, this.relay.committed);
    this.once = new Once(context, this.sender);
    this.ticker = new Ticker(context, this.relay.committed);
    if (relay) this.ticker.start();
    this.statistician = new Statistician(context, this.subscriptions);
    const wake = (namespace: string): void =>
      namespace === namespaces.unsendable(context.name)
        ? this.relay.wakeUnsendable()
        : this.subscriptions.wake(namespace);
    this.operator = { context, wake, onDiscard: (rows) => endDiscarded(context, rows) };
    this.held = new Held(this.operator, this.enter);
    this.services.add(this.caller).add(this.reporter).add(this.ticker);
    if (relay) this.services.add(startPruning(context, expiringRecords(context)));
  }

  readonly enter = (call: string): void => {
    if (this.#refusing) throw new TxwireError('CLOSED', `${call} was called after the bus closed.`);
    this.context.nesting.check(call);
  };

  async track<T>(call: string, work: () => Promise<T>): Promise<T> {
    this.enter(call);
    this.#calls++;
    try {
      const result = await work();
      if (COMMITTING_CALLS.has(call)) this.#commitFailure = undefined;
      return result;
    } catch (error) {
      if (COMMITTING_CALLS.has(call) && hasCode(error, 'STORE_UNAVAILABLE', 'COMMIT_UNKNOWN'))
        this.#commitFailure = { error: error.message, at: this.context.runtime.elapsed() };
      throw error;
    } finally {
      if (--this.#calls === 0) this.#onNoCalls?.();
    }
  }

  symptoms(): Symptoms {
    const failure = this.#commitFailure;
    const recent = failure && this.context.runtime.elapsed() - failure.at < COMMIT_FAILURE_MS;
    return {
      commitFailure: recent ? failure.error : undefined,
      problems: [this.relay.stuck() ?? [], this.subscriptions.problems()].flat(),
      subscribed: this.subscriptions.destinations(),
    };
  }

  close(timeoutMs: number): Promise<void> {
    this.#closing ??= this.#close(timeoutMs);
    return this.#closing;
  }

  async #close(timeoutMs: number): Promise<void> {
    const { runtime, store, destinations, poller, report } = this.context;
    await withDeadline(timeoutMs + LAST_WRITES_MS, runtime, async (final) => {
      await withDeadline(timeoutMs, runtime, async (deadline) => {
        const bounded = (work: Promise<unknown>, limit = deadline): Promise<unknown> =>
          Promise.race([work.catch(report), aborted(limit)]);
        const services = Promise.all([...this.services].map((service) => service.stop()));
        // Handlers that are finishing may still send, so calls are refused only after them.
        await Promise.all([bounded(services), bounded(this.subscriptions.close(deadline), final)]);
        this.#refusing = true;
        if (this.#calls > 0)
          await bounded(
            new Promise<void>((resolve) => {
              this.#onNoCalls = resolve;
            }),
          );
        const closed = new TxwireError('CLOSED', 'The bus closed before the transaction finished.');
        this.sender.abort(closed);
        this.context.sessions.close(closed);
        await bounded(this.relay.drain());
        poller.stop();
        await bounded(Promise.all([this.relay.stop(), this.statistician.stop()]), final);
      });
    });
    await Promise.all(
      [store.close(), ...destinations.paths.map(({ link }) => link.close())].map((closing) => closing.catch(report)),
    );
  }
}
