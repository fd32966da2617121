import type { Context } from '../environment/context.ts';
import { describeError } from '../model/errors.ts';
import { namespaces } from '../model/names.ts';

type Needs = Pick<Context, 'name' | 'runtime' | 'store' | 'timing'>;

/** A failure that has not come again for this long is over, as when another replica has done the work. */
const FORGOTTEN_MS = 60_000;

/** What keeps committed messages from being published, other than a broker that is away. */
export class Troubles {
  readonly #context: Needs;
  readonly #failures = new Map<unknown, { why: string; firstAt: number; lastAt: number }>();
  readonly #refusals = new Map<string, { why: string; destination: string }>();

  constructor(context: Needs) {
    this.#context = context;
  }

  /** A failure counts once it has gone on for longer than a poll. */
  first(): string | undefined {
    const { runtime, timing } = this.#context;
    for (const { why, firstAt, lastAt } of this.#failures.values()) {
      if (lastAt - firstAt > timing.pollMs && runtime.elapsed() - lastAt < FORGOTTEN_MS) return why;
    }
    return this.#refusals.values().next().value?.why;
  }

  failed(key: unknown, what: string, error: unknown): void {
    const lastAt = this.#context.runtime.elapsed();
    const firstAt = this.#failures.get(key)?.firstAt ?? lastAt;
    this.#failures.set(key, { why: `${what}: ${describeError(error)}`, firstAt, lastAt });
  }

  ended(key: unknown): void {
    this.#failures.delete(key);
  }

  /** Notes how one try of some work ends. */
  async watch<T>(key: unknown, what: string, work: Promise<T>): Promise<T> {
    try {
      const result = await work;
      this.ended(key);
      return result;
    } catch (error) {
      this.failed(key, what, error);
      throw error;
    }
  }

  refused(route: string, destination: string, why: string): void {
    this.#refusals.set(route, { why: `Messages to "${destination}" are refused, and held. ${why}`, destination });
  }

  accepted(route: string): void {
    this.#refusals.delete(route);
  }

  /** Forgets old failures, and the refusals whose messages an operator has since retried or discarded. */
  async review(): Promise<void> {
    const { store, runtime, name } = this.#context;
    for (const [key, { lastAt }] of this.#failures) if (runtime.elapsed() - lastAt >= FORGOTTEN_MS) this.ended(key);
    for (const [route, { destination }] of [...this.#refusals]) {
      const held = await store.scan('held', { namespace: namespaces.unsendable(name), destination, limit: 1 });
      if (held.length === 0) this.accepted(route);
    }
  }
}
