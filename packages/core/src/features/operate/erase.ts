import * as v from 'valibot';
import type { Context } from '../../environment/context.ts';
import { isReplyDestination, nameSchema, namespaces, replyDestination } from '../../model/names.ts';
import { validate } from '../../model/validate.ts';
import type { StoredMessage } from '../../model/wire/fragment.ts';
import { readRoutes } from '../../send/routes.ts';
import { sendersOf } from '../../send/sent.ts';
import { type Entry, Records, untilWon } from '../../storage/records.ts';
import { paged } from '../../support/collections.ts';
import { endingUnsent, eraseResponses, withoutResponse } from '../requests/erase.ts';
import { eraseHeld } from './erase-held.ts';
import { SentEraser } from './erase-sent.ts';
import { type Erased, type Erasure, keyOf, placeholderFor } from './erasure.ts';
import type { Operator } from './held-changes.ts';
import { EDITS, type Edited, editsOf } from './held-edit.ts';
import { bodyOrBytes } from './held-view.ts';

export interface EraseOptions {
  readonly destination: string;
  readonly key: string;
}

/** An extension's part in `erase`. */
export interface Eraser {
  /** Whether it answers for the set of records with this name. */
  covers(records: string): boolean;
  /**
   * Called for each `bus` that has such records in the store. Resolves to how many records it erased. `eraseMessages` is for
   * those that it has sent under no key.
   */
  erase(options: EraseOptions & { readonly bus: string }, eraseMessages: EraseMessages): Promise<number>;
}

export type EraseMessages = (
  destination: string,
  type: string,
  isChosen: (message: { body: unknown; headers: Readonly<Record<string, string>> }) => boolean,
) => Promise<void>;

const eraseSchema = v.strictObject({ destination: nameSchema, key: v.string() });

/** It is many commits. If it fails halfway, calling it again finishes the work. */
export async function erase(operator: Operator, erasers: readonly Eraser[], options: EraseOptions): Promise<Erased> {
  const { context } = operator;
  const { destination, key } = validate(eraseSchema, options, 'erase');
  const erased: Erased = { removed: 0, undelivered: 0, torn: [], unreadable: [], unreached: [] };
  const sets = await recordSets(context);
  const published = (await sendersOf(context).all(context.store)).map((sender) => sender.key);
  const names = new Set([context.name, ...published, ...sets.map(({ bus }) => bus)]);
  const senders = [...names].map((name): Context => ({ ...context, name }));
  const run = async (erasure: Erasure): Promise<void> => {
    for (const sender of senders)
      await new SentEraser(sender, erasure, erased, endingUnsent(sender, erasure.destination)).run();
    await eraseHeld(operator, erasure, erased);
  };
  const erasing = (isChosen: (message: StoredMessage) => boolean) => (message: StoredMessage) =>
    isChosen(message) ? placeholderFor(message) : undefined;

  const hasKey = (message: StoredMessage): boolean => keyOf(message) === key;
  await run({ destination, key, hint: `"key":${JSON.stringify(key)}`, replace: erasing(hasKey) });
  await eraseOriginals(context, { destination, key }, erased);

  const fingerprints = new Map<string, string>();
  for (const sender of senders) {
    const responses = await eraseResponses(sender, destination, key);
    for (const [id, fingerprint] of responses.fingerprints) fingerprints.set(id, fingerprint);
    erased.removed += responses.removed;
  }
  for (const replies of new Set(
    fingerprints.size > 0 ? (await Promise.all(senders.map(replyDestinations))).flat() : [],
  ))
    await run({
      destination: replies,
      hint: 'fingerprint',
      replace: (message) => withoutResponse(message, fingerprints),
    });

  const eraseMessages: EraseMessages = (to, type, isChosen) =>
    run({
      destination: to,
      hint: `"type":${JSON.stringify(type)}`,
      replace: erasing(
        (it) => it.type === type && it.body !== '' && isChosen({ body: bodyOrBytes(it), headers: it.headers ?? {} }),
      ),
    });
  for (const eraser of erasers) {
    for (const bus of new Set(sets.filter(({ name }) => eraser.covers(name)).map(({ bus }) => bus))) {
      const count = await eraser.erase({ destination, key, bus }, eraseMessages);
      erased.removed += count;
    }
  }
  for (const name of new Set(sets.map(({ name }) => name)))
    if (!erasers.some((eraser) => eraser.covers(name))) erased.unreached.push(name);
  return erased;
}

async function replyDestinations(context: Context): Promise<string[]> {
  const { store, runtime, name } = context;
  const waiting = await store.count('outbox', { sender: name, now: runtime.now() });
  const used = [
    ...waiting.map(({ destination }) => destination),
    ...(await readRoutes(context)).map(([destination]) => destination),
  ];
  return [replyDestination(name), ...used].filter(isReplyDestination);
}

async function eraseOriginals(context: Context, { destination, key }: EraseOptions, erased: Erased): Promise<void> {
  const { store } = context;
  const records = editsOf(context);
  const start = `${EDITS}${destination} `;
  for await (const page of paged<Entry<Edited>>(20, (last, limit) => records.page(store, last?.key ?? start, limit))) {
    const own = page.filter((record) => record.key.startsWith(start));
    for (const { key: name } of own.filter(({ value }) => value.edits.some((edit) => edit.key === key))) {
      erased.removed += await untilWon(async () => {
        const record = await records.get(store, name);
        if (!record) return 0;
        const edits = record.value.edits.filter((edit) => edit.key !== key);
        await store.write({ records: [records.replace(name, record, { edits }, record.dueAt)] });
        return record.value.edits.length - edits.length;
      });
    }
    if (own.length < page.length) return;
  }
}

/** The extensions' sets that have records, of every bus on the store. */
async function recordSets({ store, runtime }: Context): Promise<{ bus: string; name: string }[]> {
  const records = new Records(runtime, 'requests', namespaces.extensions);
  const sets: { bus: string; name: string }[] = [];
  for (let after = ''; ; ) {
    const [first] = await records.outlines(store, { after, limit: 1 });
    if (!first) return sets;
    const [bus = '', name = ''] = first.key.split(' ');
    // Turns and edits are kept here too, under what is no bus's name.
    const isSet = v.is(nameSchema, bus);
    if (isSet) sets.push({ bus, name });
    // Their keys go on with a space, and "!" is the next character.
    after = isSet ? `${bus} ${name}!` : `${bus}!`;
  }
}
