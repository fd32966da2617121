import * as v from 'valibot';
import { labelSchema, nameSchema } from '../../model/names.ts';
import { countSchema } from '../../model/options.ts';

export type Action =
  /** A function that the service was started with. It commits with the firing. */
  | { readonly module: string }
  /** An executable that the service was started with. In `args`, `{body.id}` stands for that field. */
  | { readonly program: string; readonly args?: readonly string[] | undefined }
  /** A copy of the message, sent if and only if the firing commits. */
  | { readonly send: string };

export interface Rule {
  /** Default: `rule 1`, `rule 2` and so on. */
  readonly name?: string | undefined;
  /** A CEL expression over `body`, `headers`, `id`, `type`, `key`, `sender` and `transaction`. Default: always. */
  readonly when?: string | undefined;
  /** Only a rule that stops or consumes can do without. */
  readonly run?: Action | undefined;
  /** After a match, this trigger's later rules are not checked. */
  readonly stop?: boolean | undefined;
  /** After a match, no later rule, trigger or consumer gets the message. */
  readonly consume?: boolean | undefined;
}

export interface Trigger {
  /** A destination's triggers run in the order of their names. */
  readonly name: string;
  readonly destination: string;
  /** Default `concurrent`. One serial trigger makes its whole destination serial. */
  readonly mode?: 'serial' | 'concurrent' | undefined;
  /** Transactions at once on each replica. Default 16; the lowest on a destination counts. */
  readonly concurrency?: number | undefined;
  /** Where what no rule consumed goes, in place of the application's subscription on this store. */
  readonly forward?: string | undefined;
  /** Default: as it was, or `true` for a new trigger. */
  readonly enabled?: boolean | undefined;
  readonly rules: readonly Rule[];
}

export interface StoredTrigger extends Trigger {
  readonly mode: 'serial' | 'concurrent';
  readonly enabled: boolean;
}

export const ruleName = (rule: Pick<Rule, 'name'> | undefined, index: number): string =>
  typeof rule?.name === 'string' ? rule.name : `rule ${index + 1}`;

export const placeOf = (trigger: string, rule: string): string =>
  `trigger ${JSON.stringify(trigger)}, ${/^rule \d+$/.test(rule) ? rule : `rule ${JSON.stringify(rule)}`}`;

const actionSchema = v.pipe(
  v.strictObject({
    module: v.optional(nameSchema),
    program: v.optional(nameSchema),
    args: v.optional(v.array(v.string('must be text; put it in quotes'))),
    send: v.optional(nameSchema),
  }),
  v.check(
    ({ module, program, send }) => [module, program, send].filter(Boolean).length === 1,
    'must have exactly one of module, program and send',
  ),
  v.check(({ program, args }) => !args || !!program, 'has args, which only a program takes'),
  // The type tells actions apart by which property is there.
  v.transform(({ module, program, args, send }) => (program ? { program, args } : module ? { module } : { send })),
);

const ruleSchema = v.pipe(
  v.strictObject({
    name: v.optional(labelSchema(200)),
    when: v.optional(v.string('must be a CEL expression, as text')),
    run: v.optional(actionSchema),
    stop: v.optional(v.boolean('must be true or false')),
    consume: v.optional(v.boolean('must be true or false')),
  }),
  v.check(({ run, stop, consume }) => !!(run || stop || consume), 'does nothing; give it run, stop or consume'),
);

export const triggerSchema = v.pipe(
  v.strictObject({
    name: labelSchema(200),
    destination: nameSchema,
    mode: v.optional(v.picklist(['serial', 'concurrent'])),
    concurrency: v.optional(countSchema),
    forward: v.optional(nameSchema),
    enabled: v.optional(v.boolean('must be true or false')),
    rules: v.pipe(v.array(ruleSchema), v.minLength(1, 'must have a rule')),
  }),
  v.forward(
    v.check(({ mode, concurrency = 1 }) => mode !== 'serial' || concurrency === 1, 'cannot be set in serial mode'),
    ['concurrency'],
  ),
);
