import * as v from 'valibot';
import { complaint, type Destination } from '../../environment/destinations.ts';
import { describeError, TxwireError } from '../../model/errors.ts';
import { countSchema, sendSchema } from '../../model/options.ts';
import { validate } from '../../model/validate.ts';
import { decodeBody, encodeBody } from '../../model/wire/body.ts';
import { type Facts, factsOf } from './cel.ts';
import type { CompiledRule } from './compile.ts';
import type { Rulebook } from './rulebook.ts';
import type { Lack } from './shortcut.ts';
import { type Action, placeOf } from './trigger.ts';

export interface TestMessage {
  body: unknown;
  id?: string | undefined;
  key?: string | undefined;
  type?: string | undefined;
  headers?: Record<string, string> | undefined;
  sender?: string | undefined;
  /** Default: the only message of its transaction. */
  transaction?: { id?: string; position?: number; count?: number } | undefined;
}

export interface RuleOutcome {
  readonly trigger: string;
  readonly rule: string;
  readonly when: string | undefined;
  readonly run: Action | undefined;
  readonly fires: boolean;
  readonly outcome: 'matched' | 'false' | 'missing-field' | 'error' | 'not-checked';
  /** A sentence for people. */
  readonly why: string;
  /** For a program that fires: its arguments, or why the firing would be held. */
  readonly args?: string[];
  readonly error?: string;
}

export interface DryRun {
  /** Every rule of the destination's enabled triggers, in order. */
  readonly rules: RuleOutcome[];
  readonly consumed: boolean;
  /** Where it would be forwarded. If that is nowhere and it is not consumed, the application's subscription gets it. */
  readonly forward: readonly string[];
}

const messageSchema = v.strictObject({
  ...v.pick(sendSchema, ['id', 'key', 'type', 'headers']).entries,
  body: v.unknown(),
  sender: v.optional(v.string()),
  transaction: v.optional(
    v.strictObject({
      id: v.optional(v.string(), 'test'),
      position: v.optional(countSchema, 1),
      count: v.optional(countSchema),
    }),
    {},
  ),
});

export async function dryRun(rulebook: Rulebook, destination: Destination, message: TestMessage): Promise<DryRun> {
  const facts = await factsFor(destination, message);
  const misses = new Map<CompiledRule, Lack | false>();
  const fired = rulebook.match(facts, (rule, lack) => misses.set(rule, lack));
  let last: CompiledRule | undefined;
  const judge = (rule: CompiledRule): Pick<RuleOutcome, 'outcome' | 'why' | 'args' | 'error'> => {
    const miss = misses.get(rule);
    if (miss) return { outcome: miss.missing ? 'missing-field' : 'error', why: `It counts as false: ${miss.why}.` };
    if (miss === false) return { outcome: 'false', why: 'Its condition is false.' };
    if (last && !fired.includes(rule)) {
      const did = last.consume ? 'consumed the message' : 'stopped the trigger';
      return { outcome: 'not-checked', why: `It is not checked: ${placeOf(last.trigger, last.name)} ${did}.` };
    }
    last = rule;
    const why = rule.when === undefined ? 'It has no condition.' : 'Its condition is true.';
    return { outcome: 'matched', why, ...argumentsOf(rule, facts) };
  };
  const rules = rulebook.triggers
    .flatMap(({ rules }) => rules)
    .map((rule) => {
      const { trigger, name, when, run } = rule;
      return { trigger, rule: name, when, run, fires: fired.includes(rule), ...judge(rule) };
    });
  const consumed = fired.at(-1)?.consume === true;
  return { rules, consumed, forward: consumed ? [] : rulebook.forward };
}

/** The body goes the way of a real one: through JSON, and then the destination's schema. */
async function factsFor({ name, schemaFor }: Destination, message: TestMessage): Promise<Facts> {
  const { id = 'test', key, type, sender, headers = {}, ...rest } = validate(messageSchema, message, 'triggers.test');
  const { position, count = position } = rest.transaction;
  const value = decodeBody(encodeBody(rest.body));
  const result = (await schemaFor(type)?.['~standard'].validate(value)) ?? { value, issues: undefined };
  if (result.issues) throw new TxwireError('INVALID_MESSAGE', `The schema of "${name}" refuses ${complaint(result)}`);
  const transaction = { id: rest.transaction.id, position, count };
  return factsOf({ id, body: result.value, key, type, sender, headers, transaction });
}

function argumentsOf({ run, args }: CompiledRule, facts: Facts): Pick<RuleOutcome, 'args' | 'error'> {
  try {
    return run && 'program' in run ? { args: args(facts) } : {};
  } catch (error) {
    return { error: describeError(error) };
  }
}
