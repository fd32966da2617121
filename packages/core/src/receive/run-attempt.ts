import { asError } from '../model/errors.ts';
import type { Session } from '../ports/store.ts';
import type { Writes } from '../ports/store-writes.ts';
import { Attempt, IDLE_MARGIN_MS } from './attempt.ts';
import type { SubscriptionContext } from './context.ts';
import type { Failures } from './failures.ts';
import { Gate } from './gate/gate.ts';
import type { Outcomes } from './outcomes.ts';
import type { Selection } from './selection.ts';
import type { Settler } from './settler.ts';
import type { Timeouts } from './timeouts.ts';
import type { Transaction } from './transaction.ts';

/** What a worker gives to one attempt. */
export interface Turn {
  readonly session: Session;
  /** One sender transaction, or a batch of them. */
  readonly transactions: readonly Transaction[];
  /** Asked once the claim is made, which may have been before it was known whether they are to run. */
  mayRun?: (() => boolean | Promise<boolean>) | undefined;
  readonly onChosen?: Selection['onChosen'];
  /** Whether a handler that started now would hold up other open transactions. */
  mustYield(): boolean;
  /** Called just before the commit or rollback, so that the next claim can share its round trip. Not if the session is lost. */
  beforeEnd(commits: boolean): void;
}

export interface AttemptParts {
  readonly outcomes: Outcomes;
  readonly failures: Failures;
  readonly settler: Settler;
  readonly timeouts: Timeouts;
}

/** The life of one attempt. It resolves when the store's transaction has ended. */
export async function runAttempt(context: SubscriptionContext, parts: AttemptParts, turn: Turn): Promise<void> {
  const { outcomes, failures, settler, timeouts } = parts;
  const { timeoutMs, batchSize, isolation } = context.subscription;
  const { session } = turn;
  // One flush covers many lazy commits. A batch is already many, and its commit is that flush.
  const lazy = batchSize === 0 && !turn.transactions[0]?.notes.inSteps;

  // 1. Claim: put the ids into the ledger, and learn in the same round trip which transactions may start.
  const gate = new Gate(context, turn.transactions);
  const options = { claim: gate.claim, idleMs: timeoutMs + IDLE_MARGIN_MS, lazy, isolation };
  const begun = await session.begin(options).catch(asError);
  const allowed = turn.mayRun?.() ?? true;
  const claimed = allowed === true || (await allowed) ? turn.transactions : [];
  if (begun instanceof Error) return failures.notClaimed(claimed, gate, begun);
  if (begun === 'busy') {
    turn.beforeEnd(false);
    return outcomes.busy(claimed);
  }
  settler.remember(begun.taken);
  const { transactions, mayCommit } = gate.admit(claimed, begun, outcomes.refused);
  if (!mayCommit || timeouts.closed || turn.mustYield()) {
    turn.beforeEnd(false);
    return failures.giveUp(session, transactions);
  }

  // 2. Run the handler inside that transaction.
  const attempt = new Attempt(context, session, begun, gate);
  const { open } = attempt;
  attempt.selection.onChosen = turn.onChosen;
  let writes: Writes;
  try {
    timeouts.add(attempt);
    writes = await attempt.run(transactions);
  } catch (error) {
    open.failed(error);
    if (attempt.aborted) return failures.abandon(session, transactions, attempt.aborted);
    turn.beforeEnd(false);
    return failures.rollBack(session, transactions, { gate, begun, open, overrun: timeouts.overrunOf(attempt) }, error);
  } finally {
    timeouts.delete(attempt);
  }

  // 3. Commit the claim, the handler's writes and its sends as one.
  const overrun = timeouts.overrunOf(attempt);
  try {
    turn.beforeEnd(true);
    await session.commit(writes);
  } catch (error) {
    open.failed(error);
    return failures.notCommitted(transactions, { gate, begun, open, overrun }, error);
  }
  open.committed(context.outbox.committed);
  outcomes.committed(transactions, attempt.selection);
  if (attempt.selection.remains) {
    // This was one step, such as `onFailure`, of a transaction that stays held.
    outcomes.hold(transactions[0] as Transaction, attempt.selection.remains);
    return open.durable();
  }

  // 4. Settle: wait until the commit is durable. 5. Only then, acknowledge. The session goes on meanwhile.
  void settler.settle(transactions, !lazy).then((durable) => {
    if (!durable) return;
    for (const transaction of transactions) transaction.acknowledge();
    open.durable();
  });
}
