import assert from 'node:assert/strict';
import {
  type BeginOptions,
  type Begun,
  type Claim,
  type ErrorCode,
  type HeldRow,
  type HeldWrite,
  hasCode,
  type NewOutboxRow,
  type OpenStore,
  type Part,
  type Reads,
  type RecordWrite,
  type Session,
  type Store,
} from '@txwire/core/adapter';

/**
 * - `concurrency`: several open transactions at once, so that a claim can be `busy`.
 * - `takeover`: ending a transaction that has been idle for `idleMs`.
 * - `spoil`, `join`: the fixture's hooks of those names.
 */
export type StoreFeature = 'concurrency' | 'takeover' | 'spoil' | 'join';

export interface StoreFixture<Db> {
  /** An empty store, which the suite may open several times. */
  readonly store: Store<Db>;
  /** The user's write: adds a value to a list, through a transaction's handle. May throw or reject. */
  append(db: Db, value: string): unknown;
  /** The values that have committed, in order, read from outside any transaction. */
  committed(): readonly string[] | Promise<readonly string[]>;
  /** Does something that makes the commit fail with `COMMIT_REJECTED`, without throwing now. */
  spoil?(db: Db): unknown;
  /** Opens a transaction as the app would. `handle` is for `join`. */
  appTransaction?(): Promise<{ handle: unknown; commit(): unknown; rollback(): unknown }>;
  /** A handle of the right type that is not in a transaction. */
  idleHandle?(): unknown;
  /** Runs after the test, once the suite has closed what it opened. */
  dispose?(): unknown;
}

type Declare = (title: string, test: () => Promise<void>) => unknown;

export interface StoreSuite<Db> {
  readonly describe: (title: string, body: () => void) => unknown;
  readonly it: Declare & { skip: Declare };
  readonly name: string;
  create(): StoreFixture<Db> | Promise<StoreFixture<Db>>;
  /** What the store cannot do, and why. Those tests show as skipped, with the reason. */
  readonly cannot?: Partial<Record<StoreFeature, string>>;
  /** How many items the test of large lists uses. Default 40,000, which is past SQL's usual limits on parameters. */
  readonly largeList?: number;
}

export interface Bench {
  readonly store: OpenStore;
  readonly fixture: StoreFixture<unknown>;
  readonly largeList: number;
  /** Opens the store again, as another replica would. */
  replica(): Promise<OpenStore>;
}

export interface Case {
  readonly title: string;
  readonly needs?: StoreFeature;
  run(bench: Bench): Promise<void>;
}

export async function openBench(suite: StoreSuite<unknown>, run: Case['run']): Promise<void> {
  const fixture = await suite.create();
  const opened: OpenStore[] = [];
  const replica = async (): Promise<OpenStore> => {
    const store = await fixture.store.open({ onError() {} });
    opened.push(store);
    return store;
  };
  try {
    // Every test begins with two replicas racing to create the schema.
    const [store] = await Promise.all([replica(), replica()]);
    await run({ store, fixture, replica, largeList: suite.largeList ?? 40_000 });
  } finally {
    await Promise.all(opened.map((store) => store.close()));
    await fixture.dispose?.();
  }
}

export const NAMESPACE = 'billing';
/** A time that needs more than 32 bits and is far from any server's clock. */
export const FAR = 4_102_444_800_123;

/** Text that means something to SQL, JSON, Lua, a glob or a key separator, or that sorts differently in UTF-16. */
export const AWKWARD = [
  ...["'; drop table x; --", '"', '\\', '\\u0000', '%', '_', '*', '[a]', '{a,b}', '$1', '?', ':', 'a:b', 'a/b', '|'],
  ...[' ', 'a ', 'a\n\t\r', '\u0001', '\u007f', 'NULL', 'null', '007', '7', '1e3', '__proto__', 'constructor'],
  ...['a', 'A', 'Z', '\u00e9', 'e\u0301', '\u2028', '\ufeffx', '\uffee', '😀', '\u{10ffff}', '\u00e9'.repeat(512)],
];

export function times<T>(count: number, make: (index: number) => T): T[] {
  return Array.from({ length: count }, (_, index) => make(index));
}

