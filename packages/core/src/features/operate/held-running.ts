import type { Context } from '../../environment/context.ts';
import { TxwireError } from '../../model/errors.ts';
import { passedOverOf } from '../../receive/selection.ts';
import { sleep } from '../../support/time.ts';

const PATIENCE_MS = 60_000;
const LOOK_MS = 100;
const IDLE_MS = 2000;

/**
 * For transactions whose rows have just been marked as discarded. No new attempt can run a handler for them, but one that had
 * begun can still commit. This waits for those to end, and resolves to how many of the transactions were handled after all.
 */
export async function outlastHandlers(
  context: Context,
  namespace: string,
  ids: readonly string[],
  signal: AbortSignal | undefined,
): Promise<number> {
  const { runtime, sessions, store } = context;
  const deadline = runtime.elapsed() + PATIENCE_MS;
  // An open attempt shows only in its claim, which makes this one busy. This one never commits.
  const entries = ids.map((id) => ({ id, keepUntil: runtime.now() }));
  const options = { claim: { namespace, entries, probes: [], spans: [], held: [] }, idleMs: IDLE_MS };
  for (;;) {
    const done = await sessions.transact(options, async (session, begun) => {
      if (begun === 'busy') return undefined;
      await session.rollback();
      return begun.existing.map((id) => `${namespace} ${id}`);
    });
    if (done?.length === 0) return 0;
    if (done) {
      const passedOver = await passedOverOf(context).getMany(store, done);
      return done.filter((key) => passedOver.get(key)?.value !== 'discarded').length;
    }
    if (runtime.elapsed() >= deadline)
      throw new TxwireError(
        'NOT_READY',
        'The handler of a discarded transaction is still running after a minute, and may yet commit. It will not be run again.',
      );
    await sleep(LOOK_MS, signal, runtime);
    signal?.throwIfAborted();
  }
}
