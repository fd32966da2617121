/** What the page says about a held transaction, and about what an operator's action came to. */
import { count, counted, sentence } from './format.js';

/** What each reason means, and what to do about it. */
export const ADVICE = {
  retrying: 'An attempt failed, and another is due.',
  waiting: 'An earlier transaction of its key is not done. It runs by itself once that one is.',
  incomplete: 'Some of its messages have not come yet.',
  failed: 'Fix the cause or correct the body, and retry it.',
  expired: 'Its time to live ran out. A retry handles it all the same.',
  torn: 'Some of its messages are missing, or its commit tore. Have the sender resend it, or decide below.',
  unreadable: 'Its headers or body make no sense to the subscription. Correct the body or the schema, and retry it.',
  unhandled: 'No running replica takes its type. Deploy one that does.',
  unsendable: 'A broker refused it. Fix the broker or the route, and retry it.',
  'maybe-duplicate': 'It has no id, and equals a message that was handled. Retry it only if it is new.',
};

/** Each outcome of a retry, worst first: its colour, and the words after a count. */
export const OUTCOMES = {
  failed: ['red', 'failed again'],
  torn: ['red', 'cannot run: torn'],
  waiting: ['amber', 'cannot run yet: an earlier transaction of the key is not done'],
  pending: ['amber', 'marked for a retry, which no replica has finished yet'],
  discarded: ['grey', 'discarded meanwhile'],
  handled: ['green', 'handled'],
};

/** @param {import('@txwire/core').RetryReport} report Of one transaction. */
export function retried({ outcomes, rows: [row] }) {
  if (outcomes.handled) return 'It ran, and was handled.';
  if (outcomes.failed) return `It failed again: ${sentence(row?.error ?? row?.reason ?? 'see its details')}`;
  if (outcomes.waiting) return `It cannot run yet: it waits for ${row?.blockedBy ?? 'an earlier transaction'}.`;
  if (outcomes.torn && row?.tornCommit)
    return 'It cannot run: part of its work has taken effect, and a retry would repeat that. Inspect it to decide.';
  if (outcomes.torn) return 'It cannot run: some of its messages are missing. Inspect it to decide.';
  if (outcomes.pending) return 'It is marked for a retry, but no replica has finished it yet. Is the service running?';
  return outcomes.discarded ? 'It was discarded meanwhile.' : 'Nothing was retried: it is no longer held.';
}

/** @param {import('@txwire/core').HeldCount} found */
export const deletion = ({ messages }) =>
  `This deletes ${counted(messages, 'message')} for good. No handler will get ${messages === 1 ? 'it' : 'them'}, ` +
  'and a second copy is refused as a duplicate. Later messages of the same keys then run.';

/** @param {import('@txwire/core').SkipPlan} plan */
export const release = ({ keys, moreKeys }) =>
  keys.length === 1 ? 'Release 1 key?' : `Release ${moreKeys ? 'more than ' : ''}${count(keys.length)} keys?`;