export function pluck<T, K extends keyof T>(rows: readonly T[], field: K): T[K][] {
  return rows.map((row) => row[field]);
}

/** Compares two lists in any order. A field that is `undefined` counts as absent. */
export function assertSame(actual: readonly unknown[], expected: readonly unknown[]): void {
  const canonical = (items: readonly unknown[]): string[] =>
    items.map((item) => JSON.stringify(item, item instanceof Object ? Object.keys(item).sort() : undefined)).sort();
  assert.deepEqual(canonical(actual), canonical(expected));
}

export async function assertFails(work: () => unknown, ...codes: ErrorCode[]): Promise<void> {
  await assert.rejects(
    async () => work(),
    (error) => hasCode(error, ...codes) || assert.fail(`Expected ${codes.join(' or ')}, got ${error}`),
  );
}

export function message(payload: string, rest: Partial<NewOutboxRow> = {}): NewOutboxRow {
  return { sender: 'shop', destination: 'billing', dueAt: 0, createdAt: 1, messages: 1, payload, ...rest };
}

export async function payloads(store: OpenStore, sender = 'shop'): Promise<string[]> {
  return pluck(await store.scan('outbox', { sender, dueBy: FAR, limit: 1_000_000, maxBytes: 2 ** 30 }), 'payload');
}

export function put(key: string, rest: Partial<Extract<RecordWrite, { op: 'put' }>> = {}): RecordWrite {
  return {
    op: 'put',
    table: 'state',
    namespace: NAMESPACE,
    key,
    value: `of ${key}`,
    version: 'v1',
    dueAt: null,
    ...rest,
  };
}

export interface Held {
  readonly row: HeldRow;
  readonly parts: Part[];
}

export function held(transaction: string, rest: Partial<HeldRow> = {}, parts: Omit<Part, 'heldId'>[] = []): Held {
  const identity = {
    id: `id-${transaction}`,
    namespace: NAMESPACE,
    transaction,
    destination: 'billing',
    sender: 'shop',
  };
  const unset = { error: null, dueAt: null, blockedBy: null, stream: null, number: null, commitRecord: null };
  const state = {
    reason: 'waiting',
    leased: false,
    keys: [],
    detail: '{}',
    version: 'v1',
    parts: parts.length,
    bytes: 0,
  };
  const row = { ...identity, createdAt: 1, ...unset, ...state, ...rest };
  return { row, parts: parts.map((part) => ({ ...part, heldId: row.id })) };
}

/** The writes that insert these rows with their parts. */
export function holding(rows: readonly Held[]): { held: HeldWrite[]; parts: Part[] } {
  return { held: rows.map(({ row }) => ({ op: 'put', row, expect: null })), parts: rows.flatMap(({ parts }) => parts) };
}

export function partsOf(reads: Reads, heldIds: readonly string[]): Promise<Part[]> {
  return reads.scan('parts', { heldIds, limit: 2 ** 31 - 1 });
}

export async function recorded(reads: Reads, ids: readonly string[]): Promise<string[]> {
  return pluck(await reads.get('ledger', NAMESPACE, ids), 'id');
}

export async function heldRow(store: OpenStore, transaction: string, namespace = NAMESPACE): Promise<HeldRow> {
  const [row] = await store.get('held', namespace, [transaction]);
  assert.ok(row, `${transaction} is held`);
  return row;
}

export function claimOf(ids: readonly string[], rest: Partial<Claim> = {}): Claim {
  const entries = ids.map((id) => ({ id, keepUntil: FAR }));
  return { namespace: NAMESPACE, entries, probes: [], spans: [], held: [], ...rest };
}

export async function begin(session: Session, options: BeginOptions = {}): Promise<Begun> {
  const begun = await session.begin(options);
  assert.ok(begun !== 'busy', 'the claim is not busy');
  return begun;
}

/** Commits a claim in a session of its own. */
export async function commitClaim(store: OpenStore, claim: Claim): Promise<Begun> {
  const session = await store.session();
  try {
    const begun = await begin(session, { claim });
    await session.commit({});
    return begun;
  } finally {
    session.release();
  }
}
