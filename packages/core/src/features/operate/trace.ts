import * as v from 'valibot';
import type { Context } from '../../environment/context.ts';
import { LIMITS } from '../../model/limits.ts';
import { namespaces, toLabel } from '../../model/names.ts';
import { HELD_REASONS, type HeldReason } from '../../model/reasons.ts';
import { validate } from '../../model/validate.ts';
import { timeOf } from '../../ports/runtime.ts';
import type { HeldRow } from '../../ports/store-rows.ts';
import { passedOverOf } from '../../receive/selection.ts';
import { destinationIn } from '../../send/delayed.ts';
import { dispatchesOf, dispatchKey, readSegmentKey, transactionsIn } from '../../send/sent.ts';
import { commitRecordIn } from '../../storage/held-row.ts';
import { recorded } from '../../storage/reads.ts';
import { type Registered, registrationsOf } from '../../storage/registrations.ts';
import { paged } from '../../support/collections.ts';
import { type Chain, Chains, causeIn } from './chains.ts';
import { findDelayed } from './delayed.ts';
import { findSent, hasId, idText, type Sent } from './find-sent.ts';
import { editsKey, editsOf } from './held-edit.ts';
import { withParts } from './held-search.ts';
import { bodyOrBytes, type HeldItem, itemOf } from './held-view.ts';

export type Place = { readonly destination: string; readonly transaction: string; readonly why: string } & (
  | { readonly state: 'outbox' }
  | { readonly state: 'delayed'; readonly dueAt: number }
  | {
      readonly state: 'numbered';
      readonly stream: string;
      readonly number: number;
      readonly numberedAt: number;
      /** Whether each path has answered for it. */
      readonly confirmed: Readonly<Record<string, boolean>>;
    }
  | ({ readonly state: 'held'; readonly held: HeldItem } & Chain)
  | {
      readonly state: 'handled' | 'ignored' | 'discarded';
      readonly group: string | undefined;
      /** The bodies that an operator replaced before that, as they came. */
      readonly edits?: readonly { readonly position: number; readonly at: number; readonly original: unknown }[];
    }
);

export interface Trace {
  readonly id: string;
  /** Of the place that matters most: one where it is held, or else the furthest that it has come. */
  readonly state: Place['state'] | 'unknown';
  readonly why: string;
  /** In the order that a message passes them. Each subscription has its own. */
  readonly places: readonly Place[];
}

/** How long the searches that no index serves may take together. */
const SEARCH_MS = 5000;
const SEARCH_PAGE = 200;

const EXPLANATIONS: Record<Exclude<HeldReason, 'waiting'>, string> = {
  incomplete: 'Some of its messages have not come yet.',
  retrying: 'It is tried again by itself.',
  failed: 'Fix the cause and retry it, or discard it.',
  expired: 'Retry it to handle it all the same, or discard it.',
  torn: 'Have its sender resend it, or retry it as far as it came, or discard it.',
  unreadable: 'Fix how it is read and retry it, or discard it.',
  unhandled: 'Start a replica that takes its type, which then gets it by itself, or discard it.',
  unsendable: 'Fix the broker or its route and retry it, or discard it.',
  'maybe-duplicate': 'Retry it if it is new, or discard it if it was handled.',
};

const ENDINGS = {
  handled: 'its handler committed.',
  ignored: 'it was ignored, since the subscription does not want its type.',
  discarded: 'it was discarded, and no handler committed.',
};

/** Reads in the direction that messages move, so that one in motion is seen twice rather than not at all. */
export async function traceMessage(context: Context, given: string): Promise<Trace> {
  const id = toLabel(validate(v.pipe(v.string(), v.nonEmpty('is empty')), given, 'trace: the id'), LIMITS.idBytes);
  const { store, runtime } = context;
  const deadline = runtime.elapsed() + SEARCH_MS;
  const [named] = await store.scan('held', { id, reasons: HELD_REASONS, limit: 1 });
  // All but a lone message have their transaction's id and then their position.
  const stem = named?.transaction ?? id.replace(/\.\d+$/, '');
  const since = timeOf(stem);
  const wanted = { id: since === undefined && !named ? id : stem, since };

  const transaction = await inOutbox(context, wanted.id);
  const sent = transaction ? undefined : await findSent(context, wanted, runtime.elapsed() + SEARCH_MS / 2);
  const sending = transaction ?? (typeof sent === 'object' ? await numbered(context, sent) : undefined);
  const ids = [...new Set([wanted.id, sending?.transaction ?? wanted.id])];
  const received = await receivedAs(context, ids, id);
  const nested = sending || received.length > 0 ? undefined : await heldWithOwnId(context, id, deadline);
  if (typeof nested === 'object') received.push(await heldAs(context, nested));

  const places = [...(sending ? [sending] : []), ...received];
  const main = places.find(({ state }) => state === 'held') ?? places.at(-1);
  if (main) return { id: given, state: main.state, why: main.why, places };
  const why =
    sent === 'late' || nested === 'late'
      ? "It was not found in the 5 s that a search may take. Its transaction's id is quicker to find."
      : `This store has no record of it for "${context.name}". It may be in a broker or another service's store, have been rolled back, or be older than the retention time.`;
  return { id: given, state: 'unknown', why, places };
}

