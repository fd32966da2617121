import * as v from 'valibot';
import type { Context } from '../../environment/context.ts';
import { hasCode, PermanentError, TxwireError } from '../../model/errors.ts';
import type { Tx } from '../../model/message.ts';
import { namespaces } from '../../model/names.ts';
import { type TransactionOptions, transactionSchema } from '../../model/options.ts';
import { validate } from '../../model/validate.ts';
import { encodeBody } from '../../model/wire/body.ts';
import { idSchema } from '../../model/wire/fragment.ts';
import type { Begun, IsolationLevel, Session } from '../../ports/store.ts';
import type { Writes } from '../../ports/store-writes.ts';
import { IDLE_MARGIN_MS } from '../../receive/attempt.ts';
import { GroupWriter } from '../../send/group-writer.ts';
import type { Sender } from '../../send/sender.ts';
import { keepAlive } from '../../storage/reads.ts';
import { type Records, won } from '../../storage/records.ts';
import { SharedReader } from '../../storage/shared-reader.ts';
import { raceDelayMs, sleep, within } from '../../support/time.ts';
import { waitSchema } from './caller.ts';
import {
  fingerprintOf,
  keepUntil,
  notReady,
  type RequestRecord,
  refusalOf,
  replay,
  requestsOf,
  responseFor,
  responseOf,
  reused,
} from './record.ts';

type Needs = Pick<Context, 'name' | 'report' | 'retention' | 'runtime' | 'sessions' | 'store'>;

export interface OnceOptions extends TransactionOptions {
  /** Any JSON value, string or bytes that stands for the content. The same id with another is `ID_REUSED`. */
  fingerprint?: unknown;
  /**
   * How long to wait for a run that is in progress before `NOT_READY`, and how long this run keeps the id if its process
   * freezes. Default 30 s. It does not limit the callback. To give up on that, throw: a rollback does not wait for a query.
   */
  timeoutMs?: number;
  /** With `false`, a run that is in progress gives `NOT_READY` at once, whatever `timeoutMs` is. */
  wait?: boolean;
}

const onceSchema = v.strictObject({
  ...transactionSchema.entries,
  fingerprint: v.optional(v.unknown(), null),
  timeoutMs: waitSchema,
  wait: v.optional(v.boolean(), true),
});
const BUSY_MS = 25;
/** How long a frozen run keeps its id when its caller asked not to wait for others. */
const DEFAULT_IDLE_MS = 30_000;
const MOST_RACES = 50;

interface Run {
  readonly id: string;
  readonly fingerprint: string;
  readonly idleMs: number;
  readonly isolation: IsolationLevel | undefined;
  work(tx: Tx): unknown;
}

/** The guarantee of a request, with no broker in between. */
export class Once {
  readonly #context: Needs;
  readonly #sender: Sender;
  readonly #records: Records<RequestRecord>;
  /** These two are apart, so that an open transaction never waits for a read that needs a connection of its own. */
  readonly #beforeClaims: SharedReader<RequestRecord>;
  readonly #afterClaims: SharedReader<RequestRecord>;
  readonly #writer: GroupWriter;
  /** Repeats in this process wait here, where they take none of the store's sessions. */
  readonly #running = new Map<string, { fingerprint: string; ended: Promise<unknown> }>();

  constructor(context: Needs, sender: Sender) {
    this.#context = context;
    this.#sender = sender;
    this.#writer = new GroupWriter(context);
    this.#records = requestsOf(context, namespaces.once(context.name));
    this.#beforeClaims = new SharedReader(context, this.#records);
    this.#afterClaims = new SharedReader(context, this.#records);
  }

