import type { Catalogue } from './catalogue.ts';
import type { Anomaly, History, LeasedWrite, TriggerHistory } from './history.ts';

/** A trigger fires once for each committed message that it matches, and for nothing else. */
export function* checkTrigger(sent: Catalogue, trigger: TriggerHistory): Generator<Anomaly> {
  const observer = trigger.name;
  const matches = new Set(trigger.matches);
  const fired = new Set<string>();
  for (const subject of trigger.firings) {
    const entry = sent.find(subject);
    if (fired.has(subject)) {
      yield { kind: 'fired-twice', subject, observer, detail: 'two firings committed' };
    } else if (!entry || !matches.has(subject) || !sent.committed(entry.unit.transaction)) {
      yield { kind: 'wrongly-fired', subject, observer, detail: 'it is not a committed message that matches' };
    }
    fired.add(subject);
  }
  for (const subject of matches) {
    const entry = sent.find(subject);
    if (!entry) throw new Error(`Trigger "${observer}" is said to match "${subject}", which the history never sends.`);
    if (!fired.has(subject) && sent.owed(entry, observer)) {
      yield { kind: 'never-fired', subject, observer, detail: 'it committed and matches' };
    }
  }
}

/** A request runs at most once, and every call that is answered gets that execution's response. */
export function* checkRequests({ requests = [], executions = [] }: History): Generator<Anomaly> {
  const asked = new Set(requests.map(({ id }) => id));
  const responses = new Map<string, string>();
  for (const { request: subject, response } of executions) {
    if (!asked.has(subject)) yield { kind: 'invented', subject, detail: 'it was executed, and never requested' };
    if (responses.has(subject)) yield { kind: 'executed-twice', subject, detail: 'two executions committed' };
    else responses.set(subject, response);
  }
  for (const { id: subject, response } of requests) {
    const expected = responses.get(subject);
    if (response !== undefined && response !== expected) {
      yield {
        kind: 'wrong-reply',
        subject,
        detail: `it got ${response}, and its execution gave ${expected ?? 'none'}`,
      };
    }
  }
}

export function* checkLeases(writes: readonly LeasedWrite[]): Generator<Anomaly> {
  const newest = new Map<string, number>();
  for (const { lease, tenure } of writes) {
    const current = newest.get(lease) ?? tenure;
    if (tenure < current) yield { kind: 'stale-write', subject: lease, detail: `${tenure} wrote after ${current}` };
    else newest.set(lease, tenure);
  }
}
