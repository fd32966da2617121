import type { Context } from '../context.ts';
import { describeError } from '../errors.ts';
import { amend, announceHeld, keysOf, newRow, notesOf, partPages } from '../held/row.ts';
import { scopes } from '../names.ts';
import type { HeldRow } from '../ports/store-held.ts';
import type { RecordWrite } from '../ports/store-rows.ts';
import { groupBy } from '../support/collections.ts';
import { untilWon, won } from '../support/records.ts';
import { plainParcels } from '../wire/parcels.ts';
import type { Slice, Void } from '../wire/slice.ts';
import { takeTurn } from './numbering.ts';
import { resendWrites } from './resend.ts';
import { headKey, headsKeptMs, headsOf, segmentsFrom } from './sent.ts';

/** A message that a broker will not take: a slice of at most one letter. */
export interface Refusal {
  readonly slice: Slice;
  readonly error: string;
}

/** The most discards that wait for one transaction to carry them. */
const MAX_VOIDS = 50;
const VOID_PREDECESSORS = 4;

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
  await context.store.write({ stage });
  for (const { row } of stage) announceHeld(context, row);
}

/** Carries out what an operator decided for unsendable rows. Says whether there were any. */
export async function settleUnsendable(context: Context): Promise<boolean> {
  const { store, runtime, name } = context;
  const [now, version] = [runtime.now(), runtime.uuid()];
  const rows = await store.lease({
    scope: scopes.unsendable(name),
    now,
    until: now + 60_000,
    version,
    limit: 20,
    depth: 0,
  });
  for (const row of rows) await (row.reason === 'discarded' ? discard : retry)(context, { ...row, version });
  return rows.length > 0;
}

async function retry(context: Context, row: HeldRow): Promise<void> {
  const { store, destinations, runtime } = context;
  const copy = runtime.uuid();
  let error: string | undefined;
  for await (const page of partPages(store, row)) {
    const messages = page
      .flatMap(({ slice }) => plainParcels(slice, copy))
      .map(({ message }) => ({ ...message, type: notesOf(row).lane ?? message.type }));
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

/**
 * The transaction has a number, and receivers may be waiting for it. Plain consumers must never see a control message,
 * so the news rides on real ones: the next transaction to be sent, and a fresh copy of any later one with the same key.
 */
async function discard(context: Context, row: HeldRow): Promise<void> {
  const { store, destinations, runtime } = context;
  const { destination, scope, transaction } = row;
  const { lane, after } = notesOf(row);
  const numbered = { id: transaction, stream: row.stream as string, number: row.number as number };
  const notice: Void = { ...numbered, after: after?.slice(0, VOID_PREDECESSORS) };
  const heads = headsOf(context, destination);
  await untilWon(async () => {
    const found = await heads.getMany(store, [headKey(lane), ...row.keys.map((key) => headKey(lane, key))]);
    const latest = found.get(headKey(lane));
    const voids = [...(latest?.value.voids ?? []), notice].slice(-MAX_VOIDS);
    const head = heads.replace(
      headKey(lane),
      latest,
      { ...(latest?.value ?? numbered), voids },
      runtime.now() + headsKeptMs(context),
    );
    const records: RecordWrite[] = [takeTurn(context), head];
    const successor = [...found.values()].find((entry) => entry !== latest && entry.value.id !== transaction)?.value;
    if (successor) {
      const segments = await segmentsFrom(context, destination, successor.stream, successor.number, 1);
      const only = [{ from: successor.number, to: successor.number }];
      records.push(
        ...resendWrites(context, destination, destinations.get(destination).sendVia, segments, {
          only,
          voids: [notice],
        }),
      );
    }
    await store.write({ records, remove: [{ scope, transaction }] });
  });
}