  async run(id: string, options: OnceOptions, work: (tx: Tx) => unknown): Promise<unknown> {
    const { runtime } = this.#context;
    validate(idSchema, id, 'once: the id');
    const { timeoutMs, wait, isolation, fingerprint: content } = validate(onceSchema, options, 'once');
    const fingerprint = fingerprintOf(encodeBody(content));
    const run = { id, fingerprint, isolation, work, idleMs: (timeoutMs || DEFAULT_IDLE_MS) + IDLE_MARGIN_MS };
    const deadline = runtime.elapsed() + (wait ? timeoutMs : 0);
    for (;;) {
      // First, so that repeats of a finished id never take each other for a run in progress.
      const known = await this.#stored(id);
      if (known) return replay(responseFor(known, id, fingerprint));
      const other = this.#running.get(id);
      if (other) {
        const late = () => (other.fingerprint === fingerprint ? Promise.reject(notReady(id)) : replay(reused(id)));
        await within(deadline - runtime.elapsed(), other.ended, late, runtime);
        continue;
      }
      const attempt = this.#attempt(run).finally(() => this.#running.delete(id));
      this.#running.set(id, { fingerprint, ended: attempt.catch(() => undefined) });
      const record = await attempt;
      if (record) return replay(responseFor(record, id, fingerprint));
      if (runtime.elapsed() >= deadline) throw notReady(id);
      await sleep(BUSY_MS, undefined, runtime);
    }
  }

  /** A commit can be visible before it is durable, as when a standby has not confirmed it. A write waits for it. */
  async #stored(id: string): Promise<RequestRecord | undefined> {
    if (!(await this.#beforeClaims.get(this.#context.store, id))) return undefined;
    await this.#writer.flush();
    // The write may have reached another server, which took over without that commit.
    return (await this.#beforeClaims.get(this.#context.store, id))?.value;
  }

  /** Resolves to nothing while another process has the id open. */
  async #attempt(run: Run): Promise<RequestRecord | undefined> {
    const { store, runtime, sessions } = this.#context;
    const { id, fingerprint, isolation, idleMs } = run;
    const entries = [{ id, keepUntil: keepUntil(this.#context) }];
    const claim = { namespace: this.#records.namespace, entries, probes: [], spans: [], held: [] };
    for (let races = 1; ; races++) {
      let lostRace: Begun['lostRace'];
      try {
        return await sessions.transact({ claim, isolation, idleMs }, async (session, begun) => {
          if (begun === 'busy') return undefined;
          lostRace = begun.lostRace;
          return this.#complete(run, session, begun);
        });
      } catch (error) {
        if (lostRace?.() && races < MOST_RACES) {
          await sleep(raceDelayMs(races, runtime), undefined, runtime);
          continue;
        }
        if (error instanceof PermanentError) {
          const record = { fingerprint, response: refusalOf(error) };
          if (await won(store.write(this.#keep(id, record)))) return record;
        } else if (!hasCode(error, 'CONFLICT')) throw error;
        // Another process's answer came first. A conflict with no such answer has some other cause, and would only repeat.
        const first = await this.#stored(id);
        if (!first) throw error;
        return first;
      }
    }
  }

  #complete({ id, fingerprint, idleMs, work }: Run, session: Session, begun: Begun): Promise<RequestRecord> {
    return this.#sender.complete(session, begun, async (open) => {
      // Another run may have ended between the first look and the claim.
      if (await this.#afterClaims.get(session, id))
        throw new TxwireError('CONFLICT', `"${id}" was answered meanwhile.`);
      if (begun.existing.length > 0) throw torn(id);
      const result = await this.#keptAlive(session, idleMs / 4, async () => work(open.tx));
      const record = { fingerprint, response: responseOf(result) };
      open.add(this.#keep(id, record));
      return record;
    });
  }

  /** Reads now and then, so that the store can tell a slow callback from a frozen process. */
  async #keptAlive<T>(session: Session, everyMs: number, work: () => Promise<T>): Promise<T> {
    const ended = new AbortController();
    const beat = async (): Promise<void> => {
      await sleep(everyMs, ended.signal, this.#context.runtime);
      if (ended.signal.aborted) return;
      // A failure that lasts fails the commit too.
      await keepAlive(session).catch(() => undefined);
      void beat();
    };
    void beat();
    return work().finally(() => ended.abort(null));
  }

  #keep(id: string, record: RequestRecord): Writes {
    return { records: [this.#records.replace(id, undefined, record, keepUntil(this.#context))] };
  }
}

/** The ledger has the id, and there is no response: only a commit that tore leaves that. */
function torn(id: string): TxwireError {
  return new TxwireError(
    'COMMIT_TORN',
    `An earlier run of "${id}" committed only part of its work, so it does not run again. Repair the data, and use a new id.`,
  );
}
