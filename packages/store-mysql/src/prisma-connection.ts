import mysql2, { type FieldPacket, type TypeCast } from 'mysql2';
import type { PoolConnection } from 'mysql2/promise';

/** Where the two drivers name a type differently. */
const TYPE_NAMES: Record<string, string> = { LONG: 'INT', LONGLONG: 'BIGINT' };
const AS_TEXT = /^(JSON|LONGLONG|(NEW)?DECIMAL|(NEW)?DATE|DATETIME|TIMESTAMP|TIME)$/;

const typeCast: TypeCast = (field, next) => {
  if (field.type === 'GEOMETRY') return field.buffer();
  return AS_TEXT.test(field.type) || Object(field).extendedFormat === 'json' ? field.string('utf8') : next();
};

/** Prisma's adapter is written for the `mariadb` driver. This gives a mysql2 connection the parts of it that it uses. */
export function lendToPrisma(client: PoolConnection, skips: (sql: string) => boolean): object {
  async function query({ sql }: { sql: string }, values: unknown[] = []): Promise<unknown> {
    if (skips(sql)) return {};
    const [result, fields] = await client.query(
      { sql, rowsAsArray: true, nestTables: false, typeCast },
      values.map(bind),
    );
    // A CALL gives several results, of which Prisma can take one.
    const [rows, columns] = Array.isArray(fields?.[0]) ? [Object(result)[0], fields[0]] : [result, fields];
    return columns ? Object.assign(rows, { meta: columns.map(describe) }) : rows;
  }
  return { query, execute: query };
}

/** Prisma's values must stay values, even in the SQL mode NO_BACKSLASH_ESCAPES, which mysql2's escaping ignores. */
function bind(value: unknown): unknown {
  const text = value instanceof Object && !Buffer.isBuffer(value) ? JSON.stringify(value) : value;
  if (typeof text !== 'string' || !/['"\\\p{Cc}]/u.test(text)) return text;
  return mysql2.raw(`_utf8mb4 x'${Buffer.from(text).toString('hex')}'`);
}

function describe(field: FieldPacket): object {
  const type: string = Object(mysql2.Types)[field.columnType as number];
  return {
    name: () => field.name,
    type: TYPE_NAMES[type] ?? type,
    flags: field.flags,
    collation: { index: field.characterSet },
  };
}
