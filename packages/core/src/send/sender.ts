import type { Context } from '../environment/context.ts';
import { hasCode } from '../model/errors.ts';
import type { Tx } from '../model/message.ts';
import type { SendOptions, TransactionOptions } from '../model/options.ts';
import type { Begun, Session } from '../ports/store.ts';
import { Roster } from '../support/roster.ts';
import { Draft } from './draft.ts';
import { GroupWriter } from './group-writer.ts';
import type { Ask, SendAhead } from './hooks.ts';
import { OpenTransaction, type Outbox } from './open-transaction.ts';
import type { Relay } from './relay.ts';
import { undoneTooFar } from './revocable.ts';

type Needs = Pick<
  Context,
  'destinations' | 'middleware' | 'name' | 'nesting' | 'report' | 'retention' | 'runtime' | 'sessions' | 'store'
>;

/** The three ways into the outbox: `transaction`, `send` and `join`. */
export class Sender implements Outbox {
  readonly committed: Outbox['committed'];
  readonly sendAhead: SendAhead;
  readonly ask: Ask;
  readonly #context: Needs;
  readonly #relay: Relay;
  readonly #open = new Roster<OpenTransaction>();
  readonly #writer: GroupWriter;

  constructor(context: Needs, relay: Relay, sendAhead: SendAhead, ask: Ask) {
    this.ask = ask;
    this.committed = relay.committed;
    this.sendAhead = sendAhead;
    this.#context = context;
    this.#relay = relay;
    this.#writer = new GroupWriter(context);
  }

  transaction<T>(work: (tx: Tx) => T, { isolation }: TransactionOptions): Promise<Awaited<T>> {
    return this.#context.sessions.transact({ isolation }, (session, begun) =>
      this.complete(session, begun as Begun, async ({ tx }) => work(tx)),
    );
  }

  /** Runs `work` in the session's open transaction, and commits it or rolls it back. */
  async complete<T>(session: Session, begun: Begun, work: (open: OpenTransaction) => Promise<T>): Promise<Awaited<T>> {
    const open = OpenTransaction.owned(this.#context, this, session, begun);
    let committing = false;
    this.#open.add(open);
    try {
      const result = await this.#context.nesting.inside(() => work(open));
      const writes = await open.finish();
      committing = true;
      await session.commit(writes);
      open.committed(this.committed);
      open.durable();
      return result;
    } catch (error) {
      open.failed(error);
      // A rollback that fails has lost the transaction anyway, unless it finds that the user's own SQL committed some.
      const found = committing ? undefined : await session.rollback().catch((cause) => cause);
      throw hasCode(found, 'COMMIT_TORN') ? found : error;
    } finally {
      this.#open.delete(open);
    }
  }

  /** Callers that come together share one commit. Resolves to the message's id. */
  async send(destination: string, body: unknown, options: SendOptions | undefined): Promise<string> {
    const draft = new Draft(this.#context, { keepsApart: true });
    draft.send(destination, body, options);
    const { enqueue, records } = await draft.finish();
    await this.#writer.write(enqueue, records);
    this.committed(draft);
    return draft.soleId;
  }

  async join<T>(handle: unknown, work: (tx: Tx) => T): Promise<Awaited<T>> {
    const joined = await this.#context.store.join(handle);
    const open = new OpenTransaction(this.#context, joined.db, this.#context.store, {
      write: (writes) => joined.write(writes),
      savepoints: joined.savepoints,
      ask: this.ask,
    });
    try {
      const result = await work(open.tx);
      const writes = await open.finish();
      if (writes.enqueue || writes.records) await joined.write(writes);
      open.committed((draft) => this.#relay.expectCommit(draft, joined));
      return result;
    } catch (error) {
      open.failed(error);
      // The app may catch this and commit. If its transaction has failed instead, there is nothing to take out.
      const records = await open.draft.leftovers();
      if (records.length > 0) await joined.write({ records }).catch(() => undefined);
      throw hasCode(error, 'CONFLICT') && records.length > open.draft.bodies.length ? undoneTooFar(error) : error;
    } finally {
      joined.release?.();
    }
  }

  /** Tells the transactions that are still open that the bus is closing under them. */
  abort(reason: Error): void {
    for (const open of this.#open) open.aborter.abort(reason);
  }
}
