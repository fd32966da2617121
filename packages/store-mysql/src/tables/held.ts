import { causeOf, type HeldRow, type HeldWhere, type HeldWrite, type Scans, type Tallies } from '@txwire/core/adapter';
import { chunks, compare, groups } from '@txwire/sql';
import { literal, literals, number, numberOrNull, type Row, type Sql, text, textOrNull, type Value } from '../sql.ts';
import { insertNew, lockExpected, replacing } from './expectations.ts';
import { contains, type Pieces, whole } from './pieces.ts';

/** The columns that can change. */
const STATE =
  'version, reason, error, due_at, leased, blocked_by, key_list, stream, number, commit_record, detail, parts, cause, bytes';
const SELECT = `select namespace, transaction_id, id, destination, sender, created_at, ${STATE} from @_held`;
const [KEY_LIST, COMMIT_RECORD, DETAIL] = [12, 15, 16];

/** A key has no NUL, so one on each side lets a scan find whole keys. */
const listed = (key: string): string => `\0${key}\0`;

function valuesOf(row: HeldRow, pieces: Pieces): Value[] {
  const keep = (value: string): Value => pieces.keep(value, 'held', row.namespace, row.transaction, 0);
  return [
    ...[row.namespace, row.transaction, row.id, row.destination, row.sender, row.createdAt, row.version, row.reason],
    ...[row.error, row.dueAt, row.leased, row.blockedBy, keep(row.keys.map(listed).join('')), row.stream, row.number],
    ...[row.commitRecord && keep(row.commitRecord), keep(row.detail), row.parts, causeOf(row), row.bytes],
  ];
}

function rowOf(row: Row): HeldRow {
  const keys = text(row[KEY_LIST]);
  return {
    namespace: text(row[0]),
    transaction: text(row[1]),
    id: text(row[2]),
    destination: text(row[3]),
    sender: text(row[4]),
    createdAt: number(row[5]),
    version: text(row[6]),
    reason: text(row[7]),
    error: textOrNull(row[8]),
    dueAt: numberOrNull(row[9]),
    leased: number(row[10]) === 1,
    blockedBy: textOrNull(row[11]),
    keys: keys ? keys.slice(1, -1).split('\0\0') : [],
    stream: textOrNull(row[13]),
    number: numberOrNull(row[14]),
    commitRecord: textOrNull(row[COMMIT_RECORD]),
    detail: text(row[DETAIL]),
    parts: number(row[17]),
    bytes: number(row[19]),
  };
}

async function read(sql: Sql, query: () => Promise<readonly Row[]>): Promise<HeldRow[]> {
  return (await whole(sql, query, KEY_LIST, COMMIT_RECORD, DETAIL)).map(rowOf);
}

function conditionsOf(where: HeldWhere): string[] {
  const { id, namespace, transaction, destination, sender, stream, number, key, reasons, cause } = where;
  const exact = Object.entries({
    id,
    namespace,
    transaction_id: transaction,
    destination,
    sender,
    stream,
    number,
    cause,
  });
  const conditions = exact.flatMap(([column, value]) => (value === undefined ? [] : `${column} = ${literal(value)}`));
  if (key !== undefined) conditions.push(contains('key_list', listed(key)));
  if (reasons) conditions.push(`reason in (${literals([null, ...reasons])})`);
  return conditions;
}

function indexFor({ id, namespace, transaction, stream, reasons, cause }: HeldWhere): string {
  if (namespace !== undefined && stream !== undefined) return 'force index (numbered)';
  if (reasons?.length !== 1 || id !== undefined || (namespace !== undefined && transaction !== undefined)) return '';
  return `force index (${cause === undefined ? 'reason' : 'cause'})`;
}

