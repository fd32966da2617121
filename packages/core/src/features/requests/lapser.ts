import type { Context } from '../../environment/context.ts';
import { namespaces } from '../../model/names.ts';
import { Draft } from '../../send/draft.ts';
import type { OnCommit } from '../../send/open-transaction.ts';
import { type Entry, type Records, won } from '../../storage/records.ts';
import { paged } from '../../support/collections.ts';
import { Job } from '../../support/job.ts';
import { type Expected, expectedOf, sendOutcome } from './outcome.ts';
import { idInAskedKey, keepUntil, type Response, requestsOf } from './record.ts';

const LOOK_MS = 3_600_000;
const PAGE = 500;

/** Silence does not show that a request never ran: its response may be what was lost. */
const LAPSED: Response = {
  error: { code: 'EXPIRED', message: 'The request expired, and no server has said anything of it.', inDoubt: true },
};

/**
 * Ends each `tx.request` that expired a whole retention ago, with no word from a server. Any sooner, it would take the place of
 * the true answer from a server that was only away.
 */
export class Lapser {
  readonly #context: Context;
  readonly #onCommit: OnCommit;
  readonly #expected: Records<Expected>;
  readonly #job: Job;
  /** On the monotonic clock. */
  #nextLookAt = 0;

  constructor(context: Context, onCommit: OnCommit) {
    this.#context = context;
    this.#onCommit = onCommit;
    this.#expected = expectedOf(context);
    this.#job = new Job(context, () => this.#look());
    const call = (): void => {
      if (context.runtime.elapsed() >= this.#nextLookAt) this.#job.wake();
    };
    context.poller.on({ when: 'due', rows: this.#expected, call });
  }

  stop(): Promise<void> {
    return this.#job.stop();
  }

  async #look(): Promise<void> {
    const { store, runtime, retention } = this.#context;
    this.#nextLookAt = runtime.elapsed() + LOOK_MS;
    const hasLapsed = ({ value: { expiresAt, progress } }: Entry<Expected>): boolean =>
      expiresAt !== undefined && !progress && expiresAt + retention.idsMs <= runtime.now();
    for await (const page of paged<Entry<Expected>>(PAGE, (last, limit) =>
      this.#expected.page(store, last?.key, limit),
    ))
      for (const call of page.filter(hasLapsed)) await this.#end(call);
  }

  async #end({ key, value, version }: Entry<Expected>): Promise<void> {
    const context = this.#context;
    const asked = requestsOf(context, namespaces.asked(context.name));
    const draft = new Draft(context);
    sendOutcome(context, draft, idInAskedKey(key), value, LAPSED);
    const records = [
      asked.replace(key, undefined, { fingerprint: value.fingerprint, response: LAPSED }, keepUntil(context)),
      this.#expected.delete(key, version),
    ];
    if (await won(context.store.write({ records, enqueue: (await draft.finish()).enqueue }))) this.#onCommit(draft);
  }
}
