export { type Bridge, type BridgeOptions, bridge } from './bridge.ts';
export type { Bus, Handler, Handlers } from './bus.ts';
export { type Counts, type DestinationCounts, LATENCY_BOUNDS_MS, type PathCounts } from './environment/counters.ts';
export type { BusEvents, Gap, HeldEvent, TransactionEvent } from './environment/events.ts';
export type { Blocked, BlockedKey } from './features/operate/blocked.ts';
export type { Chain } from './features/operate/chains.ts';
export type { DelayedFilter, DelayedMessage } from './features/operate/delayed.ts';
export type { EraseOptions } from './features/operate/erase.ts';
export type { Erased } from './features/operate/erasure.ts';
export type { Check, Diagnosis, Health } from './features/operate/health.ts';
export type { Held } from './features/operate/held.ts';
export type { RetryOptions } from './features/operate/held-changes.ts';
export type { HeldEdit } from './features/operate/held-edit.ts';
export type { HeldChoice, HeldFilter } from './features/operate/held-filter.ts';
export type { BulkOptions, HeldCount, HeldGroup, HeldPage } from './features/operate/held-reading.ts';
export type { HeldPreview } from './features/operate/held-search.ts';
export type { SkipOptions, SkipPlan } from './features/operate/held-skip.ts';
export type { HeldDetail, HeldItem, HeldMessage } from './features/operate/held-view.ts';
export type { MetricsOptions } from './features/operate/metrics.ts';
export type { ResendOptions } from './features/operate/resend.ts';
export type { RetryOutcome, RetryReport } from './features/operate/retry-watch.ts';
export type { Replica, Roster, SubscriptionName } from './features/operate/roster.ts';
export type { DestinationStats, PathStats, Stats } from './features/operate/stats.ts';
export type { TailedMessage, TailOptions } from './features/operate/tail.ts';
export type { Place, Trace } from './features/operate/trace.ts';
export type { RequestOptions } from './features/requests/caller.ts';
export type { OnceOptions } from './features/requests/once.ts';
export { OUTCOME_TYPE, type RequestOutcome } from './features/requests/outcome.ts';
export { ACCEPTED, type OutsideProcessor, type QueryAnswer } from './features/requests/outside.ts';
export type { LateAnswer } from './features/requests/respond.ts';
export type { RequestProgress, RequestStatus } from './features/requests/status.ts';
export type { Schedule, Schedules, StoredSchedule } from './features/schedules/schedules.ts';
export type { DryRun, RuleOutcome, TestMessage } from './features/triggers/dry-run.ts';
export type { Program } from './features/triggers/program.ts';
export type { TriggerModule, TriggerService, TriggerServiceOptions } from './features/triggers/service.ts';
export type { Action, Rule, StoredTrigger, Trigger } from './features/triggers/trigger.ts';
export type { DryRunOptions, Triggers } from './features/triggers/triggers.ts';
export type { MemoryRoute } from './memory-broker.ts';
export { memoryBroker } from './memory-broker.ts';
export type { ByType, MessageOf } from './model/by-type.ts';
export type { ErrorDetail } from './model/error-detail.ts';
export { type ErrorCode, PermanentError, RetryLater, TxwireError } from './model/errors.ts';
export { LIMITS } from './model/limits.ts';
export type { Message, MessageStream, Tx, TxRequestOptions } from './model/message.ts';
export type { Middleware, OutgoingMessage } from './model/middleware.ts';
export type {
  BatchOptions,
  BusOptions,
  DestinationOptions,
  Envelope,
  Logger,
  PlainMessage,
  PlainOptions,
  RateLimit,
  Retention,
  SendOptions,
  SubscribeOptions,
  Timing,
  TransactionOptions,
} from './model/options.ts';
export { HELD_REASONS, type HeldReason, PASSING_REASONS } from './model/reasons.ts';
export type { Broker } from './ports/broker.ts';
export type { Runtime } from './ports/runtime.ts';
export type { IsolationLevel, Store } from './ports/store.ts';
export type { Received } from './receive/control.ts';
export type { Intake, Subscription } from './receive/subscriptions.ts';
export { type OptionsWithBodies, type Txwire, txwire } from './txwire.ts';
