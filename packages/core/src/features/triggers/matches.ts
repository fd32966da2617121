import { RE2JS } from 're2js';
import { describeError } from '../../model/errors.ts';

const CACHED_PATTERNS = 10_000;
/** RE2's time is the pattern's size times the text's length, and a message may supply both. */
const MAX_COMPUTED_LENGTH = 256;
const MAX_COMPUTED_STEPS = 20_000_000;

const cache = new Map<string, RE2JS>();

function compile(pattern: string): RE2JS {
  try {
    return RE2JS.compile(pattern);
  } catch (error) {
    const message = `"matches" takes an RE2 regular expression, which has no lookaround or backreferences (${describeError(error)})`;
    throw fault('invalid_regular_expression', message);
  }
}

/** Throws for a pattern that RE2 refuses. */
export function compileLiteral(pattern: string): RE2JS {
  const cached = cache.get(pattern);
  if (cached) return cached;
  const compiled = compile(pattern);
  if (cache.size >= CACHED_PATTERNS) cache.clear();
  cache.set(pattern, compiled);
  return compiled;
}

/** Whether the pattern is found anywhere in the text, in time that is linear in the text. */
export const matchesLiteral = (text: string, pattern: string): boolean => compileLiteral(pattern).test(text);

/** The same for a pattern that the rule works out, and so may come from the message. */
export function matchesComputed(text: string, pattern: string): boolean {
  // It is not cached, or messages could fill the memory with large programs.
  const compiled = pattern.length <= MAX_COMPUTED_LENGTH && compile(pattern);
  if (compiled && compiled.programSize() * text.length <= MAX_COMPUTED_STEPS) return compiled.test(text);
  throw fault('regular_expression_too_large', 'The pattern is too large for this text.');
}

const fault = (code: string, message: string): Error => Object.assign(new Error(message), { code });
