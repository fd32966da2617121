import { createInterface } from 'node:readline/promises';
import type { Bus, HeldDetail, HeldFilter, HeldItem } from '@txwire/core';
import { bodyText, forJson } from '../bodies.ts';
import { EXIT, type ExitCode, Failure } from '../failure.ts';
import {
  answer,
  clipped,
  count,
  counted,
  duration,
  note,
  print,
  printable,
  printTable,
  withProgress,
} from '../output.ts';
import { withBus } from '../session.ts';
import type { Invocation } from '../settings.ts';
import { subscriptionOf } from './status.ts';

type Filtered = Invocation & HeldFilter;

/** A confirmation counts this many, and previews the first few. */
const COUNTED_ROWS = 1000;
const PREVIEW_ROWS = 5;

function filterOf({ destination, group, sender, key, reason, transaction, search }: Filtered): HeldFilter {
  return { destination, group, sender, key, reason, transaction, search };
}

function choice(invocation: Filtered, id: string | undefined): string | HeldFilter {
  const filter = filterOf(invocation);
  if (Object.values(filter).some((value) => value !== undefined) === (id === undefined)) return id ?? filter;
  throw new Failure('Give either an id from "txwire held list" or a filter, such as --key KEY or --reason failed.');
}

function nothing(which: string | HeldFilter): Failure {
  const what = typeof which === 'string' ? `has the id ${which}` : 'matches';
  return new Failure(`No held transaction ${what}. See "txwire held list".`, EXIT.notFound);
}

function printRows(rows: readonly HeldItem[]): void {
  const why = ({ error, blockedBy }: HeldItem) => (error ? clipped(error, 100) : blockedBy && `waits for ${blockedBy}`);
  printTable(
    ['ID', 'DESTINATION', 'KEY', 'REASON', 'AGE', 'WHY'],
    rows.map((row) => [row.id, subscriptionOf(row), row.key, row.reason, duration(Date.now() - row.heldAt), why(row)]),
  );
}

export function list(invocation: Filtered & { limit: number; after?: string }): Promise<ExitCode> {
  const { limit, after } = invocation;
  return withBus(invocation, {}, async (bus) => {
    const rows = await bus.held.list({ ...filterOf(invocation), limit, after });
    answer(invocation, rows, () => (rows.length > 0 ? printRows(rows) : print('No held transaction matches.')));
    if (rows.length === limit) note(`There may be more. For the next page, add: --after ${rows.at(-1)?.id}`);
    return EXIT.ok;
  });
}

export function show(invocation: Invocation & { limit: number }, id: string): Promise<ExitCode> {
  return withBus(invocation, {}, async (bus) => {
    const row = await bus.held.get(id, { limit: invocation.limit });
    if (!row) throw nothing(id);
    answer(invocation, { ...row, parts: row.parts.map(forJson) }, () => printDetail(row));
    return EXIT.ok;
  });
}

function printDetail(row: HeldDetail): void {
  const time = (at: number | undefined) => (at === undefined ? undefined : new Date(at).toISOString());
  const facts = {
    id: row.id,
    destination: subscriptionOf(row),
    sender: row.sender,
    transaction: row.transaction,
    keys: row.keys.join(', '),
    reason: row.reason,
    error: row.error,
    'waits for': row.blockedBy,
    attempts: count(row.attempts),
    'held since': time(row.heldAt),
    'next look': time(row.dueAt),
  };
  printTable(
    ['', ''],
    Object.entries(facts).flatMap(([text, value]) => (value ? [[{ text, style: 'dim' as const }, value]] : [])),
  );
  for (const part of row.parts) {
    print();
    print(`Message ${part.position}: ${part.id}`, 'bold');
    for (const [name, value] of Object.entries({ key: part.key, type: part.type, ...part.headers }))
      if (value !== undefined) print(`${name}: ${value}`, 'dim');
    for (const line of bodyText(part).split(/\r?\n/)) print(line);
  }
  if (row.parts.length < row.messages) note(`It has ${counted(row.messages, 'message')}. For more, raise --limit.`);
}

export function retry(
  invocation: Filtered & { partial?: boolean; again?: boolean },
  id: string | undefined,
): Promise<ExitCode> {
  const which = choice(invocation, id);
  return withBus(invocation, {}, async (bus) => {
    const retried = await withProgress(
      () => 'Retrying',
      bus.held.retry(which, { partial: invocation.partial, again: invocation.again }),
    );
    if (retried === 0 && (await matches(bus, which)).length === 0) throw nothing(which);
    answer(invocation, { retried }, () =>
      print(
        retried > 0
          ? `Marked ${counted(retried, 'transaction')} for a retry, which the running service carries out.`
          : 'The service is already trying what matches.',
      ),
    );
    return EXIT.ok;
  });
}

export function discard(invocation: Filtered & { yes?: boolean }, id: string | undefined): Promise<ExitCode> {
  const which = choice(invocation, id);
  return withBus(invocation, {}, async (bus) => {
    const rows = await matches(bus, which);
    if (rows.length === 0) throw nothing(which);
    if (!invocation.yes) await confirm(rows, invocation);
    const work = async (): Promise<number> => {
      if (invocation.yes || rows.length === COUNTED_ROWS) return bus.held.discard(which);
      // What came to match while the question was open is not what the operator agreed to.
      let discarded = 0;
      for (const row of rows) discarded += await bus.held.discard(row.id);
      return discarded;
    };
    const discarded = await withProgress(() => 'Discarding', work());
    answer(invocation, { discarded }, () => print(`Discarded ${counted(discarded, 'transaction')}.`));
    return EXIT.ok;
  });
}

async function matches(bus: Bus, which: string | HeldFilter): Promise<HeldItem[]> {
  if (typeof which !== 'string') return bus.held.list({ ...which, limit: COUNTED_ROWS });
  const row = await bus.held.get(which, { limit: 1 });
  return row ? [row] : [];
}

async function confirm(rows: readonly HeldItem[], { stop, json }: Invocation): Promise<void> {
  const what = `${rows.length === COUNTED_ROWS ? 'at least ' : ''}${counted(rows.length, 'transaction')}`;
  if (!process.stdin.isTTY) throw new Failure(`This would delete ${what} for good. To do that, add --yes.`);
  if (!json) printRows(rows.slice(0, PREVIEW_ROWS));
  // Without terminal mode, Ctrl-C stays a signal.
  const reader = createInterface({ input: process.stdin, output: process.stderr, terminal: false });
  const ended = new Promise<string>((resolve) => reader.once('close', () => resolve('')));
  const asked = reader.question(printable(`Delete ${what} for good? [y/N] `), { signal: stop });
  const reply = await Promise.race([asked, ended]).finally(() => reader.close());
  if (!/^y(es)?$/i.test(reply.trim())) throw new Failure('Nothing was discarded.', EXIT.attention);
}

export function skip(
  invocation: Invocation & { destination: string; group?: string; sender?: string; key?: string; all?: boolean },
): Promise<ExitCode> {
  const { destination, group, sender, key, all } = invocation;
  if ((key === undefined) === !all) throw new Failure('Give either --key KEY, or --all for every key and gap.');
  return withBus(invocation, {}, async (bus) => {
    const skipped = await withProgress(() => 'Skipping', bus.held.skip({ destination, group, sender, key }));
    if (skipped === 0) throw new Failure('Nothing that matches is blocked. See "txwire status".', EXIT.notFound);
    answer(invocation, { skipped }, () => print(`Skipped ${counted(skipped, 'blocker')}. What waited can now run.`));
    return EXIT.ok;
  });
}
