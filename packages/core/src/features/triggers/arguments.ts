import { PermanentError } from '../../model/errors.ts';
import type { Cel, Facts } from './cel.ts';
import { Lack } from './shortcut.ts';

/** Throws `PermanentError` for a message whose fields cannot be arguments. */
export type Arguments = (facts: Facts) => string[];

/** Each template makes exactly one argument. `{expression}` stands for its value, and `{{` and `}}` for braces. */
export function compileArgument(cel: Cel, template: string, mayStartWithDash: boolean): (facts: Facts) => string {
  const deliveries = template.split(/(\{\{|\}\}|\{[^{}]*\})/).map((delivered, index) => {
    if (index % 2 === 0 && /[{}\0]/.test(delivered))
      throw new Error('it has a lone brace or a NUL; write {{ or }} for a brace');
    if (index % 2 === 0) return delivered;
    if (delivered === '{{' || delivered === '}}') return delivered.slice(1);
    return { source: delivered, evaluate: cel.value(delivered.slice(1, -1)) };
  });
  return (facts) => {
    let argument = '';
    for (const delivered of deliveries) {
      if (typeof delivered === 'string') {
        argument += delivered;
        continue;
      }
      const value = delivered.evaluate(facts);
      const refuse = (why: string): Error =>
        new PermanentError(`The argument ${delivered.source} has no text: ${why}.`);
      if (value instanceof Lack) throw refuse(value.why);
      if (value === null || value instanceof Uint8Array) throw refuse('it is null or bytes');
      const text = typeof value === 'object' ? JSON.stringify(value, plainly) : String(value);
      if (text.includes('\0')) throw refuse('it has a NUL, which no argument can carry');
      if (/^-*$/.test(argument) && typeof value === 'string' && text.startsWith('-') && !mayStartWithDash) {
        throw new PermanentError(
          `The argument ${delivered.source} starts with "-", so the program could take it for an option. Put "--" before it, or write --name=${delivered.source}.`,
        );
      }
      argument += text;
    }
    return argument;
  };
}

function plainly(_: string, value: unknown): unknown {
  if (value instanceof Map) return Object.fromEntries(value);
  return typeof value === 'bigint' ? Number(value) : value;
}
