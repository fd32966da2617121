import assert from 'node:assert/strict';
import { checkHistory, describeAnomalies, type History, uniqueName } from '@txwire/testing';
import type { Workload } from './workload.ts';

/** Transactions of 1 to 50 messages, to a plain destination and an exclusive one that no other test uses. */
export function mixedWorkload(seed: string): Workload {
  return {
    seed,
    routes: [
      { destination: uniqueName('plain'), form: 'subscribe', maxMessages: 50 },
      { destination: uniqueName('exclusive'), form: 'subscribeBatches', maxMessages: 50, exclusive: true },
    ],
  };
}

/** Fails on any anomaly, and on a run that did too little to show one. */
export function assertSound(history: History, leastMessages: number): void {
  const anomalies = checkHistory(history);
  assert.ok(anomalies.length === 0, describeAnomalies(anomalies, 20));
  const { transactions = [], subscriptions = [] } = history;
  const handled = subscriptions.map(({ effects }) => effects.length);
  assert.ok(Math.min(...handled) > 0 && handled.reduce((a, b) => a + b) >= leastMessages, `handled only ${handled}`);
  assert.ok(
    transactions.some(({ outcome }) => outcome === 'aborted'),
    'nothing was rolled back',
  );
}