export const held = {
  get: (sql: Sql, namespace: string, transactions: readonly string[]): Promise<HeldRow[]> =>
    read(sql, () =>
      sql.forKeys(
        `${SELECT} force index (primary) where namespace = ${literal(namespace)} and transaction_id`,
        transactions,
      ),
    ),

  async scan(sql: Sql, scan: Scans['held']): Promise<HeldRow[]> {
    const limit = `limit ${scan.limit}`;
    const by = (index: string): string =>
      `${SELECT} force index (${index}) where namespace = ${literal(scan.namespace)}`;
    if ('dueBy' in scan)
      return read(sql, () => sql.rows(`${by('due')} and due_at <= ${scan.dueBy} order by due_at, id ${limit}`));
    if ('blockedBy' in scan) {
      const waiters = () => sql.forKeys(`${by('blocked')} and not leased and blocked_by`, scan.blockedBy, limit);
      return (await read(sql, waiters)).slice(0, scan.limit);
    }
    const conditions = ['true', ...conditionsOf(scan)];
    if (scan.after !== undefined) conditions.push(`id ${scan.reverse ? '<' : '>'} ${literal(scan.after)}`);
    const query = `${SELECT} ${indexFor(scan)} where ${conditions.join(' and ')} order by id ${scan.reverse ? 'desc' : ''} ${limit}`;
    return read(sql, () => sql.rows(query));
  },

  async count(sql: Sql): Promise<Tallies['held']['tally'][]> {
    const tallies = await sql.rows(
      `select namespace, destination, reason, count(*), sum(parts), sum(bytes), min(created_at)
      from @_held force index (tally) group by reason, namespace, destination`,
    );
    return tallies.map(([namespace, destination, reason, rows, size, bytes, oldestAt]) => ({
      namespace: text(namespace),
      destination: text(destination),
      reason: text(reason),
      rows: number(rows),
      size: number(size),
      bytes: number(bytes),
      oldestAt: number(oldestAt),
    }));
  },
};

export const causes = {
  async count(sql: Sql, { reasons, offset, limit }: Tallies['causes']['where']): Promise<Tallies['causes']['tally'][]> {
    const tallies = await sql.rows(`select reason, cause, count(*) from @_held force index (cause)
      where reason in (${literals([null, ...reasons])}) group by reason, cause order by 3 desc, cause limit ${offset}, ${limit}`);
    return tallies.map(([reason, cause, rows]) => ({ reason: text(reason), cause: text(cause), rows: number(rows) }));
  },
};

const keyOf = (write: HeldWrite) => (write.op === 'put' ? write.row : write);

export async function writeHeld(sql: Sql, writes: readonly HeldWrite[], pieces: Pieces): Promise<void> {
  const added: Value[][] = [];
  const replaced: Value[][] = [];
  const emptied: string[] = [];
  for (const [namespace, group] of groups(writes, (write) => keyOf(write).namespace)) {
    const where = `namespace = ${literal(namespace)} and transaction_id`;
    const expected = new Map<string, string | undefined>();
    for (const write of group.sort((a, b) => compare(keyOf(a).transaction, keyOf(b).transaction))) {
      if (write.op === 'touch') continue;
      if (write.expect !== null) expected.set(keyOf(write).transaction, write.expect);
      if (write.op === 'delete') continue;
      (write.expect === null ? added : replaced).push(valuesOf(write.row, pieces));
      if (write.dropParts === true) emptied.push(write.row.id);
    }
    const found = await lockExpected(sql, 'held', 'transaction_id, version, id', where, expected);
    const deleted = group.flatMap((write) =>
      write.op === 'delete' && found.has(write.transaction) ? write.transaction : [],
    );
    await sql.delete('held', where, deleted);
    for (const transaction of deleted) emptied.push(found.get(transaction)?.[1] as string);
    for (const [dueAt, same] of groups(
      group.filter((write) => write.op === 'touch'),
      (write) => `${write.dueAt}`,
    )) {
      for (const batch of chunks(same, undefined, { items: 200, characters: 1 })) {
        const versions = batch.map(
          ({ transaction, version }) => `when ${literal(transaction)} then ${literal(version)}`,
        );
        const unchanged = `version = case transaction_id ${versions.join(' ')} end`;
        await sql.update(
          'held',
          `due_at = ${dueAt}`,
          `${unchanged} and ${where}`,
          batch.map(({ transaction }) => transaction),
        );
      }
    }
  }
  await insertNew(sql, 'held', added);
  await sql.insert('held', replaced, replacing(STATE));
  await sql.delete('parts', 'held_id', emptied);
  for (const write of writes) {
    if (write.op === 'put' && typeof write.dropParts === 'object')
      await sql.delete('parts', `held_id = ${literal(write.row.id)} and position`, write.dropParts);
  }
}