async function inOutbox(context: Context, id: string): Promise<Place | undefined> {
  const { store, runtime, name } = context;
  const delayed = await findDelayed(context, id);
  const [row] = delayed
    ? []
    : await store.scan('outbox', { sender: name, dueBy: Number.MAX_SAFE_INTEGER, search: idText(id), limit: 1 });
  const transaction = delayed?.value ?? (row && transactionsIn(row.payload).find((each) => hasId(each, id)));
  if (!transaction) return undefined;
  const where = { destination: row?.destination ?? destinationIn(delayed?.key ?? ''), transaction: transaction.id };
  const dueAt = delayed?.dueAt ?? transaction.dueAt ?? 0;
  if (dueAt > runtime.now())
    return { state: 'delayed', ...where, dueAt, why: `It is delayed until ${new Date(dueAt).toISOString()}.` };
  const why = `It is committed, and waits for the relay. If this lasts, no replica of "${name}" is running one.`;
  return { state: 'outbox', ...where, why };
}

async function numbered(context: Context, { destination, key, segment, transaction }: Sent): Promise<Place> {
  const { stream, paths } = segment;
  const pending: string[] = [];
  for (const path of paths) {
    const dispatches = dispatchesOf(context, destination, path);
    if (await dispatches.get(context.store, dispatchKey({ segment: key, paths }))) pending.push(path);
  }
  const list = (names: readonly string[]): string => names.map((name) => `"${name}"`).join(', ');
  const number = transaction.number as number;
  const progress =
    pending.length > 0
      ? `Not yet confirmed on ${list(pending)}; the relay keeps trying.`
      : `Confirmed on ${list(paths)}. Each receiver's store has the rest, unless a route dropped it as unwanted.`;
  return {
    state: 'numbered',
    destination,
    transaction: transaction.id,
    stream,
    number,
    numberedAt: readSegmentKey(key).numberedAt,
    confirmed: Object.fromEntries(paths.map((path) => [path, !pending.includes(path)])),
    why: `It is number ${number} of stream ${stream}. ${progress}`,
  };
}

async function receivedAs(context: Context, ids: readonly string[], asked: string): Promise<Place[]> {
  const { store, name } = context;
  const subscriptions = new Map<string, Registered | undefined>([[namespaces.unsendable(name), undefined]]);
  for (const { key, value } of await registrationsOf(context).all(store)) {
    subscriptions.set(key, value);
    if (value.group === undefined) subscriptions.set(namespaces.passed(value.destination), value);
  }
  const places: Place[] = [];
  for (const [namespace, subscription] of subscriptions) {
    const [row] = await store.get('held', namespace, ids);
    const [transaction] = subscription && !row ? await recorded(store, namespace, ids) : [];
    if (row) places.push(await heldAs(context, row));
    if (!subscription || transaction === undefined) continue;
    const { destination, group } = subscription;
    const [passedOver] = (
      await passedOverOf(context).getMany(
        store,
        [...new Set([asked, transaction])].map((id) => `${namespace} ${id}`),
      )
    ).values();
    const state = passedOver?.value ?? 'handled';
    const edits = (await editsOf(context).get(store, editsKey({ namespace, transaction })))?.value.edits.map(
      ({ position, at, original }) => ({ position, at, original: bodyOrBytes(original) }),
    );
    places.push({
      state,
      destination,
      group,
      transaction,
      why: `The ledger of "${namespace}" has it as done: ${ENDINGS[state]}${edits ? ' An operator had edited it.' : ''}`,
      ...(edits && { edits }),
    });
  }
  return places;
}

async function heldAs(context: Context, row: HeldRow): Promise<Place> {
  const held = itemOf(row);
  const chain = await new Chains(context).of(row);
  const { destination, transaction } = held;
  return { state: 'held', destination, transaction, held, ...chain, why: whyHeld(held, chain) };
}

function whyHeld({ reason, error }: HeldItem, chain: Chain): string {
  const quoted = (text: string | undefined): string => (text ? ` (${text})` : '');
  if (!HELD_REASONS.includes(reason)) {
    return (reason as string) === 'staged'
      ? 'It came ahead of its commit, and waits for that.'
      : 'An operator discarded it, and it keeps its place until its turn.';
  }
  if (reason !== 'waiting') return `It is held as ${reason}${quoted(error)}. ${EXPLANATIONS[reason]}`;
  if (chain.missing !== undefined)
    return `It waits for ${chain.missing}, which has not come. Have its sender resend that, or skip the key.`;
  const cause = causeIn(chain);
  if (!cause) return 'It waits for its turn.';
  return `It waits for ${cause.transaction}, which is held as ${cause.reason}${quoted(cause.error)} with id ${cause.id}.`;
}

/** No index has the ids that senders chose, so this reads held messages, newest first. */
async function heldWithOwnId(context: Context, id: string, deadline: number): Promise<HeldRow | 'late' | undefined> {
  const { store, runtime } = context;
  const read = (last: HeldRow | undefined, limit: number): Promise<HeldRow[]> =>
    store.scan('held', { reasons: HELD_REASONS, after: last?.id, limit, reverse: true });
  for await (const rows of paged(SEARCH_PAGE, read)) {
    for await (const { row, pages } of withParts(
      store,
      rows.filter((each) => !commitRecordIn(each)?.derivedIds),
    )) {
      for await (const page of pages) {
        if (page.some(({ fragment }) => fragment.letters.some((message) => message.id === id))) return row;
        if (runtime.elapsed() > deadline) return 'late';
      }
    }
    if (runtime.elapsed() > deadline) return 'late';
  }
  return undefined;
}
