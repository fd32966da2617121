export { type Bridge, type BridgeOptions, bridge } from './bridge.ts';
export type { Bus, Handler } from './bus.ts';
export { type ErrorCode, PermanentError, TxwireError } from './errors.ts';
export type { BusEvents, Gap, HeldEvent, TransactionEvent } from './events.ts';
export type { Held, HeldFilter } from './held/admin.ts';
export { HELD_REASONS, type HeldReason, PASSING_REASONS } from './held/row.ts';
export type { HeldDetail, HeldItem, HeldMessage } from './held/view.ts';
export { LIMITS } from './limits.ts';
export { memoryBroker } from './memory-broker.ts';
export type { Message, MessageStream, Tx } from './message.ts';
export type { Blocked, BlockedKey, Chain } from './operate/blocked.ts';
export { type Counts, type DestinationCounts, LATENCY_BOUNDS_MS, type PathCounts } from './operate/counters.ts';
export type { Check, Diagnosis, Health } from './operate/health.ts';
export type { MetricsOptions } from './operate/metrics.ts';
export type { ResendOptions } from './operate/resend.ts';
export type { DestinationStats, PathStats, Stats } from './operate/stats.ts';
export type { TailedMessage, TailOptions } from './operate/tail.ts';
export type { Place, Trace } from './operate/trace.ts';
export type {
  BatchOptions,
  BusOptions,
  DestinationOptions,
  Logger,
  PlainMessage,
  PlainOptions,
  Retention,
  SendOptions,
  SubscribeOptions,
  Timing,
  TransactionOptions,
} from './options.ts';
export type { Broker } from './ports/broker.ts';
export type { IsolationLevel, Store } from './ports/store.ts';
export type { Received } from './receive/subscription.ts';
export type { Intake, Subscription } from './receive/subscriptions.ts';
export type { RequestOptions, RequestStatus } from './requests/caller.ts';
export type { OnceOptions } from './requests/once.ts';
export type { OutsideProcessor, QueryAnswer } from './requests/outside.ts';
export type { Runtime } from './runtime.ts';
export type { DryRun, RuleOutcome, TestMessage } from './triggers/dry-run.ts';
export type { Program } from './triggers/program.ts';
export type { TriggerModule, TriggerService, TriggerServiceOptions } from './triggers/service.ts';
export type { Action, Rule, StoredTrigger, Trigger } from './triggers/trigger.ts';
export type { DryRunOptions, Triggers } from './triggers/triggers.ts';
export { type OptionsWithBodies, type Txwire, txwire } from './txwire.ts';
