import { type Anomaly, checkHistory, type History } from '@txwire/testing';
import type { Fleet } from '../support/fleet/fleet.ts';
import type { FleetHistory } from '../support/fleet/history.ts';
import { transactionOf } from '../support/fleet/workload.ts';
import { WORKLOADS } from './workloads/index.ts';
import type { Verdict } from './workloads/workload.ts';

export interface SubscriptionFigures {
  readonly name: string;
  readonly handled: number;
  /** The longest time from a sender's commit to the handler. */
  readonly slowestMs: number;
}

export interface Judgement {
  /** What every run has. */
  readonly totals: Readonly<Record<string, number>>;
  /** What the workloads did. */
  readonly counts: Readonly<Record<string, number>>;
  readonly subscriptions: readonly SubscriptionFigures[];
  readonly anomalies: readonly Anomaly[];
}

/** Holds one fleet's history to the promises of all its workloads. */
export async function judge(fleet: Fleet, history: FleetHistory): Promise<Judgement> {
  const verdicts: Verdict[] = [];
  for (const route of fleet.workload.routes) verdicts.push(await WORKLOADS[route.feature].judge(route, fleet, history));
  const whole: History = Object.assign({}, history, ...verdicts.map((verdict) => verdict.history));
  const { transactions } = history;
  const committed = transactions.filter(({ stateCommitted }) => stateCommitted);
  return {
    totals: {
      'messages committed': committed.reduce((sum, { messages }) => sum + messages.length, 0),
      'transactions committed': committed.length,
      'transactions rolled back': transactions.length - committed.length,
      'outcomes unknown to the sender': transactions.filter(({ outcome }) => outcome === 'unknown').length,
    },
    counts: addUp(verdicts.map(({ counts }) => counts)),
    subscriptions: figuresOf(history),
    anomalies: [...checkHistory(whole), ...verdicts.flatMap(({ anomalies = [] }) => anomalies)],
  };
}

export function addUp(parts: readonly Readonly<Record<string, number>>[]): Record<string, number> {
  const sums: Record<string, number> = {};
  for (const part of parts) for (const [name, count] of Object.entries(part)) sums[name] = (sums[name] ?? 0) + count;
  return sums;
}

function figuresOf({ transactions, subscriptions }: FleetHistory): SubscriptionFigures[] {
  const commits = new Map(transactions.map(({ id, commitAt }) => [id, commitAt]));
  return subscriptions.map(({ name, effects }) => ({
    name,
    handled: effects.length,
    slowestMs: effects.reduce((most, { message, at }) => Math.max(most, at - commits.get(transactionOf(message))), 0),
  }));
}
