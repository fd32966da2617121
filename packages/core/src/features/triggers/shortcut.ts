import type { ASTNode } from '@marcbachmann/cel-js';
import { MATCHES } from './stand-ins.ts';

/** Why an expression has no value for a message. */
export class Lack {
  /** A field is absent or null, which is ordinary. Otherwise the rule and the message disagree about a type. */
  readonly missing: boolean;
  readonly why: string;

  constructor(missing: boolean, why: string) {
    this.missing = missing;
    this.why = why;
  }
}

/** Gives `undefined` where only the library can tell. */
type Shortcut = (facts: object) => boolean | Lack | undefined;

type Scalar = string | number | boolean;

const COMPARISONS: Record<string, (a: Scalar, b: Scalar) => boolean> = {
  '==': (a, b) => a === b,
  '!=': (a, b) => a !== b,
  '<': (a, b) => a < b,
  '<=': (a, b) => a <= b,
  '>': (a, b) => a > b,
  '>=': (a, b) => a >= b,
};
const OPERATORS = ['in', '+', '-', '*', '/', '%'];
const FUNCTIONS = [
  'startsWith',
  'endsWith',
  'contains',
  'exists',
  'all',
  'size',
  'int',
  'double',
  'string',
  ...Object.values(MATCHES),
];
const ABSENT = Symbol('absent');

/**
 * Answers the commonest conditions, a field against a literal, without the library. That reports a missing field by
 * throwing, which costs a tenth of a whole message, and on a destination with many rules most fields are missing.
 */
export function shortcutOf(node: ASTNode, text: string): Shortcut | undefined {
  if (node.op === '&&' || node.op === '||') {
    const [left, right] = node.args.map((side) => shortcutOf(side, text));
    const decisive = node.op === '||';
    return (facts) => {
      const first = left?.(facts);
      if (first === decisive) return decisive;
      const second = right?.(facts);
      if (second === decisive) return decisive;
      if (first === undefined || second === undefined) return undefined;
      return first instanceof Lack ? first : second;
    };
  }
  const compare = COMPARISONS[node.op];
  const [field, other] = compare ? (node.args as [ASTNode, ASTNode]) : [node];
  const literal = other && literalOf(other);
  if (pathOf(node)) return onField(node, text, (value) => (typeof value === 'boolean' ? value : undefined));
  if (compare && pathOf(field) && (typeof literal === 'number' || (literal !== undefined && /^[=!]=$/.test(node.op))))
    return onField(field, text, (value) =>
      typeof value === typeof literal ? compare(value as Scalar, literal) : undefined,
    );
  return onField(firstOperand(node), text, () => undefined);
}

/** The part that is evaluated first, and without which the whole has no value. */
function firstOperand(node: ASTNode): ASTNode {
  if (node.op === '!_') return firstOperand(node.args);
  if (node.op in COMPARISONS || OPERATORS.includes(node.op))
    return firstOperand((node.args as ASTNode[])[0] as ASTNode);
  if (node.op === 'rcall' && FUNCTIONS.includes(node.args[0])) return firstOperand(node.args[1]);
  const argument = node.op === 'call' && FUNCTIONS.includes(node.args[0]) && node.args[1][0];
  return argument ? firstOperand(argument) : node;
}

function onField(node: ASTNode, text: string, judge: (value: unknown) => boolean | undefined): Shortcut | undefined {
  const path = pathOf(node);
  if (!path) return undefined;
  const lack = new Lack(true, `${text.slice(node.start, node.end)} is missing`);
  return (facts) => {
    const value = read(facts, path);
    return value === ABSENT ? lack : value === undefined ? undefined : judge(value);
  };
}

/** Gives `undefined` on meeting anything but a plain object on the way. */
function read(facts: object, path: readonly string[]): unknown {
  let value: unknown = facts;
  for (const name of path) {
    if ((value as object | undefined)?.constructor !== Object) return undefined;
    if (!Object.hasOwn(value as object, name)) return ABSENT;
    value = (value as Record<string, unknown>)[name];
  }
  return value;
}

function pathOf(node: ASTNode): string[] | undefined {
  if (node.op === 'id')
    return /^(body|headers|id|_typ|key|sender|transaction)$/.test(node.args) ? [node.args] : undefined;
  if (node.op !== '.' && node.op !== '[]') return undefined;
  const name = node.op === '.' ? node.args[1] : literalOf(node.args[1]);
  const parent = pathOf(node.args[0]);
  return parent && typeof name === 'string' ? [...parent, name] : undefined;
}

function literalOf({ op, args }: ASTNode): Scalar | undefined {
  if (op !== 'value') return undefined;
  if (typeof args === 'bigint') return Number.isSafeInteger(Number(args)) ? Number(args) : undefined;
  return typeof args === 'object' ? undefined : (args as Scalar);
}
