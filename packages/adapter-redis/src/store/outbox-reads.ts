import type { NewOutboxRow, OutboxRow, Scans, Tallies } from '@txwire/core/adapter';
import { type Asker, PAGE_ROWS } from './runner.ts';

const MAX = Number.MAX_SAFE_INTEGER;
const PAGE_BYTES = 4 * 1024 * 1024;

type FullRow = OutboxRow & Omit<NewOutboxRow, 'sender'>;
type OutboxTally = Tallies['outbox']['tally'];

export const outbox = {
  async scan(runner: Asker, scan: Scans['outbox']): Promise<OutboxRow[]> {
    const bounded = { ...scan, maxBytes: Math.min(scan.maxBytes ?? MAX, MAX) };
    const rows = await (scan.search ? search(runner, bounded, scan.search) : read(runner, bounded));
    return rows.map(({ position, destination, payload }) => ({ position, destination, payload }));
  },

  async count(runner: Asker, { sender, now }: Tallies['outbox']['where']): Promise<OutboxTally[]> {
    const tallies = new Map<string, OutboxTally>();
    for await (const page of pages(runner, { sender, dueBy: MAX })) {
      for (const { destination, dueAt, messages, createdAt } of page) {
        const delayed = dueAt > now;
        const name = `${delayed} ${destination}`;
        const { rows = 0, size = 0, oldestAt = createdAt } = tallies.get(name) ?? {};
        const sums = { rows: rows + 1, size: size + messages, oldestAt: Math.min(oldestAt, createdAt) };
        tallies.set(name, { destination, delayed, ...sums });
      }
    }
    return [...tallies.values()];
  },
};

/** Payloads come only if the query has `maxBytes`. */
async function read(runner: Asker, query: object): Promise<FullRow[]> {
  const rows = await runner.ask<[string, string, string][]>('outbox', query);
  return rows.map(([position, facts, payload]) => {
    const [destination, messages, createdAt, dueAt] = JSON.parse(facts);
    return { position, destination, payload, messages, createdAt, dueAt };
  });
}

async function* pages(runner: Asker, query: object): AsyncGenerator<FullRow[]> {
  const page = (after?: string) => read(runner, { ...query, limit: PAGE_ROWS, after });
  for (let rows = await page(); rows.length > 0; rows = await page(rows.at(-1)?.position)) yield rows;
}

async function search(runner: Asker, scan: Scans['outbox'] & { maxBytes: number }, text: string): Promise<FullRow[]> {
  const found: FullRow[] = [];
  let bytes = 0;
  for await (const page of pages(runner, { ...scan, maxBytes: PAGE_BYTES })) {
    for (const row of page.filter(({ payload }) => payload.includes(text))) {
      bytes += Buffer.byteLength(row.payload);
      if (found.push(row) >= scan.limit || bytes > scan.maxBytes) return found;
    }
  }
  return found;
}
