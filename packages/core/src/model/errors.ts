import { inspect, types } from 'node:util';

/** Stable codes. docs/errors.md says what each means and what to do about it. */
export type ErrorCode =
  | 'INVALID_OPTION'
  | 'INVALID_NAME'
  | 'INVALID_MESSAGE'
  | 'INVALID_TRIGGER'
  | 'MESSAGE_TOO_LARGE'
  | 'TRANSACTION_TOO_LARGE'
  | 'UNSUPPORTED'
  | 'CLOSED'
  | 'TRANSACTION_CLOSED'
  | 'NOT_IN_TRANSACTION'
  | 'NESTED_TRANSACTION'
  | 'STORE_UNAVAILABLE'
  | 'SCHEMA_MISMATCH'
  | 'CONFLICT'
  | 'COMMIT_REJECTED'
  | 'COMMIT_UNKNOWN'
  | 'COMMIT_TORN'
  | 'BROKER_UNAVAILABLE'
  | 'BROKER_REFUSED'
  | 'BROKER_LOST_DATA'
  | 'UNREADABLE'
  | 'HANDLER_TIMEOUT'
  | 'PROGRAM_FAILED'
  | 'PERMANENT'
  | 'RETRY_LATER'
  | 'NOT_READY'
  | 'ID_REUSED'
  | 'EXPIRED'
  | 'DISCARDED'
  | 'UNANSWERED'
  | 'UNKNOWN_REQUEST'
  | 'UNPUBLISHED'
  | 'INTERNAL';

/** One process can load two copies of this package, and each must know the other's errors. */
const BRAND = Symbol.for('txwire.error');

/** Every error that txwire raises. Its message names the cause, and never holds a body or credentials. */
export class TxwireError extends Error {
  override name = 'TxwireError';
  readonly code: ErrorCode;
  /** Set on the error of a request that may have been carried out all the same. */
  declare readonly inDoubt?: true;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(redact(message), options);
    this.code = code;
  }

  get [BRAND](): true {
    return true;
  }

  static override [Symbol.hasInstance](value: unknown): boolean {
    // biome-ignore-start lint/complexity/noThisInStatic: subclasses inherit this, and users' own must keep the usual test.
    if (this !== TxwireError && this !== PermanentError)
      return Function.prototype[Symbol.hasInstance].call(this, value);
    return BRAND in Object(value) && (this === TxwireError || (value as TxwireError).code === 'PERMANENT');
    // biome-ignore-end lint/complexity/noThisInStatic: see above.
  }
}

/** Throw this from a handler when trying again cannot help. The message is held as `failed` at once. */
export class PermanentError extends TxwireError {
  override name = 'PermanentError';

  constructor(message: string, options?: ErrorOptions) {
    super('PERMANENT', message, options);
  }
}

/** Throw this from a handler to have its transaction run again after that long. It spends no attempt. */
export class RetryLater extends TxwireError {
  override name = 'RetryLater';
  readonly afterMs: number;

  constructor(options: { afterMs: number; cause?: unknown }) {
    const { afterMs, cause } = { ...options };
    super('RETRY_LATER', `The handler asked to run again in ${afterMs} ms.`, { cause });
    if (!(afterMs >= 0 && afterMs <= 2 ** 42))
      throw new TxwireError('INVALID_OPTION', 'RetryLater: "afterMs" must be 0 or more');
    this.afterMs = Math.ceil(afterMs);
  }
}

export function hasCode(error: unknown, ...codes: ErrorCode[]): error is TxwireError {
  return error instanceof TxwireError && codes.includes(error.code);
}

/** Removes the user name and password from every URL in the text. */
export function redact(text: string): string {
  return text.replace(/:\/\/\S*@/g, '://***@');
}

/** Under Jest, the errors of Node's own modules and of native ones are no instances of the `Error` that tests see. */
function isError(value: unknown): value is Error {
  return value instanceof Error || types.isNativeError(value);
}

/** One line about anything that was thrown, safe to store and to log. */
export function describeError(error: unknown): string {
  // Node reports a failed connect to a name with several addresses as an AggregateError with no message.
  if (isError(error) && error.name === 'AggregateError' && !error.message)
    return describeError((error as AggregateError).errors[0]);
  const text = isError(error)
    ? String(error.message || error.name)
    : typeof error === 'string'
      ? error
      : inspect(error);
  return redact(text.slice(0, 2000))
    .replace(/\p{Cc}+/gu, ' ')
    .toWellFormed();
}

export function asError(thrown: unknown): Error {
  return isError(thrown) ? thrown : new Error(describeError(thrown));
}
