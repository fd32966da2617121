import * as v from 'valibot';

/** Types are words joined by dots. In a pattern, as on a topic exchange, `*` is one word, and `#` is any number or none. */
export function matchesType(pattern: string, type: string): boolean {
  if (pattern === type || pattern === '#') return true;
  if (!isPattern(pattern) || type === '') return false;
  const words = type.split('.');
  // Whether the pattern so far can cover exactly that many words.
  let covers = [true, ...words.map(() => false)];
  for (const part of pattern.split('.')) {
    const [before, least] = [covers, covers.indexOf(true)];
    covers = before.map((_, count) =>
      part === '#'
        ? least >= 0 && count >= least
        : before[count - 1] === true && (part === '*' || part === words[count - 1]),
    );
  }
  return covers[words.length] === true;
}

export const isPattern = (text: string): boolean => /(^|\.)[*#](\.|$)/.test(text);

/** `order*` would match only itself, and have every other type ignored. */
export const patternSchema = v.pipe(
  v.string(),
  v.regex(/^(?!.*([^.]\*|\*[^.]))/s, 'has a * inside a word. In a pattern it stands for a whole word, as in "order.*"'),
);

/** Finds the value for a type: under its own name, or else under the first pattern that it fits. */
export function lookUpByType<T>(values: Readonly<Record<string, T>>): (type: string | undefined) => T | undefined {
  const exact = new Map(Object.entries(values));
  const patterns = [...exact].filter(([pattern]) => isPattern(pattern));
  return (type = '') => exact.get(type) ?? patterns.find(([pattern]) => matchesType(pattern, type))?.[1];
}

export const matchesAny = (patterns: readonly string[], type = ''): boolean =>
  patterns.some((pattern) => matchesType(pattern, type));
