import type { Context } from '../../environment/context.ts';
import { namespaces } from '../../model/names.ts';
import type { Reads } from '../../ports/store-reads.ts';
import { Records, untilWon } from '../../storage/records.ts';
import { Job } from '../../support/job.ts';
import { Semaphore } from '../../support/semaphore.ts';

type Needs = Pick<Context, 'poller' | 'report' | 'runtime' | 'store'>;

/** The types that some of a subscription's replicas take. */
export interface Declaration {
  readonly id: string;
  /** Types or patterns. */
  readonly types: readonly string[];
  /** What becomes of a type that no replica takes. */
  readonly others: 'ignored' | 'unhandled';
}

export interface Declared extends Declaration {
  readonly declaredAt: number;
  /** The patterns that were wanted until then, unless it is the first. */
  readonly formerly?: readonly string[] | undefined;
  /** Since when no replica has been seen with it. */
  goneAt?: number | undefined;
}

/** What a subscription has learned of one line. */
export type Line =
  /**
   * It comes, or is expected to. What was sent on it after `since` is owed to the subscription. It is `stated` once the link
   * has said that its type is bound.
   */
  | {
      readonly state: 'seen';
      readonly type: string;
      readonly since: number;
      missed?: Missed | undefined;
      stated?: true;
    }
  /** As of `at`, its messages were sent and did not come. If a route is known to be the reason, it is `unbound`. */
  | { readonly state: 'absent' | 'unbound'; readonly type: string; readonly at: number };

/** How often in a row a line's latest message has not come, though its queue had a reader with room; and when that was last found. */
export interface Missed {
  readonly times: number;
  readonly at: number;
}

export interface KnownTypes {
  declarations: Declared[];
  lines: Record<string, Line>;
  /** For each sender that signals, since when a loss of its messages can be told from a type that is not bound. */
  heardSince: Record<string, number>;
  /** The lines that had a message while their queue was being read, and were not seen then. */
  passedBy: string[];
  /** When the first line was seen. */
  firstSeenAt?: number;
}

const recordsOf = ({ runtime }: Needs): Records<KnownTypes> => new Records(runtime, 'state', namespaces.types);
const blank = (): KnownTypes => ({ declarations: [], lines: {}, heardSince: {}, passedBy: [] });

/** Has a subscription learn afresh which types it gets, and which its replicas take. */
export function forgetTypes(context: Needs, namespace: string): Promise<void> {
  return context.store.write({ records: [recordsOf(context).delete(namespace)] });
}

/** The one record in which a subscription's replicas keep what they know about types, and this process's copy of it. */
export class TypeRecord {
  readonly #context: Needs;
  readonly #namespace: string;
  readonly #records: Records<KnownTypes>;
  readonly #listeners = new Set<() => void>();
  readonly #reading = new Semaphore(1);
  readonly #job: Job;
  #off: (() => void) | undefined;
  #version: string | null = null;
  value = blank();
  anyUnbound = false;

  constructor(context: Needs, namespace: string) {
    this.#context = context;
    this.#namespace = namespace;
    this.#records = recordsOf(context);
    this.#job = new Job(context, () => this.refresh());
  }

  /** Reads it, and from then on keeps the copy within a poll of the store's. */
  start(): Promise<void> {
    const call = (version: string | null): unknown => version !== this.#version && this.#job.wake();
    this.#off ??= this.#context.poller.on({ when: 'version', namespace: namespaces.types, key: this.#namespace, call });
    return this.refresh();
  }

  /** Returns the function that ends the calls. */
  onChange(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** The record as it is now. It costs little while the copy is up to date. */
  async read(reads: Reads): Promise<{ version: string | null; value: KnownTypes }> {
    const copy = { version: this.#version, value: this.value };
    const { watch } = await reads.poll({
      now: 0,
      due: [],
      watch: [{ namespace: namespaces.types, key: this.#namespace }],
    });
    if (watch[0] === copy.version) return copy;
    return (await this.#records.get(reads, this.#namespace)) ?? { version: null, value: blank() };
  }

  /** One at a time, or an older reading could be kept last. */
  async refresh(): Promise<void> {
    const release = await this.#reading.acquire();
    const { version, value } = await this.read(this.#context.store).finally(release);
    if (version === this.#version) return;
    [this.#version, this.value] = [version, value];
    this.anyUnbound = Object.values(value.lines).some(({ state }) => state === 'unbound');
    for (const listener of this.#listeners) listener();
  }

  /** `edit` changes a copy, and is called again if another replica writes first. */
  change(edit: (known: KnownTypes) => void): Promise<void> {
    return untilWon(async () => {
      await this.refresh();
      const known = structuredClone(this.value);
      edit(known);
      if (JSON.stringify(known) === JSON.stringify(this.value)) return;
      const write = this.#records.put(this.#namespace, known, { expect: this.#version });
      await this.#context.store.write({ records: [write] });
      await this.refresh();
    });
  }

  stop(): Promise<void> {
    this.#off?.();
    return this.#job.stop();
  }
}
