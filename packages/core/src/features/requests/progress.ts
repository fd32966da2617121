import type { Context } from '../../environment/context.ts';
import type { HeldEvent } from '../../environment/events.ts';
import { digest, namespaces } from '../../model/names.ts';
import { HELD_REASONS } from '../../model/reasons.ts';
import { Draft } from '../../send/draft.ts';
import type { OnCommit } from '../../send/open-transaction.ts';
import { Records, untilWon } from '../../storage/records.ts';
import { groupBy } from '../../support/collections.ts';
import { Job } from '../../support/job.ts';
import { type Incoming, incomingOf, reply, soleMessages } from './incoming.ts';
import { keepUntil, type Progress, REMIND_MS, servedOf } from './record.ts';

type Stage = Omit<Progress, 'since'>;
/** `told` has the callers that know of it. */
type Noted = Progress & { told?: string[] };

/** Tells apart the calls that share an id. */
const callerOf = ({ meta }: Incoming): string => digest(JSON.stringify([meta?.replyTo, meta?.request?.destination]));

/** Kept apart from a request's own record, whose version must change only with its dispatches and its response. */
export const progressOf = ({ runtime }: Context): Records<Noted> => new Records(runtime, 'requests', namespaces.served);
export const progressKey = (requestKey: string): string => `(progress) ${requestKey}`;

/** The destinations that are served from this store, by name. */
export const serversOf = ({ runtime }: Context): Records<true> => new Records(runtime, 'state', namespaces.served);

/** A notice has the shape of a response to other content, which a caller that knows no notices passes over. */
const NOTICE = { fingerprint: 'none', response: {} };
const BATCH = 200;

/**
 * Records what has become of requests that have no response yet, and tells their callers. It works behind the attempts, so a
 * request that is answered promptly costs it nothing.
 */
export class Reporter {
  readonly #context: Context;
  readonly #onCommit: OnCommit;
  readonly #job: Job;
  readonly #served = new Set<string>();
  /** Those of them that the store has yet to know of. */
  readonly #unrecorded = new Map<string, string>();
  readonly #busy = new Set<{ incoming: Incoming; stage: Stage; from: number }>();
  /** The latest that is still to be written for each call. */
  readonly #news = new Map<string, { incoming: Incoming; stage: Stage }>();
  /** By held row. */
  readonly #held = new Map<string, HeldEvent>();

  constructor(context: Context, onCommit: OnCommit) {
    this.#context = context;
    this.#onCommit = onCommit;
    this.#job = new Job(context, () => this.#run());
    context.poller.on({ when: 'tick', call: () => this.#findSlow() });
    context.events.observeHeld((event) => {
      if (event.group !== undefined || !this.#served.has(event.destination)) return;
      this.#held.set(event.id, event);
      this.#job.wake();
    });
  }

  follow(destination: string): void {
    this.#served.add(destination);
    this.#unrecorded.set(destination, destination);
    this.#job.wake();
  }

  tell(incoming: Incoming, stage: Stage): void {
    this.#news.set(`${incoming.key} ${callerOf(incoming)}`, { incoming, stage });
    this.#job.wake();
  }

  /** Tells of this state only if the work lasts. */
  async during<T>(incoming: Incoming, state: Stage['state'], work: () => T): Promise<Awaited<T>> {
    const busy = { incoming, stage: { state }, from: this.#context.runtime.elapsed() };
    this.#busy.add(busy);
    try {
      return await work();
    } finally {
      this.#busy.delete(busy);
    }
  }

  stop(): Promise<void> {
    return this.#job.stop();
  }

  #findSlow(): void {
    const { runtime, timing } = this.#context;
    for (const busy of this.#busy) {
      if (runtime.elapsed() - busy.from < timing.pollMs) continue;
      this.#busy.delete(busy);
      this.tell(busy.incoming, busy.stage);
    }
  }

  async #run(): Promise<void> {
    await takeBatch(this.#unrecorded, (names) =>
      this.#context.store.write({ records: names.map((name) => serversOf(this.#context).put(name, true)) }),
    );
    await takeBatch(this.#held, (events) => this.#readHeld(events));
    await takeBatch(this.#news, (news) => untilWon(() => this.#write(news)));
    if (this.#unrecorded.size + this.#held.size + this.#news.size > 0) this.#job.wake();
  }

  async #readHeld(events: readonly HeldEvent[]): Promise<void> {
    const { store } = this.#context;
    for (const [destination, group] of groupBy(events, (event) => event.destination)) {
      const ids = [...new Set(group.map(({ transaction }) => transaction))];
      const places = [namespaces.subscription(destination, undefined), namespaces.passed(destination)];
      const rows = await Promise.all(places.map((namespace) => store.get('held', namespace, ids)));
      for await (const [row, message] of soleMessages(store, rows.flat())) {
        const reason = HELD_REASONS.find((known) => known === row.reason);
        if (reason) this.tell(incomingOf(destination, row.transaction, message), { state: 'held', reason });
      }
    }
  }

  async #write(news: readonly { incoming: Incoming; stage: Stage }[]): Promise<void> {
    const { store, runtime } = this.#context;
    const progresses = progressOf(this.#context);
    const keys = [...new Set(news.map(({ incoming }) => incoming.key))];
    const [served, earlier] = await Promise.all([
      servedOf(this.#context).getMany(store, keys),
      progresses.getMany(store, keys.map(progressKey)),
    ]);
    const draft = new Draft(this.#context);
    const noted = new Map<string, Noted>();
    for (const { incoming, stage } of news) {
      if (served.get(incoming.key)?.value.response) continue;
      const [key, caller, now] = [progressKey(incoming.key), callerOf(incoming), runtime.now()];
      const before = noted.get(key) ?? earlier.get(key)?.value;
      const stands = before?.state === stage.state && before.reason === stage.reason && now < before.since + REMIND_MS;
      // Notices can overtake each other, so each is dated after the last, whatever the replicas' clocks say.
      const { told = [], ...progress }: Noted = stands
        ? before
        : { ...stage, since: Math.max(now, (before?.since ?? 0) + 1) };
      if (told.includes(caller)) continue;
      noted.set(key, { ...progress, told: [...told, caller] });
      if (incoming.meta?.request?.progress) reply(this.#context, draft, incoming, { ...NOTICE, progress });
    }
    if (noted.size === 0) return;
    const records = [...noted].map(([key, value]) =>
      progresses.replace(key, earlier.get(key), value, keepUntil(this.#context)),
    );
    await store.write({ records, enqueue: (await draft.finish()).enqueue });
    if (!draft.isEmpty) this.#onCommit(draft);
  }
}

/** Takes the oldest entries out once the work has succeeded, unless they were replaced meanwhile. */
async function takeBatch<T>(queue: Map<string, T>, work: (items: T[]) => Promise<void>): Promise<void> {
  const batch: [string, T][] = [];
  for (const entry of queue) if (batch.push(entry) === BATCH) break;
  if (batch.length > 0) await work(batch.map(([, item]) => item));
  for (const [key, item] of batch) if (queue.get(key) === item) queue.delete(key);
}
