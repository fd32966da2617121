import { type ASTNode, Environment } from '@marcbachmann/cel-js';
import { describeError } from '../../model/errors.ts';
import type { Cel, Expression, Facts } from './cel.ts';
import { compileLiteral, matchesComputed, matchesLiteral } from './matches.ts';
import { Lack, shortcutOf } from './shortcut.ts';
import { DURATION, MATCHES, TYPE } from './stand-ins.ts';

export function createCel(): Cel {
  const environment = declare(new Environment({ homogeneousAggregateLiterals: false, enableOptionalTypes: true }));
  return {
    condition: (text) => compile(environment, text, true),
    value: (text) => compile(environment, text, false),
  };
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
    .registerFunction(`${DURATION}(string): google.protobuf.Duration`, boundedDuration())
    .registerFunction(`string.${MATCHES.literal}(string): bool`, matchesLiteral)
    .registerFunction(`string.${MATCHES.computed}(string): bool`, matchesComputed)
    .registerVariable('body', 'dyn')
    .registerVariable('headers', 'map<string, string>')
    .registerVariable({
      name: 'transaction',
      schema: { id: 'string', position: 'int', count: 'int', first: 'bool', last: 'bool' },
    });
}

const MAX_DURATION_LENGTH = 64;

function boundedDuration(): (text: string) => unknown {
  const read = new Environment().registerVariable('text', 'string').parse('duration(text)');
  return (text) => {
    try {
      if (text.length <= MAX_DURATION_LENGTH) return read({ text });
    } catch {
      // The library's error has positions in the expression above, not in the rule.
    }
    throw Object.assign(new Error('It is not a duration.'), { code: 'invalid_duration' });
  };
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
      return new Lack(
        false,
        `${part} cannot be worked out (${code === 'no_such_overload' ? asWritten(summary) : code})`,
      );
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
    const run = environment.parse(withStandIns(text, environment.parse(text).ast));
    const { error, type } = run.check();
    if (error) throw error;
    if (isCondition && type !== 'bool' && type !== 'dyn') throw new Error(`it gives ${type}, not true or false`);
    return run;
  } catch (error) {
    const { summary, range } = error as CelError;
    throw new Error(`${asWritten(summary ?? describeError(error))}${range ? `, at character ${range.start + 1}` : ''}`);
  }
}

/** What can come between a receiver and its method's name: brackets that close, the dot, space and comments. */
const BEFORE_METHOD = /^(?:[\s).]|\/\/[^\n]*)*/;

/** Throws for a literal pattern that RE2 refuses. */
function withStandIns(text: string, tree: ASTNode): string {
  let result = text;
  const swap = (start: number, name: string, standIn: string): void => {
    if (!text.startsWith(name, start)) throw new Error(`"${name}" is not at character ${start + 1}`);
    result = result.slice(0, start) + standIn + result.slice(start + name.length);
  };
  for (const node of nodesOf(tree)) {
    if (node.op === 'id' && node.args === 'type') swap(node.start, 'type', TYPE);
    if (node.op === 'call' && node.args[0] === 'duration') swap(node.start, 'duration', DURATION);
    if (node.op !== 'rcall' || node.args[0] !== 'matches') continue;
    const [, { end }, [pattern]] = node.args;
    const literal = pattern?.op === 'value' && typeof pattern.args === 'string' && compileLiteral(pattern.args);
    const gap = BEFORE_METHOD.exec(text.slice(end))?.[0] ?? '';
    swap(end + gap.length, 'matches', literal ? MATCHES.literal : MATCHES.computed);
  }
  return result;
}

const asWritten = (message: string): string =>
  message
    .replaceAll(MATCHES.literal, 'matches')
    .replaceAll(MATCHES.computed, 'matches')
    .replaceAll(DURATION, 'duration');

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
