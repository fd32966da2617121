import type { Part, Scans, Writes } from '@txwire/core/adapter';
import { chunks, columns } from '@txwire/sql';
import type { Call } from '../sql/call.ts';
import { eachRow, type Query } from '../sql/query.ts';
import { routine } from '../sql/routine.ts';

/** What a part counts for besides its payload, in characters, so that a chunk of tiny parts is still quick. */
const PART_OVERHEAD = 400;

const insert = routine({
  name: 'insert_parts',
  takes: { heldId: 'text[]', position: 'bigint[]', payload: 'text[]' },
  body: 'insert into @.parts (held_id, position, payload) select unnest(_heldId), unnest(_position), unnest(_payload);',
});

function pageOf(heldId: string): string {
  return `
    select held_id, position, case when _values then payload else '' end as payload, octet_length(payload) as bytes
    from @.parts where held_id = ${heldId} and position > coalesce(_after, -1) order by position limit _limit`;
}

/** One query is quicker, but only a loop can stop reading at a number of bytes. */
const read = routine({
  name: 'scan_parts',
  takes: { heldIds: 'text[]', after: 'bigint', limit: 'bigint', maxBytes: 'bigint', values: 'boolean' },
  returns: 'setof @.parts',
  declare: '_part @.parts; _id text; _bytes bigint; _left bigint;',
  body: `
    if _maxBytes is null then
      return query select held_id, position, payload from unnest(_heldIds) given, lateral (${pageOf('given')}) page;
      return;
    end if;
    foreach _id in array _heldIds loop
      _left := _maxBytes;
      for _part.held_id, _part.position, _part.payload, _bytes in ${pageOf('_id')} loop
        return next _part;
        _left := _left - _bytes;
        exit when _left < 0;
      end loop;
    end loop;`,
});

export const partRoutines = [insert, read];

export function insertParts(parts: Writes['parts']): Call[] {
  return chunks(parts, ({ payload }) => payload.length + PART_OVERHEAD).map((chunk) =>
    insert(columns(chunk, 'heldId', 'position', 'payload')),
  );
}

export function scanParts({ heldIds, after, limit, maxBytes, values = true }: Scans['parts']): Query<Part[]> {
  const call = read({ heldIds: [...new Set(heldIds)], after, limit, maxBytes, values });
  return eachRow(call, ([heldId, position, payload]) => ({ heldId, position: Number(position), payload }));
}
