import type { ASTNode, Environment } from '@marcbachmann/cel-js';
import { describeError } from '../errors.ts';
import type { Message } from '../message.ts';
import { Lack, shortcutOf } from './shortcut.ts';

/** CEL keeps `type` for the type of types. The stand-in is as long, so that positions in errors stay right. */
const TYPE = '_typ';

/** What an expression can see of a message. */
export type Facts = ReturnType<typeof factsOf>;

/** Gives a value, or a `Lack` that says why there is none. It never throws. */
export type Expression = (facts: Facts) => unknown;

/** Both throw an `Error` that says what is wrong with the text. */
export interface Cel {
  condition(text: string): Expression;
  value(text: string): Expression;
}

export function factsOf({ id, body, headers, type, key, sender, transaction }: Omit<Message, 'attempt' | 'native'>) {
  const { position, count } = transaction;
  return {
    id,
    body,
    headers,
    [TYPE]: type ?? '',
    key: key ?? '',
    sender: sender ?? '',
    transaction: {
      id: transaction.id,
      position: BigInt(position),
      count: BigInt(count),
      first: position === 1,
      last: position === count,
    },
  };
}

let loading: Promise<Cel> | undefined;

/** The library is loaded on first use, so that a bus without triggers does not pay for it. */
export function loadCel(): Promise<Cel> {
  loading ??= import('@marcbachmann/cel-js').then(({ Environment }) => {
    const environment = declare(new Environment({ homogeneousAggregateLiterals: false, enableOptionalTypes: true }));
    return {
      condition: (text) => compile(environment, text, true),
      value: (text) => compile(environment, text, false),
    };
  });
  return loading;
}

const ARITHMETIC: Record<string, (a: number, b: number) => number> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => a / b,
  '%': (a, b) => a % b,
};

function declare(environment: Environment): Environment {
  for (const name of ['id', TYPE, 'key', 'sender']) environment.registerVariable(name, 'string');
  // Every JSON number is a double, and `body.cents * 2` should not need to be written with 2.0.
  for (const [operator, apply] of Object.entries(ARITHMETIC)) {
    const mixed = (a: unknown, b: unknown): number => apply(Number(a), Number(b));
    environment.registerOperator(`double ${operator} int: double`, mixed);
    environment.registerOperator(`int ${operator} double: double`, mixed);
  }
  return environment
    .registerVariable('body', 'dyn')
    .registerVariable('headers', 'map<string, string>')
    .registerVariable({
      name: 'transaction',
      schema: { id: 'string', position: 'int', count: 'int', first: 'bool', last: 'bool' },
    });
}

function compile(environment: Environment, text: string, isCondition: boolean): Expression {
  const run = parse(environment, text, isCondition);
  const evaluate = (facts: Facts, retried = false): unknown => {
    try {
      const value = run(facts);
      if (!isCondition || typeof value === 'boolean') return value;
      return new Lack(value === null, 'it gives neither true nor false');
    } catch (error) {
      const { code, summary = '', node } = error as CelError;
      // The library tells objects apart by `constructor`, which a message is free to use as a field's name.
      if (code === 'unsupported_type' && !retried)
        return evaluate({ ...facts, body: asMaps(facts.body), headers: asMaps(facts.headers) } as Facts, true);
      const part = node ? text.slice(node.start, node.end) : text;
      if (code === 'no_such_key' || code === 'index_out_of_bounds') return new Lack(true, `${part} is missing`);
      if (/\bnull\b/.test(summary)) return new Lack(true, `${part} meets a null`);
      // Other messages than this one can quote the body.
      return new Lack(false, `${part} cannot be worked out (${code === 'no_such_overload' ? summary : code})`);
    }
  };
  const shortcut = isCondition ? shortcutOf(run.ast, text) : undefined;
  return shortcut ? (facts) => shortcut(facts) ?? evaluate(facts) : evaluate;
}

interface CelError {
  code?: string;
  summary?: string;
  range?: { start: number };
  node?: { start: number; end: number };
}

function parse(environment: Environment, text: string, isCondition: boolean): ReturnType<Environment['parse']> {
  try {
    let renamed = text;
    for (const { op, args, start } of nodesOf(environment.parse(text).ast)) {
      if (op === 'id' && args === 'type') renamed = renamed.slice(0, start) + TYPE + renamed.slice(start + TYPE.length);
    }
    const run = environment.parse(renamed);
    const { error, type } = run.check();
    if (error) throw error;
    if (isCondition && type !== 'bool' && type !== 'dyn') throw new Error(`it gives ${type}, not true or false`);
    for (const node of nodesOf(run.ast)) {
      const [pattern] = node.op === 'rcall' && node.args[0] === 'matches' ? node.args[2] : [];
      if (pattern?.op === 'value') new RegExp(String(pattern.args));
    }
    return run;
  } catch (error) {
    const { summary, range } = error as CelError;
    throw new Error(`${summary ?? describeError(error)}${range ? `, at character ${range.start + 1}` : ''}`);
  }
}

function nodesOf(tree: unknown): ASTNode[] {
  if (Array.isArray(tree)) return tree.flatMap(nodesOf);
  const node = tree as ASTNode | null;
  return node?.op ? [node, ...nodesOf(node.args)] : [];
}

function asMaps(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(asMaps);
  if (typeof value !== 'object' || value === null || value instanceof Date || value instanceof Uint8Array) return value;
  return new Map(Object.entries(value).map(([name, item]) => [name, asMaps(item)]));
}
