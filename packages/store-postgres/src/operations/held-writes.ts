import type { HeldState, Writes } from '@txwire/core/adapter';
import { raiseConflict } from '../errors.ts';
import type { Call } from '../sql/call.ts';
import { byScope, chunks, columns } from '../sql/lists.ts';
import { lookUp, routine } from '../sql/routine.ts';

// Each of these runs under its scope's lock.

const KEYS = { scope: 'text', transaction: 'text[]' } as const;
const STATE = {
  reason: 'text[]',
  error: 'text[]',
  dueAt: 'bigint[]',
  leased: 'boolean[]',
  blockedBy: 'text[]',
  keys: 'text[]',
  stream: 'text[]',
  number: 'bigint[]',
  detail: 'text[]',
  version: 'text[]',
} as const;
const STATE_COLUMNS = 'reason, error, due_at, leased, blocked_by, keys, stream, number, detail, version';
const STATE_ARRAYS = Object.keys(STATE).map((name) => `_${name}`);
const ROW = 'scope = _scope and transaction = _transaction[i]';
const CONFLICT = raiseConflict('a held row is not as expected');

/** Core names every transaction that it finishes, and nearly always none is held. One probe then covers them all. */
function returnUnlessAny(column: string, list: string, condition = 'true'): string {
  return `
    if not exists (
      select from (select min(given collate "C") low, max(given collate "C") high from unnest(${list}) given) bounds,
      ${lookUp('', `@.held where scope = _scope and ${column} between low and high and ${condition}`)} candidate
    ) then return; end if;`;
}

const stageRows = routine({
  name: 'stage_rows',
  takes: {
    ...KEYS,
    id: 'text[]',
    destination: 'text[]',
    sender: 'text[]',
    createdAt: 'bigint[]',
    seal: 'text[]',
    ...STATE,
  },
  body: `
    insert into @.held as h (scope, transaction, id, destination, sender, created_at, seal, ${STATE_COLUMNS})
    select _scope, * from unnest(_transaction, _id, _destination, _sender, _createdAt, _seal, ${STATE_ARRAYS.join(', ')})
    on conflict (scope, transaction) where transaction is not null
    do update set seal = excluded.seal, version = excluded.version where h.seal is null and excluded.seal is not null;`,
});

/** `_owner` gives each part's place in `_transaction`. */
const stageParts = routine({
  name: 'add_parts',
  takes: { ...KEYS, version: 'text[]', owner: 'bigint[]', position: 'bigint[]', payload: 'text[]' },
  declare: '_ids text[]; _grown record;',
  body: `
    _ids := array(select (select id from @.held where scope = _scope and transaction = given) from unnest(_transaction) given);
    for _grown in
      with added as (
        insert into @.parts (held_id, position, payload)
        select _ids[owner], position, payload from unnest(_owner, _position, _payload) given (owner, position, payload)
        on conflict do nothing returning held_id as id, octet_length(payload) as bytes, null::text as version
      )
      select id, count(bytes) as parts, sum(bytes) as bytes, max(version) as version
      from (table added union all select unnest(_ids), null, unnest(_version)) merged
      group by id having count(bytes) > 0
    loop
      update @.held set parts = parts + _grown.parts, bytes = bytes + _grown.bytes, version = _grown.version
      where id = _grown.id;
    end loop;`,
});

const amendRows = routine({
  name: 'amend_held',
  takes: { ...KEYS, expect: 'text[]', dropParts: 'boolean[]', ...STATE },
  declare: '_id text;',
  body: `
    for i in 1 .. cardinality(_transaction) loop
      update @.held set (${STATE_COLUMNS}) = (${STATE_ARRAYS.map((array) => `${array}[i]`).join(', ')}),
        parts = case when _dropParts[i] then 0 else parts end, bytes = case when _dropParts[i] then 0 else bytes end
      where ${ROW} and version = _expect[i] returning id into _id;
      if not found then ${CONFLICT} end if;
      if _dropParts[i] then delete from @.parts where held_id = _id; end if;
    end loop;`,
});

const renewRows = routine({
  name: 'renew_held',
  takes: { ...KEYS, version: 'text[]', dueAt: 'bigint[]' },
  body: `
    for i in 1 .. cardinality(_transaction) loop
      update @.held set due_at = _dueAt[i] where ${ROW} and leased and version = _version[i];
    end loop;`,
});

