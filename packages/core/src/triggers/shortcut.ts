import type { ASTNode } from '@marcbachmann/cel-js';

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
const TEXT_TESTS = ['startsWith', 'endsWith', 'contains', 'matches'];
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
  if (compare) {
    const [field, other] = node.args as [ASTNode, ASTNode];
    const literal = literalOf(other);
    const comparable = typeof literal === 'number' || (literal !== undefined && ['==', '!='].includes(node.op));
    return onField(field, text, (value) =>
      comparable && typeof value === typeof literal ? compare(value as Scalar, literal as Scalar) : undefined,
    );
  }
  if (node.op === 'in') return onField(node.args[0], text, () => undefined);
  if (node.op === 'rcall' && TEXT_TESTS.includes(node.args[0])) return onField(node.args[1], text, () => undefined);
  return onField(node, text, (value) => (typeof value === 'boolean' ? value : undefined));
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
