import type {
  Poll,
  PollResult,
  Range,
  Reads,
  RecordTable,
  Rows,
  Scans,
  Span,
  Table,
  Tallies,
} from '@txwire/core/adapter';
import { countCauses, countHeld, getHeld, scanHeld } from './operations/held-reads.ts';
import { getLedger, scanLedger } from './operations/ledger.ts';
import { countOutbox, scanOutbox } from './operations/outbox.ts';
import { scanParts } from './operations/parts.ts';
import { poll } from './operations/poll.ts';
import { ranges } from './operations/ranges.ts';
import { countRecords, forRecordTables, getRecords, scanRecords } from './operations/records.ts';
import type { Query } from './sql/query.ts';

type KeyedTable = RecordTable | 'ledger' | 'held';

const GET: { [T in KeyedTable]: (namespace: string, keys: readonly string[]) => Query<Rows[T][]> } = {
  ...forRecordTables((table) => getRecords.bind(null, table)),
  ledger: getLedger,
  held: getHeld,
};

const SCAN: { [T in Table]: (scan: Scans[T]) => Query<Rows[T][]> } = {
  ...forRecordTables((table) => scanRecords.bind(null, table)),
  outbox: scanOutbox,
  ledger: scanLedger,
  held: scanHeld,
  parts: scanParts,
};

const COUNT: { [T in keyof Tallies]: (where: Tallies[T]['where']) => Query<Tallies[T]['tally'][]> } = {
  ...forRecordTables((table) => countRecords.bind(null, table)),
  outbox: countOutbox,
  held: countHeld,
  causes: countCauses,
};

/** The port's reads, for the store and its sessions, which differ only in the connection that they ask. */
export abstract class Reader implements Reads {
  get<T extends KeyedTable>(table: T, namespace: string, keys: readonly string[]): Promise<Rows[T][]> {
    return this.ask(GET[table](namespace, [...new Set(keys)]));
  }

  scan<T extends Table>(table: T, scan: Scans[T]): Promise<Rows[T][]> {
    return this.ask(SCAN[table](scan));
  }

  count<T extends keyof Tallies>(table: T, where: Tallies[T]['where']): Promise<Tallies[T]['tally'][]> {
    return this.ask(COUNT[table](where));
  }

  ranges(namespace: string, spans: readonly Span[], limit: number): Promise<Range[]> {
    return this.ask(ranges(namespace, spans, limit));
  }

  poll(question: Poll): Promise<PollResult> {
    return this.ask(poll(question));
  }

  protected abstract ask<T>(query: Query<T>): Promise<T>;
}
