import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { StoredTrigger, TriggerModule } from '@txwire/core';
import { describeError } from '@txwire/core/adapter';
import { EXIT, type ExitCode, Failure } from '../failure.ts';
import { readText, STANDARD_INPUT } from '../files.ts';
import { parseJson } from '../json-lines.ts';
import { answer, note, print, printTable } from '../output.ts';
import { publishing } from '../publishing.ts';
import { stopped, withBus } from '../session.ts';
import type { Invocation } from '../settings.ts';

function printTriggers(triggers: readonly StoredTrigger[]): void {
  if (triggers.length === 0) print('There are no triggers. Add some with "txwire triggers apply FILE".');
  else
    printTable(
      ['TRIGGER', 'DESTINATION', 'MODE', 'RULES', 'STATE'],
      triggers.map((it) => [it.name, it.destination, it.mode, it.rules.length, it.enabled ? 'enabled' : 'disabled']),
    );
}

/** Reads `NAME=VALUE` flags. */
function pairs(flag: string, texts: readonly string[] = []): [string, string][] {
  return texts.map((text) => {
    const [, name, value] = /^([^=]+)=(.+)$/s.exec(text) ?? [];
    if (name === undefined || value === undefined) throw new Failure(`${flag} takes a name, then =, then a value.`);
    return [name, value];
  });
}

export function apply(invocation: Invocation, path: string): Promise<ExitCode> {
  return withBus(invocation, { create: true }, async (bus) => {
    answer(invocation, await bus.triggers.load(path), printTriggers);
    note('While a destination has enabled triggers, its messages wait for a trigger service ("txwire triggers run").');
    return EXIT.ok;
  });
}

export function list(invocation: Invocation): Promise<ExitCode> {
  return withBus(invocation, {}, async (bus) => {
    answer(invocation, await bus.triggers.list(), printTriggers);
    return EXIT.ok;
  });
}

export function change(verb: 'enable' | 'disable' | 'remove') {
  return (invocation: Invocation, name: string): Promise<ExitCode> =>
    withBus(invocation, {}, async (bus) => {
      await bus.triggers[verb](name);
      answer(invocation, { [`${verb}d`]: name }, () => print(`Trigger "${name}" is ${verb}d.`));
      return EXIT.ok;
    });
}

interface TestFlags extends Invocation {
  readonly file?: string;
  readonly key?: string;
  readonly type?: string;
  readonly sender?: string;
  readonly header?: string[];
}

export async function test(flags: TestFlags, destination: string, text: string | undefined): Promise<ExitCode> {
  const { file, key, type, sender } = flags;
  const json = text ?? (await readText(STANDARD_INPUT, flags.stop));
  const body = parseJson(json, 'The body', `Put it in single quotes, as in '{"cents": 900}'.`);
  const headers = Object.fromEntries(pairs('--header', flags.header));
  return withBus(flags, { scratch: file !== undefined }, async (bus) => {
    const result = await bus.triggers.test(destination, { body, key, type, sender, headers }, { file });
    answer(flags, result, ({ rules, consumed, forward }) => {
      if (rules.length === 0) return print(`No enabled trigger is for "${destination}".`);
      printTable(
        ['TRIGGER', 'RULE', 'FIRES', 'RUNS', 'WHY'],
        rules.map(({ trigger, rule, fires, run, args, why, error }) => {
          const action = run && JSON.stringify(args ? { ...run, args } : run);
          return [trigger, rule, fires ? { text: 'yes', style: 'green' } : 'no', action, error ?? why];
        }),
      );
      print();
      const next = forward.length > 0 ? forward.join(', ') : "the application's subscription";
      print(consumed ? 'The message would be consumed.' : `The message would go on to ${next}.`);
    });
    return EXIT.ok;
  });
}

interface RunFlags extends Invocation {
  readonly module?: string[];
  readonly program?: string[];
  readonly destination?: string[];
  readonly maxAttempts?: number;
  readonly timeoutMs?: number;
}

export async function run(flags: RunFlags): Promise<ExitCode> {
  const { destination: destinations, maxAttempts, timeoutMs } = flags;
  const programs = Object.fromEntries(pairs('--program', flags.program));
  const modules: Record<string, TriggerModule> = {};
  for (const [name, path] of pairs('--module', flags.module)) modules[name] = await importModule(name, path);
  return withBus(flags, { ...publishing(true), create: true }, async (bus) => {
    await bus.triggers.start({ modules, programs, destinations, maxAttempts, timeoutMs });
    note('Running the stored triggers, and following changes to them. Ctrl-C ends this.');
    await stopped(flags.stop);
    return EXIT.ok;
  });
}

async function importModule(name: string, path: string): Promise<TriggerModule> {
  const exported = await import(pathToFileURL(resolve(path)).href).catch((error) => {
    throw new Failure(`Cannot load module "${name}" from ${path}: ${describeError(error)}`);
  });
  const found = exported[name] ?? exported.default;
  if (typeof found === 'function') return found;
  throw new Failure(`${path} must export a function, as "${name}" or by default.`);
}
