/** For authors of adapters and stores. */
export { asError, describeError, type ErrorCode, hasCode, redact, TxwireError } from './errors.ts';
export type * from './ports/broker.ts';
export type * from './ports/finding.ts';
export * from './ports/store.ts';
export type * from './ports/store-held.ts';
export * from './ports/store-rows.ts';
export { type Runtime, systemRuntime } from './runtime.ts';
export { checkClient } from './support/clients.ts';
export { Roster } from './support/roster.ts';
export { Semaphore } from './support/semaphore.ts';
export { backoff, sleep, within } from './support/time.ts';
export { refuseUnknown, validate } from './support/validate.ts';
