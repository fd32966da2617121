import type { NewOutboxRow, OutboxRewrite, OutboxRow, Scans, Tallies } from '@txwire/core/adapter';
import type { Sql } from './sql.ts';

type OutboxTally = Tallies['outbox']['tally'];

export const outbox = {
  scan(sql: Sql, scan: Scans['outbox']): OutboxRow[] {
    const query = `select cast(position as text) as position, destination, payload from txwire_outbox as outbox
      where sender = @sender and due_at <= @dueBy ${scan.search ? 'and instr(payload, @search)' : ''}
      order by due_at, outbox.position`;
    return sql.page(scan, query, { ...scan });
  },

  count(sql: Sql, { sender, now }: Tallies['outbox']['where']): OutboxTally[] {
    const query = `select destination, due_at > ? as delayed, count(*) as rows, sum(messages) as size,
      min(created_at) as oldestAt from txwire_outbox where sender = ? group by 1, 2`;
    return sql.all<OutboxTally>(query, now, sender).map((tally) => ({ ...tally, delayed: Boolean(tally.delayed) }));
  },
};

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

export function rewrite(sql: Sql, row: OutboxRewrite): void {
  const change = 'messages = @messages, payload = @payload';
  sql.run(`update txwire_outbox set ${change} where position = @position and sender = @sender`, { ...row });
}
