import type { Blocked, HeldDetail, HeldFilter, HeldItem, HeldPreview } from '@txwire/core';
import { bodyText, forJson } from '../bodies.ts';
import { EXIT, type ExitCode, Failure } from '../failure.ts';
import {
  age,
  answer,
  clipped,
  count,
  counted,
  note,
  noteNextPage,
  print,
  printFacts,
  printTable,
  time,
  withProgress,
} from '../output.ts';
import { withBus } from '../session.ts';
import type { Invocation } from '../settings.ts';

export type Filtered = Invocation & HeldFilter;
type Paged = Invocation & { limit: number; offset: number };

export const subscriptionOf = ({ destination, group }: { destination: string; group: string | undefined }): string =>
  group ? `${destination} (${group})` : destination;

export function filterOf({
  destination,
  group,
  sender,
  key,
  reason,
  transaction,
  cause,
  search,
}: Filtered): HeldFilter {
  return { destination, group, sender, key, reason, transaction, cause, search };
}

export const notHeld = (what: string): Failure =>
  new Failure(`No held transaction ${what}. See "txwire held list".`, EXIT.notFound);

export function whyOf({ error, blockedBy, blockerId }: HeldItem & Partial<HeldPreview>): string | undefined {
  if (error) return clipped(error, 80);
  return blockedBy && `waits for ${blockerId ?? `transaction ${blockedBy}`}`;
}

export function printRows(rows: readonly HeldPreview[]): void {
  const messageOf = ({ preview, messages }: HeldPreview) =>
    preview &&
    [preview.type, clipped(preview.text, 80), messages > 1 && `(1 of ${count(messages)})`].filter(Boolean).join(' ');
  printTable(
    ['ID', 'DESTINATION', 'KEY', 'REASON', 'AGE', 'WHY', 'MESSAGE'],
    rows.map((row) => [row.id, subscriptionOf(row), row.key, row.reason, age(row.heldAt), whyOf(row), messageOf(row)]),
  );
}

export function list(invocation: Filtered & { limit: number; after?: string; timeoutMs: number }): Promise<ExitCode> {
  const { limit, after, timeoutMs } = invocation;
  return withBus(invocation, {}, async (bus) => {
    const { rows, next, gaveUp } = await withProgress(
      () => 'Searching',
      bus.held.page({ ...filterOf(invocation), limit, after, timeoutMs }),
    );
    answer(invocation, rows, () => {
      if (rows.length > 0) printRows(rows);
      else if (!gaveUp) print(after ? 'No more held transactions match.' : 'No held transaction matches.');
    });
    if (gaveUp) note(`The search gave up before it had read every row. To go on, add: --after ${next}`);
    else if (next) noteNextPage(`--after ${next}`);
    return gaveUp ? EXIT.attention : EXIT.ok;
  });
}

export function groups(invocation: Paged): Promise<ExitCode> {
  const { limit, offset } = invocation;
  return withBus(invocation, {}, async (bus) => {
    const { groups, more } = await bus.held.groups({ limit, offset });
    answer(invocation, groups, () => {
      if (groups.length === 0) return print('No more is held, unless it waits. See "txwire held blocked".');
      printTable(
        ['CAUSE', 'HELD', 'DESTINATION', 'REASON', 'OLDEST', 'ERROR'],
        groups.map((it) => [
          it.cause,
          it.transactions,
          subscriptionOf(it),
          it.reason,
          age(it.since),
          it.error && clipped(it.error, 120),
        ]),
      );
      note('To list, retry or discard one of these, pass --cause CAUSE.');
    });
    if (more) noteNextPage(`--offset ${offset + limit}`);
    return EXIT.ok;
  });
}

export function blocked(invocation: Paged): Promise<ExitCode> {
  const { limit, offset } = invocation;
  return withBus(invocation, {}, async (bus) => {
    const { keys, complete } = await bus.blocked({ limit, offset });
    answer(invocation, keys, () => (keys.length > 0 ? printBlocked(keys) : print('No more keys are blocked.')));
    if (!complete) noteNextPage(`--offset ${offset + limit}`);
    return EXIT.ok;
  });
}

export function printBlocked(keys: Blocked['keys']): void {
  printTable(
    ['BLOCKED KEY', 'DESTINATION', 'SENDER', 'WAITING', 'FOR', 'BLOCKED BY'],
    keys.map((it) => {
      const { cause, missing } = it;
      const held = cause && `${cause.id}, ${cause.reason}${cause.error ? `: ${clipped(cause.error, 100)}` : ''}`;
      const blocker = held ?? (missing && `${missing}, which has not come`);
      return [it.key, subscriptionOf(it), it.sender, it.waiting, age(it.since), blocker];
    }),
  );
}

export function show(
  invocation: Invocation & { limit: number; position: number; raw?: boolean },
  id: string,
): Promise<ExitCode> {
  const { limit, position, raw } = invocation;
  return withBus(invocation, {}, async (bus) => {
    const get = (rowId: string) => bus.held.get(rowId, { limit: raw ? 1 : limit, after: position - 1 });
    // A waiter names its blocker by the transaction's id.
    const row = (await get(id)) ?? (await get((await bus.held.list({ transaction: id, limit: 1 }))[0]?.id ?? id));
    if (!row) throw notHeld(`has the id ${id}`);
    const [first] = row.parts;
    if (!raw) {
      const parts = row.parts.map((part) => forJson({ ...part, original: part.original && forJson(part.original) }));
      answer(invocation, { ...row, parts }, () => printDetail(row));
    } else if (first?.position !== position)
      throw new Failure(`It has no message at position ${position}.`, EXIT.notFound);
    else if (process.stdout.isTTY) printLines(bodyText(first));
    else process.stdout.write(first.bytes);
    return EXIT.ok;
  });
}

function printLines(text: string): void {
  for (const line of text.split(/\r?\n/)) print(line);
}

function printDetail(row: HeldDetail): void {
  printFacts({
    id: row.id,
    destination: subscriptionOf(row),
    sender: row.sender,
    transaction: row.transaction,
    keys: row.keys.join(', '),
    reason: row.skipped ? `${row.reason}, and skipped` : row.reason,
    error: row.error,
    'waits for': row.blockedBy,
    attempts: count(row.attempts),
    'held since': time(row.heldAt),
    'next look': row.dueAt === undefined ? undefined : time(row.dueAt),
    edited: row.editedAt === undefined ? undefined : time(row.editedAt),
  });
  if (row.errors.length > 0) print();
  for (const [index, { name, message, code, stack }] of row.errors.entries()) {
    print(`${index > 0 ? 'Caused by ' : ''}${name}${code ? ` [${code}]` : ''}: ${message}`, 'red');
    for (const frame of stack?.split('\n') ?? []) print(`    ${frame}`, 'dim');
  }
  if (row.failures.length > 0) {
    print();
    printTable(
      ['FAILED AT', 'ERROR'],
      row.failures.map(({ at, error }) => [time(at), error]),
    );
  }
  for (const part of row.parts) {
    print();
    print(`Message ${part.position}: ${part.id}`, 'bold');
    for (const [name, value] of Object.entries({ key: part.key, type: part.type, ...part.headers }))
      if (value !== undefined) print(`${name}: ${value}`, 'dim');
    printLines(bodyText(part));
    if (!part.original) continue;
    print('Before it was edited:', 'dim');
    printLines(bodyText(part.original));
  }
  if (row.parts.length < row.messages)
    note(`It has ${counted(row.messages, 'message')}. For others, use --limit or --position.`);
}
