import { causeOf, type HeldKey, type HeldPut, type HeldWrite } from '@txwire/core/adapter';
import { byNamespace, columns } from '@txwire/sql';
import { raiseConflict } from '../errors.ts';
import type { Call } from '../sql/call.ts';
import { lookUp, routine } from '../sql/routine.ts';
import { returnUnlessAny } from './held-reads.ts';

// Each of these runs under its namespace's lock, so a version that `expect_held` has checked cannot change afterwards.

const KEYS = { scope: 'text', transaction: 'text[]' } as const;
const GIVEN_ROW = '@.held where scope = _scope and transaction = given';
const CHANGING =
  'version, reason, error, due_at, leased, blocked_by, keys, stream, number, seal, parts, bytes, detail, cause'.split(
    ', ',
  );

/** Deletes the parts of the held rows whose ids `source` gives as `id`. */
function deleteParts(source: string): string {
  return `delete from @.parts where ctid = any (array(
      select p.ctid from ${source}, ${lookUp('ctid', '@.parts where held_id = id')} p
    ));`;
}

/** A null version expects that there is no row. */
const expectRows = routine({
  name: 'expect_held',
  takes: { ...KEYS, expect: 'text[]' },
  body: `
    if exists (
      select from unnest(_transaction, _expect) given (transaction, version) where given.version is distinct from
        (select version from @.held where scope = _scope and transaction = given.transaction)
    ) then ${raiseConflict('a held row is not as expected')} end if;`,
});

const putRows = routine({
  name: 'put_held',
  takes: {
    ...KEYS,
    id: 'text[]',
    destination: 'text[]',
    sender: 'text[]',
    createdAt: 'bigint[]',
    version: 'text[]',
    reason: 'text[]',
    error: 'text[]',
    dueAt: 'bigint[]',
    leased: 'boolean[]',
    blockedBy: 'text[]',
    keys: 'text[]',
    stream: 'text[]',
    number: 'bigint[]',
    commitRecord: 'text[]',
    parts: 'bigint[]',
    bytes: 'bigint[]',
    detail: 'text[]',
    cause: 'text[]',
    dropPartsOf: 'text[]',
  },
  body: `
    insert into @.held (scope, transaction, id, destination, sender, created_at, ${CHANGING})
    select _scope, * from unnest(_transaction, _id, _destination, _sender, _createdAt, _version, _reason, _error, _dueAt,
      _leased, _blockedBy, _keys, _stream, _number, _commitRecord, _parts, _bytes, _detail, _cause)
    on conflict (scope, transaction) where transaction is not null
    do update set ${CHANGING.map((column) => `${column} = excluded.${column}`)};
    if cardinality(_dropPartsOf) > 0 then ${deleteParts('unnest(_dropPartsOf) id')} end if;`,
});

/** Rows that fall due together share a statement, since a join in an UPDATE cannot be tied to an index. */
const touchRows = routine({
  name: 'touch_held',
  takes: { ...KEYS, version: 'text[]', dueAt: 'bigint[]' },
  declare: '_at bigint; _rows tid[];',
  body: `
    for _at, _rows in
      select at, array_agg(h.ctid) from unnest(_transaction, _version, _dueAt) touch (given, expected, at),
      ${lookUp('ctid', `${GIVEN_ROW} and version = expected`)} h group by at
    loop
      update @.held set due_at = _at where ctid = any (_rows);
    end loop;`,
});

const deleteRows = routine({
  name: 'remove_held',
  takes: KEYS,
  body: `${returnUnlessAny('transaction', '_transaction')}
    with removed as (
      delete from @.held where ctid = any (array(
        select h.ctid from unnest(_transaction) given, ${lookUp('ctid', GIVEN_ROW)} h
      )) returning id
    )
    ${deleteParts('removed')}`,
});

const dropSomeParts = routine({
  name: 'remove_parts',
  takes: { heldId: 'text', positions: 'bigint[]' },
  body: 'delete from @.parts where held_id = _heldId and position = any (_positions);',
});

export const heldWriteRoutines = [expectRows, putRows, touchRows, deleteRows, dropSomeParts];

export const keyOf = (write: HeldWrite): HeldKey => (write.op === 'put' ? write.row : write);

export function expectHeld(writes: readonly HeldWrite[] = []): Call[] {
  const expected = writes.flatMap((write) => {
    if (write.op === 'touch' || write.expect === undefined) return [];
    const { namespace, transaction } = keyOf(write);
    return { namespace, transaction, expect: write.expect };
  });
  return byNamespace(expected).map(([scope, chunk]) =>
    expectRows({ scope, ...columns(chunk, 'transaction', 'expect') }),
  );
}

/** To follow `expectHeld` in its transaction. */
export function writeHeld(writes: readonly HeldWrite[] = []): Call[] {
  const touches = byNamespace(writes.filter((write) => write.op === 'touch'));
  const deletes = byNamespace(writes.filter((write) => write.op === 'delete'));
  const puts = writes.filter((write) => write.op === 'put');
  return [
    ...put(puts),
    ...puts.flatMap(({ row, dropParts }) =>
      typeof dropParts === 'object' ? dropSomeParts({ heldId: row.id, positions: dropParts }) : [],
    ),
    ...touches.map(([scope, chunk]) => touchRows({ scope, ...columns(chunk, 'transaction', 'version', 'dueAt') })),
    ...deletes.map(([scope, chunk]) => deleteRows({ scope, ...columns(chunk, 'transaction') })),
  ];
}

function put(puts: readonly HeldPut[]): Call[] {
  const dropping = new Set(puts.filter(({ dropParts }) => dropParts === true).map(({ row }) => row));
  const rows = puts.map(({ row }) => row);
  return byNamespace(rows, ({ detail }) => detail.length).map(([scope, chunk]) =>
    putRows({
      scope,
      ...columns(chunk, 'transaction', 'id', 'destination', 'sender', 'createdAt', 'version', 'reason', 'error'),
      ...columns(chunk, 'dueAt', 'leased', 'blockedBy', 'stream', 'number', 'commitRecord', 'parts', 'bytes', 'detail'),
      keys: chunk.map(({ keys }) => JSON.stringify(keys)),
      cause: chunk.map(causeOf),
      dropPartsOf: chunk.filter((row) => dropping.has(row)).map(({ id }) => id),
    }),
  );
}
