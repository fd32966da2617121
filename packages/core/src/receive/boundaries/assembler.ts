import { type CommitRecord, commitRecordOf, type Fragment } from '../../model/wire/fragment.ts';
import type { ReadFragment } from '../../model/wire/read.ts';
import type { Runtime } from '../../ports/runtime.ts';
import { ensure } from '../../support/collections.ts';
import type { Receipt } from '../receipt.ts';
import type { Positioned } from '../transaction.ts';

export interface DeliveredFragment {
  readonly read: ReadFragment;
  readonly receipt: Receipt;
}

export interface Assembled {
  readonly deliveries: readonly DeliveredFragment[];
  readonly commitRecord: CommitRecord;
  readonly messages: readonly Positioned[];
}

interface Open {
  readonly deliveries: DeliveredFragment[];
  readonly openedAt: number;
  messages: number;
  commitRecord?: CommitRecord | undefined;
}

/** How long the first parts wait, unacknowledged, for the rest. Those may have gone to another replica. */
const LINGER_MS = 15;
const MAX_MESSAGES = 2000;

/**
 * The short way to a whole transaction: when all of its parts reach this process together, they never touch the store.
 * Anything slow, large or irregular is spilled, and the store's copy is judged by `Verifier`.
 */
export class Assembler {
  readonly #runtime: Runtime;
  readonly #onWhole: (whole: Assembled) => void;
  readonly #onSpill: (delivered: DeliveredFragment) => void;
  readonly #open = new Map<string, Open>();
  /** Lately spilled. Their other parts can only become whole in the store, so those need not linger. */
  readonly #spilled = new Set<string>();
  #cancel: (() => void) | undefined;

  constructor(runtime: Runtime, onWhole: (whole: Assembled) => void, onSpill: (delivered: DeliveredFragment) => void) {
    this.#runtime = runtime;
    this.#onWhole = onWhole;
    this.#onSpill = onSpill;
  }

  *fragments(): Generator<Fragment> {
    for (const { deliveries } of this.#open.values()) yield (deliveries[0] as DeliveredFragment).read.fragment;
  }

  add(delivered: DeliveredFragment): void {
    const { fragment } = delivered.read;
    if (fragment.count === fragment.letters.length) {
      const whole = assemble([delivered], commitRecordOf(fragment) as CommitRecord);
      if (whole) this.#onWhole(whole);
      else this.#onSpill(delivered);
      return;
    }
    if (this.#spilled.has(fragment.id) || fragment.letters.length === 0) {
      this.#onSpill(delivered);
      return;
    }
    const open = ensure(
      this.#open,
      fragment.id,
      (): Open => ({ deliveries: [], openedAt: this.#runtime.elapsed(), messages: 0 }),
    );
    open.deliveries.push(delivered);
    open.messages += fragment.letters.length;
    open.commitRecord ??= commitRecordOf(fragment);
    const whole =
      open.commitRecord && open.messages >= open.commitRecord.count && assemble(open.deliveries, open.commitRecord);
    if (whole) {
      this.#open.delete(fragment.id);
      this.#onWhole(whole);
    } else if (open.messages > MAX_MESSAGES) this.spill(fragment.id);
    else this.#cancel ??= this.#runtime.after(LINGER_MS, this.#spillLingering);
  }

  /** Notes that the store has parts of this transaction, and sends any that wait here after them. */
  spill(id: string): void {
    if (this.#spilled.size >= 1000) this.#spilled.clear();
    this.#spilled.add(id);
    this.#open.get(id)?.deliveries.forEach(this.#onSpill);
    this.#open.delete(id);
  }

  spillAll(): void {
    this.#cancel?.();
    this.#cancel = undefined;
    for (const id of this.#open.keys()) this.spill(id);
  }

  readonly #spillLingering = (): void => {
    const before = this.#runtime.elapsed() - LINGER_MS;
    for (const [id, { openedAt }] of this.#open) if (openedAt <= before) this.spill(id);
    this.#cancel = this.#open.size > 0 ? this.#runtime.after(LINGER_MS / 3, this.#spillLingering) : undefined;
  };
}

function assemble(deliveries: readonly DeliveredFragment[], commitRecord: CommitRecord): Assembled | undefined {
  const messages: Positioned[] = new Array(commitRecord.count);
  let found = 0;
  for (const { read } of deliveries) {
    const { fragment } = read;
    let position = fragment.from ?? 1;
    if (
      fragment.stream !== commitRecord.stream ||
      fragment.number !== commitRecord.number ||
      position + fragment.letters.length > commitRecord.count + 1
    )
      return undefined;
    for (const message of fragment.letters) {
      if (message.fault) return undefined;
      if (!messages[position - 1]) found++;
      messages[position - 1] = { message, position: position++ };
    }
  }
  return found === commitRecord.count ? { deliveries, commitRecord, messages } : undefined;
}
