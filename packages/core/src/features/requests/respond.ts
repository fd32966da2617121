import * as v from 'valibot';
import type { Context } from '../../environment/context.ts';
import { PermanentError, TxwireError } from '../../model/errors.ts';
import { namespaces } from '../../model/names.ts';
import { validate } from '../../model/validate.ts';
import { idSchema } from '../../model/wire/fragment.ts';
import { untilWon } from '../../storage/records.ts';
import type { Held } from '../operate/held.ts';
import { fingerprintOf, type Response, refusalOf, requestKey, responseOf, servedOf } from './record.ts';

type Needs = Pick<Context, 'destinations' | 'retention' | 'runtime' | 'store'>;

/** An outside processor's late answer. A refusal reaches the caller as a `PermanentError`. */
export type LateAnswer<Result = unknown> =
  { readonly ok: true; readonly value?: Result } | { readonly ok: false; readonly error: { readonly message: string } };

const answerSchema = v.variant('ok', [
  v.strictObject({ ok: v.literal(true), value: v.optional(v.unknown()) }),
  v.strictObject({ ok: v.literal(false), error: v.object({ message: v.string() }) }),
]);

/**
 * Stores the answer beside the dispatch, and wakes the request, whose next attempt makes it the response. Resolves to false if
 * the request already has another.
 */
export async function respond(context: Needs, held: Held, to: string, id: string, given: LateAnswer): Promise<boolean> {
  const { store, destinations } = context;
  const served = servedOf(context);
  const key = requestKey(destinations.named(to).name, validate(idSchema, id, 'requests.respond: the id'));
  const outcome = validate(answerSchema, given, 'requests.respond: the outcome');
  const answer = outcome.ok ? responseOf(outcome.value) : refusalOf(new PermanentError(outcome.error.message));
  const record = await untilWon(async () => {
    const found = await served.get(store, key);
    if (!found)
      throw new TxwireError(
        'UNKNOWN_REQUEST',
        `No request "${id}" to "${to}" was dispatched from this store, or its response is no longer kept.`,
      );
    const value = { answer, ...found.value };
    // It writes even for a repeat, since the first answer may be visible and not yet durable.
    await store.write({
      records: (found.value.response ?? found.value.answer) ? [] : [served.replace(key, found, value)],
    });
    return value;
  });
  if (!record.response && record.transaction) {
    for (const namespace of [namespaces.subscription(to, undefined), namespaces.passed(to)]) {
      const [row] = await store.get('held', namespace, [record.transaction]);
      if (row && ['waiting', 'retrying', 'failed'].includes(row.reason)) await held.retry(row.id);
    }
  }
  return isSame(record.response ?? (record.answer as Response), answer);
}

function isSame(a: Response, b: Response): boolean {
  const text = ({ value, error }: Response): string => JSON.stringify([value && fingerprintOf(value), error?.message]);
  return text(a) === text(b);
}
