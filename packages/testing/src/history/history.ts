/** What happened in a run, as plain data, taken after the faults stopped. Leave out the parts that a run did not use. */
export interface History {
  transactions?: readonly SentTransaction[];
  subscriptions?: readonly SubscriptionHistory[];
  plainConsumers?: readonly PlainConsumerHistory[];
  excuses?: readonly Excuse[];
  requests?: readonly RequestCall[];
  /** The executions that committed. */
  executions?: readonly Execution[];
  triggers?: readonly TriggerHistory[];
  /** In commit order. */
  leasedWrites?: readonly LeasedWrite[];
  /** A description of each piece of work that has not finished. */
  stuck?: readonly string[];
}

export interface SentTransaction {
  id: string;
  sender: string;
  /** What the caller was told. An unknown outcome is settled by `stateCommitted`, or else by whether anyone saw it. */
  outcome: 'committed' | 'aborted' | 'unknown';
  /** Whether the sender's database holds the transaction's other writes at the end. */
  stateCommitted?: boolean;
  /**
   * Its place among the sender's transactions: a number, or an interval within which it entered the outbox. One must
   * be handled before another that shares a key if its place ends before the other's starts.
   */
  order?: number | readonly [from: number, to: number];
  /** The earliest time at which it can have committed, on the clock of `Sighting.at`. */
  commitAt?: number;
  /** In the order they were sent. List a delayed message as a transaction of its own. */
  messages: readonly SentMessage[];
}

export interface SentMessage {
  /** Unique in the history. */
  id: string;
  destination: string;
  key?: string;
  /** Any text that changes when the body does. */
  digest?: string;
}

export interface Sighting {
  /** The message's id. */
  message: string;
  digest?: string;
  at?: number;
}

export interface Effect extends Sighting {
  /** Names the receiver's transaction that made it. */
  commit: string | number;
}

export interface SubscriptionHistory {
  name: string;
  destination: string;
  /** It sees part of the traffic, so messages may be missing, apart or out of order. */
  partial?: boolean;
  /** In commit order. Only the order within a key and within a commit matters. */
  effects: readonly Effect[];
}

/** A bare client. It may see a message twice or never, but only committed and unaltered ones. */
export interface PlainConsumerHistory {
  name: string;
  destination: string;
  seen: readonly Sighting[];
}

/** Why a committed message need not have an effect. It may have one all the same, but never two. */
export interface Excuse {
  message: string;
  reason: 'discarded' | 'expired' | 'skipped' | 'filtered';
  /** The subscription or trigger that is excused. Default: all. */
  subscription?: string;
}

/** One call. Repeats share an id. */
export interface RequestCall {
  id: string;
  /** A digest of the response, if the call got one. */
  response?: string;
}

export interface Execution {
  /** The request's id. */
  request: string;
  response: string;
}

export interface TriggerHistory {
  name: string;
  /** The messages that its rules match, committed or not. */
  matches: readonly string[];
  /** The message behind each firing that committed. */
  firings: readonly string[];
}

export interface LeasedWrite {
  lease: string;
  /** Grows each time the lease changes hands. */
  tenure: number;
}

export type AnomalyKind =
  /** A committed message had no effect. */
  | 'lost'
  | 'duplicated'
  /** Nobody sent it, or not to that destination. */
  | 'invented'
  | 'altered'
  | 'aborted-visible'
  /** It was seen before its transaction committed. */
  | 'released-early'
  /** A transaction's messages were handled in part, apart, or out of their order. */
  | 'torn'
  /** A key went on past a transaction that was never handled. */
  | 'skipped'
  | 'reordered'
  /** Two subscriptions handled one key in different orders. */
  | 'order-disagreement'
  | 'state-without-messages'
  | 'messages-without-state'
  | 'fired-twice'
  | 'never-fired'
  | 'wrongly-fired'
  | 'executed-twice'
  | 'wrong-reply'
  /** A lease's former holder wrote after its successor. */
  | 'stale-write'
  | 'stuck';

export interface Anomaly {
  kind: AnomalyKind;
  /** The message, transaction, request, lease or stuck work concerned. */
  subject: string;
  /** The subscription, consumer or trigger in which it showed. */
  observer?: string;
  detail: string;
}
