import { describeError, TxwireError } from '@txwire/core/adapter';

export const ACCESS_REFUSED = 403;
export const NOT_FOUND = 404;
export const RESOURCE_LOCKED = 405;
export const PRECONDITION_FAILED = 406;

/** The reply code with which the server closed a channel, if that is what happened. */
export function replyCode(error: unknown): unknown {
  return (error as { code?: unknown } | undefined)?.code;
}

/** Whether the server gave an answer that trying again will not change. */
export function isRefusal(error: unknown): boolean {
  const code = replyCode(error);
  // A queue whose node is down is reported as not found, in other words than one that does not exist.
  if (code === NOT_FOUND) return /NOT_FOUND - no (queue|exchange) /.test(describeError(error));
  return code === ACCESS_REFUSED || code === RESOURCE_LOCKED || code === PRECONDITION_FAILED;
}

export function unavailable(problem: string): TxwireError {
  return new TxwireError('BROKER_UNAVAILABLE', `RabbitMQ ${problem}`);
}

/** Says what could not be done, and whether trying again can help. */
export function failure(action: string, cause: unknown): TxwireError {
  if (cause instanceof TxwireError) return cause;
  const code = isRefusal(cause) ? 'BROKER_REFUSED' : 'BROKER_UNAVAILABLE';
  return new TxwireError(code, `RabbitMQ could not ${action}: ${describeError(cause)}`, { cause });
}

/** For the failure of a clean-up step, when the channel or connection is gone already. */
export function ignore(): void {}
