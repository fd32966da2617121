import type { Bus, HeldChoice, HeldCount, RetryOptions, RetryOutcome, RetryReport, SkipOptions } from '@txwire/core';
import { confirm } from '../confirm.ts';
import { EXIT, type ExitCode, Failure } from '../failure.ts';
import { readText, STANDARD_INPUT } from '../files.ts';
import { answer, count, counted, note, print, printTable, withProgress } from '../output.ts';
import { withBus } from '../session.ts';
import type { Invocation } from '../settings.ts';
import { type Filtered, filterOf, notHeld, printRows, whyOf } from './held.ts';

type Retrying = Invocation & RetryOptions & { waitMs: number };

const OUTCOMES: Record<RetryOutcome, string> = {
  handled: 'ran and committed.',
  failed: 'failed again.',
  waiting: 'cannot run yet, behind an earlier transaction. See "txwire held blocked".',
  torn: 'cannot run: messages are missing (resend them, or add --partial), or a commit tore (add --again to repeat its work).',
  discarded: 'went without running: discarded meanwhile, or unreadable and now read again as a new delivery.',
  pending: 'marked for a retry, which no replica has finished yet. See "txwire replicas".',
};

function choiceOf(invocation: Filtered, ids: readonly string[]): HeldChoice {
  const filter = filterOf(invocation);
  if (Object.values(filter).some(Boolean) === (ids.length === 0)) return ids.length > 0 ? ids : filter;
  throw new Failure('Give either an id from "txwire held list" or a filter, such as --key KEY or --reason failed.');
}

/** Counts what was chosen, and narrows the choice to that: what comes to match later is not what the operator saw. */
async function survey(bus: Bus, which: HeldChoice, { stop }: Invocation): Promise<[HeldChoice, HeldCount]> {
  let soFar = 0;
  const onProgress = (transactions: number): void => {
    soFar = transactions;
  };
  const options = { timeoutMs: Number.POSITIVE_INFINITY, onProgress, signal: stop };
  const found = await withProgress(() => `Counting: ${count(soFar)}`, bus.held.count(which, options));
  const ids = Array.isArray(which) ? new Set(which) : undefined;
  if (found.transactions === 0) throw notHeld(ids ? `has the id ${[...ids].join(' or ')}` : 'matches');
  if (ids && found.transactions < ids.size) note(`${count(ids.size - found.transactions)} of those ids are not held.`);
  return [ids ? which : { ...(which as object), asOf: found.asOf }, found];
}

function describe({ transactions, messages, reasons, keys, moreKeys }: HeldCount): string {
  const held = Object.entries(reasons).map(([reason, rows]) => `${count(rows)} ${reason}`);
  const named =
    keys.length > 0 ? [`keys ${keys.slice(0, 5).join(', ')}${moreKeys || keys.length > 5 ? ' and more' : ''}`] : [];
  return `${counted(transactions, 'transaction')} (${[counted(messages, 'message'), held.join(', '), ...named].join('; ')})`;
}

function rehearse(invocation: Invocation, verb: string, found: HeldCount): ExitCode {
  answer(invocation, found, () => {
    printRows(found.sample);
    print(`This would ${verb} ${describe(found)}.`);
  });
  return EXIT.ok;
}

export function retry(invocation: Filtered & Retrying & { dryRun?: boolean }, ids: string[]): Promise<ExitCode> {
  const chosen = choiceOf(invocation, ids);
  return withBus(invocation, {}, async (bus) => {
    const [which, found] = await survey(bus, chosen, invocation);
    if (invocation.dryRun) return rehearse(invocation, 'retry', found);
    note(`Retrying ${describe(found)}.`);
    return retryAndTell(bus, which, invocation);
  });
}

