import type { NewOutboxRow, OutboxRow, Tally } from '@txwire/core/adapter';
import type { Sql } from './sql.ts';

const SELECT = 'select cast(position as text) as position, destination, payload from txwire_outbox as outbox';
const ORDER = 'order by due_at, outbox.position';

export function enqueue(sql: Sql, row: NewOutboxRow): void {
  sql.run(
    `insert into txwire_outbox (sender, due_at, destination, created_at, messages, payload)
     values (@sender, @dueAt, @destination, @createdAt, @messages, @payload)`,
    { ...row },
  );
}

export function dequeue(sql: Sql, sender: string, position: string): void {
  sql.run('delete from txwire_outbox where position = ? and sender = ?', position, sender);
}

export function outbox(sql: Sql, sender: string, now: number, limit: number, maxBytes: number): OutboxRow[] {
  return sql.page(limit, maxBytes, `${SELECT} where sender = ? and due_at <= ? ${ORDER}`, sender, now);
}

export function outboxTally(
  sql: Sql,
  sender: string,
  now: number,
): (Tally & { destination: string; delayed: boolean })[] {
  return sql
    .all<Tally & { destination: string; delayed: number }>(
      `select destination, due_at > ? as delayed, count(*) as rows, sum(messages) as size, min(created_at) as oldestAt
       from txwire_outbox where sender = ? group by 1, 2`,
      now,
      sender,
    )
    .map((tally) => ({ ...tally, delayed: tally.delayed === 1 }));
}

export function outboxFind(sql: Sql, sender: string, text: string): OutboxRow | undefined {
  return sql.get(`${SELECT} where sender = ? and instr(payload, ?) ${ORDER} limit 1`, sender, text);
}
