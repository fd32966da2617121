import type { Context } from '../environment/context.ts';
import { describeError } from '../model/errors.ts';
import { scopes } from '../model/names.ts';
import { plainParcels } from '../model/wire/parcels.ts';
import { type Numbered, SEAL_PREDECESSORS, type Slice, type Void } from '../model/wire/slice.ts';
import { isRepaired } from '../model/wire/stream.ts';
import type { HeldRow } from '../ports/store-held.ts';
import type { RecordWrite } from '../ports/store-rows.ts';
import { amend, announceHeld, keysOf, newRow, notesOf, partPages } from '../storage/held-row.ts';
import { untilWon, won } from '../storage/records.ts';
import { groupBy } from '../support/collections.ts';
import { resendWrites } from './resend.ts';
import { type Entry, headKey, headsOf, segmentsFrom, segmentsOf } from './sent.ts';
import { queueVoids } from './voids.ts';

/** A message that a broker will not take: a slice of at most one letter. */
export interface Refusal {
  readonly slice: Slice;
  readonly error: string;
  /** The broker refuses the way there, and not this message in particular. */
  readonly ofRoute: boolean;
}

export async function holdUnsendable(
  context: Context,
  destination: string,
  lane: string | undefined,
  refusals: readonly Refusal[],
): Promise<void> {
  const scope = scopes.unsendable(context.name);
  const stage = [...groupBy(refusals, ({ slice }) => slice.id).values()].map((group) => {
    const slices = group.map(({ slice }) => slice);
    const { id, stream = null, number = null, after } = slices.at(-1) as Slice;
    const row = newRow(context, { scope, transaction: id, destination, sender: context.name }, 'unsendable', {
      lane,
      after,
    });
    return {
      row: {
        ...row,
        stream,
        number,
        error: group[0]?.error ?? null,
        keys: keysOf(slices.flatMap(({ letters }) => letters)),
      },
      parts: slices.map((slice) => ({ position: slice.from ?? 1, payload: JSON.stringify(slice) })),
    };
  });
  const undelivered = refusals.flatMap(({ slice }) => slice.voids ?? []);
  await untilWon(async () =>
    context.store.write({ stage, records: await queueVoids(context, destination, lane, undelivered) }),
  );
  for (const { row } of stage) announceHeld(context, row);
}

/** Carries out what an operator decided for unsendable rows. Says whether there were any. */
export async function settleUnsendable(context: Context): Promise<boolean> {
  const { store, runtime, name, poller } = context;
  // These rows are due from the moment of the decision, which may have been before the clock was set back.
  const [now, version] = [runtime.now() + poller.clock.setBackMs(), runtime.uuid()];
  const rows = await store.lease({
    scope: scopes.unsendable(name),
    now,
    until: now + 60_000,
    version,
    limit: 20,
    depth: 0,
  });
  // A row that fails comes again when its lease ends, and must not keep the others from their turn.
  for (const row of rows)
    await (row.reason === 'discarded' ? discard : retry)(context, { ...row, version }).catch(context.report);
  return rows.length > 0;
}

async function retry(context: Context, row: HeldRow): Promise<void> {
  const { store, destinations, runtime } = context;
  const packing = { copy: runtime.uuid(), type: notesOf(row).lane };
  let error: string | undefined;
  for await (const page of partPages(store, row)) {
    const messages = page.flatMap(({ slice }) => plainParcels(slice, packing)).map(({ message }) => message);
    for (const { name, link } of destinations.get(row.destination).sendVia) {
      const failure = (await link.publish(row.destination, messages)).find((result) => result.outcome !== 'confirmed');
      if (failure) error = `Path "${name}": ${describeError(failure.error)}`;
    }
  }
  if (error === undefined) {
    await won(store.write({ remove: [{ scope: row.scope, transaction: row.transaction, expect: row.version }] }));
    return;
  }
  const amendment = amend(context, row, { reason: 'unsendable', error, dueAt: null });
  if (await won(store.write({ amend: [amendment] }))) announceHeld(context, { ...row, ...amendment.state });
}

/** Empties the transaction's entry, so that no resend can deliver it, and tells receivers not to wait for it. */
async function discard(context: Context, row: HeldRow): Promise<void> {
  const { store, destinations } = context;
  const { destination, scope, transaction: id } = row;
  const { lane, after } = notesOf(row);
  const [stream, number] = [row.stream as string, row.number as number];
  const segments = segmentsOf(context, destination);
  const sendAgain = async ({ stream, number }: Numbered, voids?: Void[]): Promise<RecordWrite[]> => {
    const found = await segmentsFrom(context, destination, stream, number, 1);
    return resendWrites(context, destination, destinations.get(destination).sendVia, found, {
      only: [{ from: number, to: number }],
      voids,
    });
  };
  await untilWon(async () => {
    const [place] = await segmentsFrom(context, destination, stream, number, 1);
    const segment = place && (await segments.get(store, place.key));
    const entry = segment?.value.slices.find((candidate) => candidate.number === number);
    const notice: Void = { id, stream, number, after: (entry?.after ?? after)?.slice(0, SEAL_PREDECESSORS) };
    const records: RecordWrite[] = [];
    if (segment && entry) {
      const emptied: Entry = {
        id,
        number,
        count: 0,
        letters: [],
        discarded: true,
        voids: [notice, ...(entry.voids ?? [])],
      };
      const slices = segment.value.slices.map((each) => (each === entry ? emptied : each));
      records.push(
        segments.put(
          segment.key,
          { ...segment.value, pack: undefined, slices },
          { dueAt: segment.dueAt, expect: segment.version, size: segment.size },
        ),
      );
    }
    if (entry && isRepaired(stream)) records.push(...(await sendAgain(notice)));
    else {
      records.push(...(await queueVoids(context, destination, lane, [notice])));
      // A successor may be waiting already, with nothing more to come. A fresh copy of it carries the news now.
      const heads = await headsOf(context, destination).getMany(
        store,
        row.keys.map((key) => headKey(lane, key)),
      );
      const successor = [...heads.values()].find(({ value }) => value.id !== id);
      if (successor) records.push(...(await sendAgain(successor.value, [notice])));
    }
    await store.write({ records, remove: [{ scope, transaction: id }] });
  });
}
