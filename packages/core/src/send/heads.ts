import type { Context } from '../environment/context.ts';
import type { RecordWrite } from '../ports/store-writes.ts';
import { ensure } from '../support/collections.ts';
import { type Head, headsKeptMs, headsOf } from './sent.ts';

type Needs = Pick<Context, 'name' | 'retention' | 'runtime' | 'store'>;

const CACHED_HEADS = 100_000;

/** The latest transaction of each key, remembered for as long as no other replica has numbered anything. */
export class Heads {
  readonly #context: Needs;
  readonly #known = new Map<string, Map<string, Head | undefined>>();
  readonly #changed = new Map<string, Map<string, Head>>();
  #size = 0;

  constructor(context: Needs) {
    this.#context = context;
  }

  async load(destination: string, keys: Iterable<string>): Promise<void> {
    const known = ensure(this.#known, destination, () => new Map());
    const unknown = [...keys].filter((key) => !known.has(key));
    const found = await headsOf(this.#context, destination).getMany(this.#context.store, unknown);
    for (const key of unknown) known.set(key, found.get(key)?.value);
    this.#size += unknown.length;
  }

  /** Makes `head` the latest for a loaded key, and returns the one before. */
  swap(destination: string, key: string, head: Head): Head | undefined {
    const known = this.#known.get(destination) as Map<string, Head | undefined>;
    const previous = known.get(key);
    known.set(key, head);
    ensure(this.#changed, destination, () => new Map()).set(key, head);
    return previous;
  }

  /** The writes for every swap since the last call. None of their transactions was numbered after `numberedAt`. */
  takeWrites(numberedAt: number): RecordWrite[] {
    const keptMs = headsKeptMs(this.#context);
    // While a busy key's time stays the same, a store need not touch its index.
    const grainMs = Math.ceil(keptMs / 64);
    const dueAt = Math.ceil((numberedAt + keptMs) / grainMs) * grainMs;
    const writes = [...this.#changed].flatMap(([destination, heads]) => {
      const records = headsOf(this.#context, destination);
      return [...heads].map(([key, head]) => records.put(key, head, { dueAt }));
    });
    this.#changed.clear();
    if (this.#size > CACHED_HEADS) this.forget();
    return writes;
  }

  forget(): void {
    this.#known.clear();
    this.#changed.clear();
    this.#size = 0;
  }
}
