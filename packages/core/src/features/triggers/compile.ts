import * as v from 'valibot';
import { describeError, TxwireError } from '../../model/errors.ts';
import { validate } from '../../model/validate.ts';
import { type Arguments, compileArgument } from './arguments.ts';
import type { Cel, Expression } from './cel.ts';
import { placeOf, type Rule, ruleName, type Trigger, triggerSchema } from './trigger.ts';

export type Path = readonly (string | number)[];

/** A trigger as it was given, before any check. */
export interface Source {
  readonly input: unknown;
  /** The file and line of a place in it, or else the call that it came by. */
  locate(path: Path): string;
}

export interface CompiledRule extends Rule {
  readonly name: string;
  readonly trigger: string;
  /** Stays the same when other rules are added or moved. */
  readonly identity: string;
  readonly condition: Expression | undefined;
  readonly args: Arguments;
}

export interface Compiled {
  readonly trigger: Trigger;
  readonly rules: readonly CompiledRule[];
  /** The error for a fault at that place in it. */
  refuse(path: Path, fault: string): TxwireError;
}

export const given = (input: unknown, call: string): Source => ({ input, locate: () => call });

/** Checks triggers and compiles their expressions. The first fault is `INVALID_TRIGGER`, with its rule and line. */
export function compileAll(cel: Cel, sources: readonly Source[]): Compiled[] {
  const names = new Set<string>();
  return sources.map((source) => {
    const compiled = compile(cel, source);
    if (names.has(compiled.trigger.name)) throw compiled.refuse(['name'], 'is that of an earlier trigger too');
    names.add(compiled.trigger.name);
    return compiled;
  });
}

function compile(cel: Cel, source: Source): Compiled {
  const refuse = (path: Path, fault: string): TxwireError => refusal(source, path, fault);
  const trigger = check(source);
  const loop = 'is the destination of the trigger itself, which would fire again for ever';
  if (trigger.forward === trigger.destination) throw refuse(['forward'], loop);
  const identities = new Set<string>();
  const rules = trigger.rules.map((rule, index): CompiledRule => {
    const { when, run } = rule;
    const at = <T>(path: Path, build: () => T): T => {
      try {
        return build();
      } catch (error) {
        throw refuse(['rules', index, ...path], `is not valid: ${describeError(error)}`);
      }
    };
    if (run && 'send' in run && run.send === trigger.destination) throw refuse(['rules', index, 'run', 'send'], loop);
    let identity = JSON.stringify([trigger.name, rule.name ?? run]);
    if (rule.name && identities.has(identity)) throw refuse(['rules', index, 'name'], 'is that of an earlier rule too');
    while (identities.has(identity)) identity += '+';
    identities.add(identity);
    const templates = (run && 'program' in run && run.args) || [];
    const args = templates.map((template, position) =>
      at(['run', 'args', position], () => compileArgument(cel, template, templates.slice(0, position).includes('--'))),
    );
    return {
      name: ruleName(rule, index),
      trigger: trigger.name,
      identity,
      when,
      run,
      stop: rule.stop,
      consume: rule.consume,
      condition: when === undefined ? undefined : at(['when'], () => cel.condition(when)),
      args: (facts) => args.map((argument) => argument(facts)),
    };
  });
  return { trigger, rules, refuse };
}

function check(source: Source): Trigger {
  try {
    return validate(triggerSchema, source.input, '') as Trigger;
  } catch (error) {
    const [issue] = v.safeParse(triggerSchema, source.input, { abortEarly: true }).issues ?? [];
    const path = issue?.path?.map(({ key }) => key as string | number) ?? [];
    const prefix = path.length > 0 ? `: "${path.join('.')}" ` : ': ';
    throw refusal(source, path, (error as Error).message.slice(prefix.length));
  }
}

function refusal({ input, locate }: Source, path: Path, fault: string): TxwireError {
  const { name, rules } = Object(input) as Partial<Trigger>;
  const trigger = typeof name === 'string' ? name : '(no name)';
  const index = path[0] === 'rules' ? path[1] : undefined;
  const inRule = typeof index === 'number';
  const place = inRule ? placeOf(trigger, ruleName(rules?.[index], index)) : `trigger ${JSON.stringify(trigger)}`;
  const field = path.slice(inRule ? 2 : 0).join('.');
  return new TxwireError('INVALID_TRIGGER', `${locate(path)}: ${place}${field ? `: "${field}"` : ''} ${fault}.`);
}