const expectRows = routine({
  name: 'expect_held',
  takes: { ...KEYS, expect: 'text[]' },
  body: `
    if exists (
      select from unnest(_transaction, _expect) given (transaction, version) where given.version is distinct from
        (select version from @.held where scope = _scope and transaction = given.transaction)
    ) then ${CONFLICT} end if;`,
});

const removeRows = routine({
  name: 'remove_held',
  takes: KEYS,
  body: `${returnUnlessAny('transaction', '_transaction')}
    with removed as (
      delete from @.held where ctid = any (array(
        select h.ctid from unnest(_transaction) given,
        ${lookUp('ctid', '@.held where scope = _scope and transaction = given')} h
      )) returning id
    )
    delete from @.parts where ctid = any (array(
      select p.ctid from removed, ${lookUp('ctid', '@.parts where held_id = removed.id')} p
    ));`,
});

const wakeRows = routine({
  name: 'wake_held',
  takes: { scope: 'text', blockedBy: 'text[]', dueAt: 'bigint' },
  body: `${returnUnlessAny('blocked_by', '_blockedBy', 'not leased')}
    update @.held set due_at = _dueAt where ctid = any (array(
      select h.ctid from unnest(_blockedBy) given,
      ${lookUp('ctid', '@.held where scope = _scope and blocked_by = given and not leased')} h
    ));`,
});

export const heldWriteRoutines = [stageRows, stageParts, amendRows, renewRows, expectRows, removeRows, wakeRows];

function stateColumns(states: readonly HeldState[]) {
  return {
    ...columns(states, 'reason', 'error', 'dueAt', 'leased', 'blockedBy', 'stream', 'number', 'detail', 'version'),
    keys: states.map((state) => JSON.stringify(state.keys)),
  };
}

export function stage(stagings: Writes['stage'] = []): Call[] {
  const rowCalls = byScope(
    stagings.map(({ row }) => row),
    (row) => row.detail.length,
  ).map(([scope, rows]) =>
    stageRows({
      scope,
      ...columns(rows, 'transaction', 'id', 'destination', 'sender', 'createdAt', 'seal'),
      ...stateColumns(rows),
    }),
  );
  const runs = stagings.flatMap(({ row: { scope, transaction, version }, parts }) =>
    chunks(parts, (part) => part.payload.length).map((run) => ({
      scope,
      transaction,
      version,
      run,
    })),
  );
  // A part counts for a few hundred characters besides its own, so that a chunk of tiny parts is still quick.
  const partCalls = byScope(runs, ({ run }) => run.reduce((sum, part) => sum + part.payload.length + 400, 0)).map(
    ([scope, chunk]) => {
      const parts = chunk.flatMap(({ run }) => run);
      return stageParts({
        scope,
        ...columns(chunk, 'transaction', 'version'),
        owner: chunk.flatMap(({ run }, index) => run.map(() => index + 1)),
        ...columns(parts, 'position', 'payload'),
      });
    },
  );
  return rowCalls.concat(partCalls);
}

export function amend(amendments: Writes['amend']): Call[] {
  return byScope(amendments, ({ state }) => state.detail.length).map(([scope, chunk]) =>
    amendRows({
      scope,
      ...columns(chunk, 'transaction', 'expect', 'dropParts'),
      ...stateColumns(chunk.map(({ state }) => state)),
    }),
  );
}

export function renew(renewals: Writes['renew']): Call[] {
  return byScope(renewals).map(([scope, chunk]) =>
    renewRows({ scope, ...columns(chunk, 'transaction', 'version', 'dueAt') }),
  );
}

export function remove(removals: Writes['remove']): Call[] {
  const expected = removals?.filter(({ expect }) => expect !== undefined);
  return [
    ...byScope(expected).map(([scope, chunk]) => expectRows({ scope, ...columns(chunk, 'transaction', 'expect') })),
    ...byScope(removals).map(([scope, chunk]) => removeRows({ scope, ...columns(chunk, 'transaction') })),
  ];
}

export function wake(wakings: Writes['wake'] = []): Call[] {
  return wakings.flatMap(({ scope, blockedBy, dueAt }) =>
    chunks(blockedBy).map((chunk) => wakeRows({ scope, blockedBy: chunk, dueAt })),
  );
}
