import type { Context } from '../../environment/context.ts';
import { Draft } from '../../send/draft.ts';
import type { OnCommit } from '../../send/open-transaction.ts';
import { type Entry, type Records, won } from '../../storage/records.ts';
import { paged } from '../../support/collections.ts';
import { Job } from '../../support/job.ts';
import type { CatchUp } from './catch-up.ts';
import { type Expected, expectedOf, sendOutcome } from './outcome.ts';
import { askedOf, GRACE_MS, idInAskedKey, isOverdue, keepUntil, labelOfKey } from './record.ts';

const LOOK_MS = 3_600_000;
const PAGE = 500;

/** Sends the outcome of each `tx.request` that has lapsed. */
export class Lapser {
  readonly #context: Context;
  readonly #catchUp: CatchUp;
  readonly #onCommit: OnCommit;
  readonly #expected: Records<Expected>;
  readonly #job: Job;
  /** On the monotonic clock. */
  #nextLookAt = Number.NEGATIVE_INFINITY;

  constructor(context: Context, catchUp: CatchUp, onCommit: OnCommit) {
    this.#context = context;
    this.#catchUp = catchUp;
    this.#onCommit = onCommit;
    this.#expected = expectedOf(context);
    this.#job = new Job(context, () => this.#look());
    const call = (): void => {
      if (context.runtime.elapsed() >= this.#nextLookAt && catchUp.remainingMs <= 0) this.#job.wake();
    };
    context.poller.on({ when: 'due', rows: this.#expected, call });
  }

  stop(): Promise<void> {
    return this.#job.stop();
  }

  async #look(): Promise<void> {
    const { store, runtime, retention, poller } = this.#context;
    this.#nextLookAt = runtime.elapsed() + LOOK_MS;
    const now = poller.clock.unhurried(retention.idsMs);
    for await (const page of paged<Entry<Expected>>(PAGE, (last, limit) =>
      this.#expected.page(store, last?.key, limit),
    ))
      for (const call of page.filter(({ value }) => isOverdue(value, now))) {
        if (!(await this.#catchUp.hasLapsed(call.value, now))) {
          this.#nextLookAt = runtime.elapsed() + GRACE_MS;
          return;
        }
        await this.#end(call);
      }
  }

  async #end({ key, value, version }: Entry<Expected>): Promise<void> {
    const context = this.#context;
    const { fingerprint, lapsesAt } = value;
    const draft = new Draft(context);
    sendOutcome(context, draft, idInAskedKey(key), value);
    const records = [
      askedOf(context).replace(
        key,
        undefined,
        { fingerprint, keyLabel: labelOfKey(value.key), lapsesAt },
        keepUntil(context),
      ),
      this.#expected.delete(key, version),
    ];
    if (await won(context.store.write({ records, enqueue: (await draft.finish()).enqueue }))) this.#onCommit(draft);
  }
}
