import type { Context } from '../environment/context.ts';
import { describeError } from '../model/errors.ts';
import { namespaces } from '../model/names.ts';
import { type Fragment, type Numbered, RECORDED_PREDECESSORS, type Tombstone } from '../model/wire/fragment.ts';
import { unpacked } from '../model/wire/packs.ts';
import { isExclusive } from '../model/wire/stream.ts';
import type { HeldRow } from '../ports/store-rows.ts';
import type { RecordWrite } from '../ports/store-writes.ts';
import { amend, announceHeld, keysOf, newRow, notesOf, removal } from '../storage/held-row.ts';
import { lease } from '../storage/leases.ts';
import { partPages, stage } from '../storage/parts.ts';
import { untilWon, won } from '../storage/records.ts';
import { groupBy } from '../support/collections.ts';
import { bodyDeletions } from './bodies.ts';
import { resendWrites } from './resend.ts';
import { headKey, headsOf, type SentTransaction, segmentsFrom, segmentsOf } from './sent.ts';
import { queueTombstones } from './tombstones.ts';

type Needs = Pick<
  Context,
  'destinations' | 'events' | 'name' | 'poller' | 'replica' | 'report' | 'retention' | 'runtime' | 'store'
>;

/** A message that a broker will not take: a fragment of at most one message. */
export interface Refusal {
  readonly fragment: Fragment;
  readonly error: string;
  /** The broker refuses the way there, and not this message in particular. */
  readonly ofRoute: boolean;
}

export async function holdUnsendable(
  context: Needs,
  destination: string,
  type: string | undefined,
  refusals: readonly Refusal[],
): Promise<void> {
  const namespace = namespaces.unsendable(context.name);
  const stagings = [...groupBy(refusals, ({ fragment }) => fragment.id).values()].map((group) => {
    const fragments = group.map(({ fragment }) => fragment);
    const { id, stream = null, number = null, after } = fragments.at(-1) as Fragment;
    const row = newRow(context, { namespace, transaction: id, destination, sender: context.name }, 'unsendable', {
      lane: type,
      after,
    });
    return {
      row: {
        ...row,
        stream,
        number,
        error: group[0]?.error ?? null,
        keys: keysOf(fragments.flatMap(({ letters }) => letters)),
      },
      parts: fragments.map((fragment) => ({ position: fragment.from ?? 1, payload: JSON.stringify(fragment) })),
    };
  });
  const undelivered = refusals.flatMap(({ fragment }) => fragment.voids ?? []);
  await stage(context.store, stagings, () => queueTombstones(context, destination, type, undelivered));
  for (const { row } of stagings) announceHeld(context, row);
}

/** Carries out what an operator decided for unsendable rows. Says whether there were any. */
export async function settleUnsendable(context: Needs): Promise<boolean> {
  const { store, runtime, name, poller } = context;
  // These rows are due from the moment of the decision, which may have been before the clock was set back.
  const [now, version] = [runtime.now() + poller.clock.setBackMs(), runtime.uuid()];
  const request = { namespace: namespaces.unsendable(name), now, until: now + 60_000, version, limit: 20 };
  const rows = await untilWon(() => lease(store, request));
  // A row that fails comes again when its lease ends, and must not keep the others from their turn.
  for (const row of rows)
    await (row.reason === 'discarded' ? discard : retry)(context, { ...row, version }).catch(context.report);
  return rows.length > 0;
}

async function retry(context: Needs, row: HeldRow): Promise<void> {
  const { store, destinations, runtime } = context;
  const packing = { copy: runtime.uuid(), type: notesOf(row).lane };
  let error: string | undefined;
  for await (const page of partPages(store, row)) {
    const messages = page.flatMap(({ fragment }) => unpacked(fragment, packing)).map(({ message }) => message);
    for (const { name, link } of destinations.get(row.destination).sendVia) {
      const failure = (await link.publish(row.destination, messages)).find((result) => 'error' in result);
      if (failure) error = `Path "${name}": ${describeError(failure.error)}`;
    }
  }
  if (error === undefined) {
    await won(store.write({ held: [removal(row)] }));
    return;
  }
  const amendment = amend(context, row, { reason: 'unsendable', error, dueAt: null });
  if (await won(store.write({ held: [amendment] }))) announceHeld(context, amendment.row);
}

/** Empties the transaction's entry, so that no resend can deliver it, and tells receivers not to wait for it. */
async function discard(context: Needs, row: HeldRow): Promise<void> {
  const { store, destinations } = context;
  const { destination, namespace, transaction: id } = row;
  const { lane: type, after } = notesOf(row);
  const [stream, number] = [row.stream as string, row.number as number];
  const segments = segmentsOf(context, destination);
  const sendAgain = async ({ stream, number }: Numbered, voids?: Tombstone[]): Promise<RecordWrite[]> => {
    const found = await segmentsFrom(context, destination, stream, number, 1);
    return resendWrites(context, destination, destinations.get(destination).sendVia, found, {
      only: [{ from: number, to: number }],
      voids,
    });
  };
  await untilWon(async () => {
    const [place] = await segmentsFrom(context, destination, stream, number, 1);
    const segment = place && (await segments.get(store, place.key));
    const transaction = segment?.value.slices.find((candidate) => candidate.number === number);
    const notice: Tombstone = {
      id,
      stream,
      number,
      after: (transaction?.after ?? after)?.slice(0, RECORDED_PREDECESSORS),
    };
    const records: RecordWrite[] = [];
    if (segment && transaction) {
      // A sibling's carrier has a copy of its entry, which still names them.
      if (!transaction.carried) records.push(...bodyDeletions(transaction));
      const emptied: SentTransaction = {
        id,
        number,
        count: 0,
        letters: [],
        discarded: true,
        voids: [notice, ...(transaction.voids ?? [])],
      };
      const slices = segment.value.slices.map((each) => (each === transaction ? emptied : each));
      records.push(
        segments.put(
          segment.key,
          { ...segment.value, pack: undefined, slices },
          { dueAt: segment.dueAt, expect: segment.version, size: segment.size },
        ),
      );
    }
    if (transaction && isExclusive(stream)) records.push(...(await sendAgain(notice)));
    else {
      records.push(...(await queueTombstones(context, destination, type, [notice])));
      // A successor may be waiting already, with nothing more to come. A fresh copy of it carries the news now.
      const heads = await headsOf(context, destination).getMany(
        store,
        row.keys.map((key) => headKey(type, key)),
      );
      const successor = [...heads.values()].find(({ value }) => value.id !== id);
      if (successor) records.push(...(await sendAgain(successor.value, [notice])));
    }
    await store.write({ records, held: [{ op: 'delete', namespace, transaction: id }] });
  });
}