async function retryAndTell(bus: Bus, which: HeldChoice, invocation: Retrying): Promise<ExitCode> {
  const { partial, again, waitMs, stop } = invocation;
  let progress = 'Marking them';
  const onProgress = ({ transactions, outcomes }: RetryReport): void => {
    progress = `${count(outcomes.handled)} of ${count(transactions)} handled, ${count(outcomes.failed)} failed again`;
  };
  const work = bus.held.retryAndWait(which, { partial, again, waitMs, onProgress, signal: stop });
  const { transactions, outcomes, rows } = await withProgress(() => progress, work);
  answer(invocation, { retried: transactions, outcomes, rows }, () => {
    const stuck = rows.filter(({ outcome }) => outcome !== 'pending');
    if (stuck.length > 0)
      printTable(
        ['ID', 'KEY', 'OUTCOME', 'WHY'],
        stuck.map((row) => [row.id, row.key, row.outcome, whyOf(row)]),
      );
    if (transactions === 0) print('None of them is held like that any more.');
    for (const [outcome, text] of Object.entries(OUTCOMES) as [RetryOutcome, string][])
      if (outcomes[outcome] > 0)
        print(`${counted(outcomes[outcome], 'transaction')} ${text}`, outcome === 'handled' ? 'green' : 'yellow');
  });
  return outcomes.failed + outcomes.waiting + outcomes.torn > 0 ? EXIT.attention : EXIT.ok;
}

export function discard(invocation: Filtered & { yes?: boolean; dryRun?: boolean }, ids: string[]): Promise<ExitCode> {
  const chosen = choiceOf(invocation, ids);
  return withBus(invocation, {}, async (bus) => {
    const [which, found] = await survey(bus, chosen, invocation);
    if (invocation.dryRun) return rehearse(invocation, 'delete', found);
    if (invocation.yes) note(`Discarding ${describe(found)}.`);
    else if (process.stdin.isTTY && !invocation.json) printRows(found.sample);
    await confirm(invocation, `delete ${describe(found)}`);
    let done = 0;
    const onProgress = (transactions: number): void => {
      done = transactions;
    };
    const progress = (): string => `Discarded ${count(done)} of ${count(found.transactions)}`;
    const work = bus.held.discard(which, { onProgress, signal: invocation.stop }).catch((error) => {
      note(`${progress()} before it stopped.`);
      throw error;
    });
    const discarded = await withProgress(progress, work);
    answer(invocation, { discarded }, () => print(`Discarded ${counted(discarded, 'transaction')}.`));
    return EXIT.ok;
  });
}

export async function edit(
  invocation: Retrying & { position: number; retry: boolean },
  id: string,
  file = STANDARD_INPUT,
): Promise<ExitCode> {
  if (file === STANDARD_INPUT && process.stdin.isTTY)
    throw new Failure('Give a file with the new body, or pipe it in.');
  // An editor or `echo` ends a file with a newline, which is no part of the body.
  const text = (await readText(file, invocation.stop)).replace(/\r?\n$/, '');
  if (text === '') throw new Failure('The new body is empty. To drop the message, use "txwire held discard".');
  return withBus(invocation, {}, async (bus) => {
    if (!(await bus.held.edit(id, { position: invocation.position, text }, { retry: false })))
      throw notHeld(`has the id ${id}`);
    if (invocation.retry) return retryAndTell(bus, id, invocation);
    answer(invocation, { edited: id }, () => print(`Edited. To run it: txwire held retry ${id}`));
    return EXIT.ok;
  });
}

export function skip(invocation: Invocation & SkipOptions & { all?: boolean; dryRun?: boolean }): Promise<ExitCode> {
  const { destination, group, sender, key, all, dryRun } = invocation;
  if ((key === undefined) === !all) throw new Failure('Give either --key KEY, or --all for every key and gap.');
  return withBus(invocation, {}, async (bus) => {
    const which = { destination, group, sender, key };
    const { blockers, gaps, keys, moreKeys } = await withProgress(() => 'Looking', bus.held.planSkip(which));
    const skipped = dryRun ? blockers + gaps : await withProgress(() => 'Skipping', bus.held.skip(which));
    if (skipped === 0) throw new Failure('Nothing that matches is blocked. See "txwire held blocked".', EXIT.notFound);
    answer(invocation, { skipped, keys, moreKeys }, () => {
      const released =
        keys.length > 0 ? `, which releases ${counted(keys.length, 'key')}${moreKeys ? ' and more' : ''}:` : '.';
      print(`${dryRun ? 'This would skip' : 'Skipped'} ${counted(skipped, 'blocker')}${released}`);
      for (const each of keys) print(`  ${each}`);
    });
    return EXIT.ok;
  });
}
