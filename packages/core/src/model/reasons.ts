export const HELD_REASONS = [
  'incomplete',
  'waiting',
  'retrying',
  'failed',
  'expired',
  'torn',
  'unreadable',
  'unhandled',
  'unsendable',
  'maybe-duplicate',
] as const;
export type HeldReason = (typeof HELD_REASONS)[number];

/** `staged` rows have only uncommitted parts. A `discarded` row keeps its place in its key's order until its turn. */
export type Reason = HeldReason | 'staged' | 'discarded';

/** Reasons that time alone resolves. */
export const PASSING_REASONS: readonly HeldReason[] = ['incomplete', 'waiting', 'retrying'];
