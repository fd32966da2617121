import { brokerError, type RedisClient } from '@txwire/adapter-redis/shared';
import { NOTE_PAUSE, SHELTER_PAUSED } from './scripts.ts';

/** Redis serves nobody else during a transaction, and counts all of it against its limit on a client's input. */
const BATCH_CALLS = 250;
const BATCH_BYTES = 2 ** 19;

/** The link watches the connection and decides when it ends, so BullMQ's calls to do either are ignored. */
const IGNORED = new Set<unknown>(['on', 'once', 'off', 'removeListener', 'setMaxListeners', 'disconnect', 'quit']);

type Methods = Record<string, (...args: unknown[]) => unknown>;

interface Call {
  readonly script: string;
  readonly args: unknown[];
  resolve(reply: unknown): void;
  reject(error: Error): void;
}

const scriptsByClient = new WeakMap<RedisClient, Set<string>>();

/**
 * Lends the link's connection to BullMQ for one queue. BullMQ opens no connection of its own, and the scripts that it
 * runs together share a round trip and a transaction, which keeps their jobs safe in a paused queue.
 */
export class Loan {
  /** What BullMQ is given as its `connection`. */
  readonly client: RedisClient;
  readonly #owned: RedisClient;
  readonly #scripts: Set<string>;
  readonly #keyPrefixes: Set<string>;
  #calls: Call[] = [];
  #bytes = 0;

  constructor(owned: RedisClient, keyPrefix: string) {
    this.#owned = owned;
    this.#scripts = scriptsByClient.get(owned) ?? new Set();
    scriptsByClient.set(owned, this.#scripts);
    this.#keyPrefixes = new Set([keyPrefix]);
    this.client = new Proxy(owned, {
      get: (_, name: string) => {
        const value = Reflect.get(owned, name);
        return typeof value === 'function' ? (...args: unknown[]) => this.#call(name, args) : value;
      },
      // A Worker that closes marks its duplicate as ended.
      set: () => true,
    });
  }

  /** Names another queue that the scripts can add to: completing a flow's child releases its parent. */
  reaches(keyPrefix: string): void {
    this.#keyPrefixes.add(keyPrefix);
  }

  #call(name: string, args: unknown[]): unknown {
    if (this.#scripts.has(name)) return this.#enqueue(name, args);
    // A Worker makes a duplicate to block on. txwire's never blocks.
    if (name === 'duplicate' || IGNORED.has(name)) return this.client;
    if (name === 'defineCommand') this.#scripts.add(args[0] as string);
    // From the whole of INFO, BullMQ would print a warning for each queue that `diagnose` gives once.
    const result = (this.#owned as unknown as Methods)[name]?.(...(name === 'info' ? ['server'] : args));
    // BullMQ retries ioredis's own errors for ever, and this client never reconnects.
    return result instanceof Promise ? result.catch((error) => Promise.reject(brokerError(error))) : result;
  }

  #enqueue(script: string, args: unknown[]): Promise<unknown> {
    const bytes = args.flat().reduce((sum: number, arg) => sum + ((arg as string | Buffer)?.length ?? 0), 0);
    if (this.#calls.length === BATCH_CALLS || this.#bytes + bytes > BATCH_BYTES) void this.#flush();
    this.#bytes += bytes;
    return new Promise((resolve, reject) => {
      if (this.#calls.push({ script, args, resolve, reject }) === 1) process.nextTick(() => void this.#flush());
    });
  }

  async #flush(): Promise<void> {
    const calls = this.#calls;
    if (calls.length === 0) return;
    this.#calls = [];
    this.#bytes = 0;
    try {
      const replies = await this.#transact(calls);
      for (const [i, call] of calls.entries()) {
        const [error, reply] = replies[i] as [Error | null, unknown];
        if (error) call.reject(brokerError(error));
        else call.resolve(reply);
      }
    } catch (error) {
      // EXEC only says that an earlier command was refused.
      const cause = (error as { previousErrors?: Error[] }).previousErrors?.[0] ?? error;
      for (const call of calls) call.reject(brokerError(cause));
    }
  }

  async #transact(calls: readonly Call[]): Promise<[Error | null, unknown][]> {
    const keyPrefixes = [...this.#keyPrefixes];
    const transaction = this.#owned.multi();
    for (const keyPrefix of keyPrefixes) transaction.eval(NOTE_PAUSE, 1, keyPrefix);
    for (const { script, args } of calls) (transaction as unknown as Methods)[script]?.(...args);
    for (const keyPrefix of keyPrefixes) transaction.eval(SHELTER_PAUSED, 1, keyPrefix);
    const replies = (await transaction.exec()) ?? [];
    // Within a transaction ioredis does not notice a SCRIPT FLUSH. On a new connection it loads the scripts again.
    if (replies.some(([error]) => error?.message.startsWith('NOSCRIPT'))) this.#owned.disconnect();
    const sheltering = replies.slice(-keyPrefixes.length).find(([error]) => error);
    if (sheltering) throw sheltering[0];
    return replies.slice(keyPrefixes.length);
  }
}
