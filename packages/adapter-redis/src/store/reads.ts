import type {
  LedgerRow,
  Part,
  Reads,
  RecordTable,
  Rows,
  Scans,
  StoredRecord,
  Table,
  Tallies,
  Tally,
} from '@txwire/core/adapter';
import { decodeRanges, groupOf, numberOrNull } from './encode.ts';
import { causes, held } from './held-reads.ts';
import { outbox } from './outbox-reads.ts';
import type { Asker } from './runner.ts';

function records(table: RecordTable) {
  async function read(runner: Asker, namespace: string, query: object): Promise<StoredRecord[]> {
    const rows = await runner.ask<[string, string, string][]>('records', {
      ...query,
      group: groupOf({ table, namespace }),
    });
    return rows.map(([key, facts, value]) => {
      const { version, dueAt, size } = JSON.parse(facts);
      return { key, value, version, dueAt: numberOrNull(dueAt), size: Number(size) };
    });
  }
  return {
    get: (runner: Asker, namespace: string, keys: readonly string[]) => read(runner, namespace, { keys }),
    scan: (runner: Asker, scan: Scans[RecordTable]) => read(runner, scan.namespace, scan),
    async count(runner: Asker, { namespace }: { namespace: string }): Promise<Tally[]> {
      const [rows, size] = await runner.ask<string[]>('countRecords', { group: groupOf({ table, namespace }) });
      return rows === '0' ? [] : [{ rows: Number(rows), size: Number(size) }];
    },
  };
}

async function readLedger(runner: Asker, script: 'ledger' | 'ledgerDue', query: object): Promise<LedgerRow[]> {
  const [members, numberings] = await runner.ask<[string[], (string | null)[]]>(script, query);
  return members.map((member, index) => {
    const [namespace, id] = member.split('\0');
    return { namespace, id, ...JSON.parse(numberings[index] ?? '{}') };
  });
}

async function scanParts(runner: Asker, scan: Scans['parts']): Promise<Part[]> {
  const heldIds = [...new Set(scan.heldIds)];
  const lists = await runner.ask<[string[], string[]][]>('parts', { ...scan, heldIds });
  return lists.flatMap(([positions, payloads], row) =>
    payloads.map((payload, index) => ({ heldId: heldIds[row] as string, position: Number(positions[index]), payload })),
  );
}

const TABLES = {
  outbox,
  held,
  causes,
  parts: { scan: scanParts },
  ledger: {
    get: (runner: Asker, namespace: string, ids: readonly string[]) => readLedger(runner, 'ledger', { namespace, ids }),
    scan: (runner: Asker, scan: Scans['ledger']) => readLedger(runner, 'ledgerDue', scan),
  },
  sent: records('sent'),
  dispatch: records('dispatch'),
  keys: records('keys'),
  requests: records('requests'),
  state: records('state'),
};

// The tables again, typed for each kind of read, so that the compiler pairs a table with its arguments and rows.
const GET: {
  [T in RecordTable | 'ledger' | 'held']: { get(runner: Asker, namespace: string, keys: string[]): Promise<Rows[T][]> };
} = TABLES;
const SCAN: { [T in Table]: { scan(runner: Asker, scan: Scans[T]): Promise<Rows[T][]> } } = TABLES;
const COUNT: {
  [T in keyof Tallies]: { count(runner: Asker, where: Tallies[T]['where']): Promise<Tallies[T]['tally'][]> };
} = TABLES;

export function reads(runner: Asker): Reads {
  return {
    get: (table, namespace, keys) => GET[table].get(runner, namespace, [...new Set(keys)]),
    scan: (table, scan) => SCAN[table].scan(runner, scan),
    count: (table, where) => COUNT[table].count(runner, where),
    async ranges(namespace, spans, limit) {
      const lists = await runner.ask<string[][][]>('ranges', { namespace, spans, limit });
      return (['taken', 'waived'] as const).flatMap((kind, index) =>
        decodeRanges(spans, lists[index] ?? []).map((span) => ({ ...span, kind })),
      );
    },
    async poll({ now, due, watch }) {
      const [counts, versions] = await runner.ask<[number[], (string | null)[]]>('poll', {
        now,
        due: due.map((rows) => ({ ...rows, group: groupOf(rows) })),
        watch: watch.map(({ namespace, key }) => ({ group: groupOf({ table: 'state', namespace }), key })),
      });
      return { due: counts.map(Boolean), watch: versions };
    },
  };
}
