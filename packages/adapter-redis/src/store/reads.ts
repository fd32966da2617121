import type { OutboxRow, Part, Reads, StoredRecord, Tally } from '@txwire/core/adapter';
import { decodeHeld, decodeRanges, groupOf, numberOrNull } from './encode.ts';
import { heldList, heldTally, PAGE_ROWS } from './held-scans.ts';
import type { Runner } from './runner.ts';

const END_OF_TIME = Number.MAX_SAFE_INTEGER;
const PAGE_BYTES = 4 * 1024 * 1024;

type QueuedRow = OutboxRow & { messages: number; createdAt: number; dueAt: number };

export function reads(runner: Pick<Runner, 'ask'>): Reads {
  async function queued(query: object): Promise<QueuedRow[]> {
    const rows = await runner.ask<[string, string, string][]>('outbox', query);
    return rows.map(([position, facts, payload]) => {
      const [destination, messages, createdAt, dueAt] = JSON.parse(facts);
      return { position, destination, payload, messages, createdAt, dueAt };
    });
  }

  /** In pages, so that Redis serves others in between. Payloads come only with `maxBytes`. */
  async function* wholeOutbox(sender: string, maxBytes?: number): AsyncGenerator<QueuedRow[]> {
    const page = (after?: string) => queued({ sender, now: END_OF_TIME, limit: PAGE_ROWS, maxBytes, after });
    for (let rows = await page(); rows.length > 0; rows = await page(rows.at(-1)?.position)) yield rows;
  }

  async function records(query: object): Promise<StoredRecord[]> {
    const rows = await runner.ask<[string, string, string][]>('records', query);
    return rows.map(([key, facts, value]) => {
      const { version, dueAt, size } = JSON.parse(facts);
      return { key, value, version, dueAt: numberOrNull(dueAt), size: Number(size) };
    });
  }

  async function parts(ids: string[], after: string, limit: number, maxBytes?: number): Promise<Part[]> {
    const lists = await runner.ask<[string[], string[]][]>('parts', { ids, after, limit, maxBytes });
    return lists.flatMap(([positions, payloads], row) =>
      payloads.map((payload, index) => ({ heldId: ids[row] as string, position: Number(positions[index]), payload })),
    );
  }

  return {
    async outbox(sender, now, limit, maxBytes) {
      const query = { sender, now, limit, maxBytes: Math.min(maxBytes, Number.MAX_SAFE_INTEGER) };
      return (await queued(query)).map(outboxRow);
    },
    async outboxTally(sender, now) {
      const tallies = new Map<string, Tally & { destination: string; delayed: boolean }>();
      for await (const page of wholeOutbox(sender)) {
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
    async outboxFind(sender, text) {
      for await (const page of wholeOutbox(sender, PAGE_BYTES)) {
        const found = page.find((row) => row.payload.includes(text));
        if (found) return outboxRow(found);
      }
      return undefined;
    },

    get: (shelf, scope, keys) => records({ group: groupOf({ shelf, scope }), keys: distinct(keys) }),
    scan: (shelf, scope, { after, limit, values }) =>
      records({ group: groupOf({ shelf, scope }), after, limit, values }),
    due: (shelf, scope, { now, limit, values }) => records({ group: groupOf({ shelf, scope }), now, limit, values }),
    async tally(shelf, scope) {
      const [rows, size] = await runner.ask<string[]>('tally', { group: groupOf({ shelf, scope }) });
      return { rows: Number(rows), size: Number(size) };
    },

    recorded: (scope, ids) => runner.ask('recorded', { scope, ids: distinct(ids) }),
    async lapsed(now, limit) {
      const [members, numberings] = await runner.ask<[string[], (string | null)[]]>('lapsed', { now, limit });
      return members.map((member, index) => {
        const [scope, id] = member.split('\0');
        return { scope, id, ...JSON.parse(numberings[index] ?? '{}') };
      });
    },
    async ranges(scope, spans, limit) {
      const lists = await runner.ask<string[][][]>('ranges', { scope, spans, limit });
      return (['taken', 'waived'] as const).flatMap((kind, index) =>
        decodeRanges(spans, lists[index] ?? []).map((span) => ({ ...span, kind })),
      );
    },

    held: async (scope, transactions) =>
      (await runner.ask<string[]>('held', { scope, transactions: distinct(transactions) })).map(decodeHeld),
    heldList: (filter, page) => heldList(runner, filter, page),
    heldTally: () => heldTally(runner),
    parts: (heldIds) => parts(distinct(heldIds), '-inf', -1),
    partsPage: (heldId, after, limit, maxBytes) => parts([heldId], `(${after}`, limit, maxBytes),

    async poll({ now, sender, heldScopes, recordScopes, watch }) {
      const [outbox, lapsed, held, due, versions] = await runner.ask<
        [number, number, number[], number[], (string | null)[]]
      >('poll', {
        now,
        sender,
        heldScopes,
        groups: recordScopes.map(groupOf),
        watch: watch.map(({ scope, key }) => ({ group: groupOf({ shelf: 'state', scope }), key })),
      });
      return {
        outbox: outbox > 0,
        lapsed: lapsed > 0,
        heldScopes: held.map(Boolean),
        recordScopes: due.map(Boolean),
        watch: versions,
      };
    },
  };
}

function outboxRow({ position, destination, payload }: QueuedRow): OutboxRow {
  return { position, destination, payload };
}

function distinct(items: readonly string[]): string[] {
  return [...new Set(items)];
}
