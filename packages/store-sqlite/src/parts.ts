import type { Part, Scans } from '@txwire/core/adapter';
import { IN_LIST, type Sql } from './sql.ts';

export const parts = {
  scan(sql: Sql, scan: Scans['parts']): Part[] {
    const query = `select held_id as heldId, position, ${scan.values === false ? `''` : 'payload'} as payload
      from txwire_parts where held_id = ? and position > ? order by position`;
    return [...new Set(scan.heldIds)].flatMap((heldId) => sql.page<Part>(scan, query, heldId, scan.after ?? -1));
  },
};

export function insertPart(sql: Sql, { heldId, position, payload }: Part): void {
  sql.run('insert into txwire_parts values (?, ?, ?)', heldId, position, payload);
}

export function dropParts(sql: Sql, heldId: string, which: true | readonly number[] = true): void {
  if (which === true) sql.run('delete from txwire_parts where held_id = ?', heldId);
  else sql.run(`delete from txwire_parts where held_id = ? and position ${IN_LIST}`, heldId, JSON.stringify(which));
}
