import type { NewOutboxRow, OutboxRewrite, OutboxRow, Scans, Tallies, Writes } from '@txwire/core/adapter';
import { conflict } from '../errors.ts';
import { encode, PLACE } from '../parameters.ts';
import { literal, number, type Sql, text } from '../sql.ts';
import { contains, type Pieces, whole } from './pieces.ts';

/**
 * Differs after each start of the server. InnoDB can show a commit just before it is on disk, so a crash may lose a row
 * that has been read, and give its position to another.
 */
const SERVER_RUN = 'uuid_short() >> 24';

export const outbox = {
  async scan(sql: Sql, { sender, dueBy, limit, maxBytes, search }: Scans['outbox']): Promise<OutboxRow[]> {
    const due = `select position, due_at, bytes from @_outbox force index (due)
      where sender = ${literal(sender)} and due_at <= ${dueBy} ${search ? `and ${contains('payload', search)}` : ''}
      order by due_at, position limit ${limit}`;
    // The rows are put in order here, since the server would copy every payload to sort them.
    const query = `select position, destination, payload, place, ${SERVER_RUN} from (
        select position as wanted, row_number() over run as place, sum(bytes) over run - bytes as earlier
        from (${due}) due window run as (order by due_at, position)
      ) page straight_join @_outbox force index (primary) on position = wanted
      ${maxBytes === undefined ? '' : `where earlier <= ${maxBytes}`}`;
    const rows: OutboxRow[] = [];
    for (const [position, destination, payload, place, run] of await whole(sql, () => sql.rows(query), 2))
      rows[number(place) - 1] = {
        position: `${position} ${run}`,
        destination: text(destination),
        payload: text(payload),
      };
    return rows;
  },

  async count(sql: Sql, { sender, now }: Tallies['outbox']['where']): Promise<Tallies['outbox']['tally'][]> {
    const rows = await sql.rows(`select destination, due_at > ${now}, count(*), sum(messages), min(created_at)
      from @_outbox where sender = ${literal(sender)} group by 1, 2`);
    return rows.map(([destination, delayed, count, size, oldestAt]) => ({
      destination: text(destination),
      delayed: number(delayed) === 1,
      rows: number(count),
      size: number(size),
      oldestAt: number(oldestAt),
    }));
  },
};

export function enqueue(sql: Sql, rows: readonly NewOutboxRow[], pieces: Pieces): Promise<void> {
  const values = rows.map(({ sender, destination, payload, dueAt, createdAt, messages }) => {
    const kept = pieces.keep(payload, 'outbox', sender, '', dueAt);
    return [null, sender, destination, kept, dueAt, createdAt, messages, Buffer.byteLength(payload)];
  });
  return sql.insert('outbox', values);
}

export async function dequeue(sql: Sql, { sender, positions }: NonNullable<Writes['dequeue']>): Promise<void> {
  if (positions.length === 0) return;
  const [[run] = []] = await sql.rows(`select ${SERVER_RUN}`);
  const suffix = ` ${run}`;
  if (!positions.every((position) => position.endsWith(suffix)))
    throw conflict('the server has restarted since the outbox was read');
  await sql.delete(
    'outbox',
    `sender = ${literal(sender)} and position`,
    positions.map((position) => Number.parseInt(position, 10)),
  );
}

export async function rewrite(sql: Sql, row: OutboxRewrite, pieces: Pieces): Promise<void> {
  const { sender, messages, payload } = row;
  const position = Number.parseInt(row.position, 10);
  const [found] = await sql.lock('outbox', `due_at, ${SERVER_RUN}`, `sender = ${literal(sender)} and position`, [
    position,
  ]);
  if (!found || row.position !== `${position} ${found[1]}`) return;
  const kept = pieces.keep(payload, 'outbox', sender, '', number(found[0]));
  await sql.rows(
    `update @_outbox force index (primary) set payload = ${PLACE}, messages = ${PLACE}, bytes = ${PLACE} where position = cast(? as signed)`,
    [...[kept, messages, Buffer.byteLength(payload)].map(encode), `${position}`],
  );
}
