import type { HeldFilter, HeldLease, HeldRow, HeldTally, Part } from '@txwire/core/adapter';
import { IN_LIST, type Sql } from './sql.ts';

const SELECT = `select id, scope, transaction_id as "transaction", destination, sender, created_at as createdAt, parts,
  bytes, version, reason, due_at as dueAt, leased, blocked_by as blockedBy, stream, number, error, seal, keys, detail
  from txwire_held`;
const SELECT_PARTS = 'select held_id as heldId, position, payload from txwire_parts';

const CONDITIONS: Record<keyof HeldFilter, string> = {
  id: 'id = @id',
  scope: 'scope = @scope',
  transaction: 'transaction_id = @transaction',
  destination: 'destination = @destination',
  sender: 'sender = @sender',
  key: 'exists (select 1 from json_each(keys) where value = @key)',
  // The plus keeps this off the tally's index, which would sort every row for each page.
  reasons: '+reason in (select value from json_each(@reasons))',
  stream: 'stream = @stream',
  number: 'number = @number',
  search: `(instr(transaction_id, @search) or instr(error, @search)
    or exists (select 1 from json_each(keys) where instr(value, @search)))`,
};

function select(sql: Sql, clauses: string, ...values: unknown[]): HeldRow[] {
  return sql
    .all<Omit<HeldRow, 'leased' | 'keys'> & { leased: number; keys: string }>(`${SELECT} ${clauses}`, ...values)
    .map((row) => ({ ...row, leased: row.leased === 1, keys: JSON.parse(row.keys) }));
}

export function held(sql: Sql, scope: string, transactions: readonly string[]): HeldRow[] {
  if (transactions.length === 0) return [];
  return select(sql, `where scope = ? and transaction_id ${IN_LIST}`, scope, JSON.stringify(transactions));
}

export function heldList(
  sql: Sql,
  filter: HeldFilter,
  { after, limit, newestFirst }: { after?: string; limit: number; newestFirst?: boolean },
): HeldRow[] {
  const conditions = Object.entries(CONDITIONS)
    .filter(([field]) => filter[field as keyof HeldFilter] !== undefined)
    .map(([, condition]) => condition);
  if (after !== undefined) conditions.push(newestFirst ? 'id < @after' : 'id > @after');
  // Left to itself, the planner prefers the index that saves it the sort, and walks the whole scope.
  const index = filter.scope !== undefined && filter.stream !== undefined ? 'indexed by txwire_held_number' : '';
  const where = conditions.join(' and ') || 'true';
  return select(sql, `${index} where ${where} order by id ${newestFirst ? 'desc' : ''} limit @limit`, {
    ...filter,
    reasons: JSON.stringify(filter.reasons),
    after,
    limit,
  });
}

export function heldTally(sql: Sql): HeldTally[] {
  return sql.all(
    `select scope, destination, reason, count(*) as rows, sum(parts) as parts, sum(bytes) as bytes,
       min(created_at) as oldestAt
     from txwire_held group by reason, scope, destination`,
  );
}

export function parts(sql: Sql, heldIds: readonly string[]): Part[] {
  return sql.all(`${SELECT_PARTS} where held_id ${IN_LIST}`, JSON.stringify(heldIds));
}

export function partsPage(sql: Sql, heldId: string, after: number, limit: number, maxBytes: number): Part[] {
  return sql.page(
    limit,
    maxBytes,
    `${SELECT_PARTS} where held_id = ? and position > ? order by position`,
    heldId,
    after,
  );
}

export function lease(sql: Sql, { scope, now, until, version, limit, depth }: HeldLease): HeldRow[] {
  const taken: HeldRow[] = [];
  const take = (clauses: string, value: unknown): HeldRow[] => {
    const rows = select(sql, `where scope = ? and ${clauses} limit ? + 0`, scope, value, limit - taken.length);
    for (const row of rows) {
      sql.run('update txwire_held set leased = 1, due_at = ?, version = ? where id = ?', until, version, row.id);
      taken.push(row);
    }
    return rows;
  };
  let level = take('due_at <= ? order by due_at, id', now);
  for (let step = 0; step < depth && level.length > 0; step++) {
    level = level.flatMap((row) => take('blocked_by = ? and leased = 0 order by id', row.transaction));
  }
  return taken;
}
