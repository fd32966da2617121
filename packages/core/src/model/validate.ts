import * as v from 'valibot';
import { type ErrorCode, TxwireError } from './errors.ts';

/** Checks what a user passed to `call`, and names the first fault. Values stay out of the error: they may be secret. */
export function validate<S extends v.GenericSchema>(
  schema: S,
  input: unknown,
  call: string,
  code: ErrorCode = 'INVALID_OPTION',
): v.InferOutput<S> {
  const result = v.safeParse(schema, input, { abortEarly: true, message: explain });
  if (result.success) return result.output;
  const [issue] = result.issues;
  const path = v.getDotPath(issue);
  throw new TxwireError(code, `${call}: ${path ? `"${path}" ` : ''}${issue.message}`);
}

/** Refuses options that are not in `known`, for callers that check the values themselves. */
export function refuseUnknown(options: object, known: readonly string[], call: string): void {
  validate(v.strictObject(Object.fromEntries(known.map((name) => [name, v.optional(v.unknown())]))), options, call);
}

export function requireFunction(handler: unknown, call: string): void {
  if (typeof handler !== 'function') throw new TxwireError('INVALID_OPTION', `${call} needs a function to call.`);
}

function explain(issue: v.BaseIssue<unknown>): string {
  if (issue.expected === 'never') return 'is not a known option; check its spelling';
  if (issue.received === 'undefined') return 'is required';
  return issue.expected ? `must be ${issue.expected}` : `must be a valid ${issue.type.replace('_', ' ')}`;
}
