import { type BeginOptions, type Begun, type Session, TxwireError, type Writes } from '@txwire/core/adapter';
import { type Claims, type Holding, NO_HOLDING, type Renewal } from './claims.ts';
import { type RedisDb, UserWork } from './db.ts';
import { encodeWrites } from './encode.ts';
import type { Keyspace } from './keyspace.ts';
import { reads } from './reads.ts';
import { Blobs, type Runner, ScriptRefusal } from './runner.ts';

const UNCLAIMED = { holding: NO_HOLDING, answers: { existing: [], found: [], taken: [], versions: [] } };

/** Apart from its claim, a transaction exists only in this process until it commits. */
interface Transaction {
  readonly holding: Holding;
  readonly renewal: Renewal;
  readonly work: UserWork;
  readonly earlier: Writes[];
}

export function openSession(
  runner: Runner,
  claims: Claims,
  keyspace: Keyspace,
  onRelease: () => void,
): Session<RedisDb> {
  let current: Transaction | undefined;
  let opening: Promise<unknown> | undefined;
  let released = false;

  function check(): void {
    if (released) throw new TxwireError('STORE_UNAVAILABLE', 'The session has ended.');
  }

  /** The connection keeps commands in order, so only a `begin`, which may try several times, must be waited for. */
  async function inOrder<T>(step: () => T | Promise<T>): Promise<T> {
    while (opening) await opening;
    check();
    current?.renewal.touch();
    return step();
  }

  function open(): Transaction {
    if (!current) throw new TxwireError('TRANSACTION_CLOSED', 'The session has no open transaction.');
    return current;
  }

  function end(): Transaction {
    const ending = open();
    current = undefined;
    ending.renewal.stop();
    ending.work.close();
    return ending;
  }

  async function begin({ claim, idleMs = Number.POSITIVE_INFINITY }: BeginOptions): Promise<Begun<RedisDb> | 'busy'> {
    if (current) throw new TxwireError('INTERNAL', 'The session already has an open transaction.');
    const taken = claim ? await claims.take(claim, idleMs) : UNCLAIMED;
    if (taken === 'busy') return taken;
    if (released) claims.abandon(taken.holding);
    check();
    const renewal = claims.renew(taken.holding, idleMs);
    current = { holding: taken.holding, renewal, work: new UserWork(runner, keyspace, renewal.touch), earlier: [] };
    return { ...taken.answers, db: current.work.db };
  }

  async function commit(last: Writes): Promise<void> {
    const { holding, work, earlier } = end();
    const all = [...earlier, last];
    const writes = {
      ...last,
      records: all.flatMap((each) => each.records ?? []),
      enqueue: all.flatMap((each) => each.enqueue ?? []),
    };
    try {
      const blobs = new Blobs();
      await runner.change(
        'commit',
        { claim: holding, commands: work.encode(blobs), writes: encodeWrites(writes, blobs) },
        blobs,
      );
    } catch (error) {
      // Safe even if the commit is still on its way: it cannot succeed without the claim.
      if (!(error instanceof ScriptRefusal)) claims.abandon(holding);
      throw error;
    }
  }

  return {
    ...reads({ ask: (name, input) => inOrder(() => runner.ask(name, input)) }),
    begin: (options) =>
      inOrder(() => {
        const begun = begin(options);
        const finish = (): void => {
          opening = undefined;
        };
        opening = begun.then(finish, finish);
        return begun;
      }),
    write: (writes) => inOrder(() => void open().earlier.push(writes)),
    commit: (writes) => inOrder(() => commit(writes)),
    rollback: () => inOrder(() => current && claims.release(end().holding)),
    release() {
      released = true;
      if (current) claims.abandon(end().holding);
      onRelease();
    },
  };
}
