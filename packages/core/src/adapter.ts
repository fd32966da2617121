/** For authors of adapters and stores. */

export { checkClient } from './model/clients.ts';
export { asError, describeError, type ErrorCode, hasCode, redact, TxwireError } from './model/errors.ts';
export { refuseUnknown, validate } from './model/validate.ts';
export type * from './ports/broker.ts';
export type * from './ports/finding.ts';
export { type Runtime, systemRuntime } from './ports/runtime.ts';
export * from './ports/store.ts';
export type * from './ports/store-reads.ts';
export * from './ports/store-rows.ts';
export type * from './ports/store-writes.ts';
export { causeOf } from './storage/held-cause.ts';
export { matchesHeld } from './storage/held-row.ts';
export { union } from './storage/spans.ts';
export { Bell } from './support/bell.ts';
export { PullLoop, type PullLoopHost } from './support/pull-loop.ts';
export { Roster } from './support/roster.ts';
export { Semaphore } from './support/semaphore.ts';
export { backoff, sleep, within } from './support/time.ts';
