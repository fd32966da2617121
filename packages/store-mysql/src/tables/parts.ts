import type { Part, Scans } from '@txwire/core/adapter';
import { compare } from '@txwire/sql';
import { literal, number, type Row, type Sql, text } from '../sql.ts';
import { type Pieces, whole } from './pieces.ts';

export const parts = {
  async scan(sql: Sql, { heldIds, after = -1, limit, maxBytes, values = true }: Scans['parts']): Promise<Part[]> {
    const ids = [...new Set(heldIds)].map(literal);
    // For a single row the limit can stop the search, so that paging through a million parts stays quick.
    const page = (list: string): string => `select held_id, position, ${values ? 'payload' : `x''`} from (
        select held_id as id, position as wanted, row_number() over run as place, sum(bytes) over run - bytes as earlier
        from (select held_id, position, bytes from @_parts where held_id in (${list}) and position > ${after}
          ${ids.length === 1 ? `order by position limit ${limit}` : ''}) later
        window run as (partition by held_id order by position)
      ) page straight_join @_parts on held_id = id and position = wanted
      where place <= ${limit} ${maxBytes === undefined || !values ? '' : `and earlier <= ${maxBytes}`}`;
    const pages: (readonly Row[])[] = [];
    for (const list of sql.lists(ids)) pages.push(await whole(sql, () => sql.rows(page(list)), 2));
    return pages
      .flat()
      .map(([heldId, position, payload]) => ({
        heldId: text(heldId),
        position: number(position),
        payload: text(payload),
      }))
      .sort((a, b) => compare(a.heldId, b.heldId) || a.position - b.position);
  },
};

export function insertParts(sql: Sql, rows: readonly Part[], pieces: Pieces): Promise<void> {
  const values = rows.map(({ heldId, position, payload }) => {
    return [heldId, position, pieces.keep(payload, 'parts', '', heldId, position), Buffer.byteLength(payload)];
  });
  return sql.insert('parts', values);
}
