import { describeError, TxwireError } from '@txwire/core/adapter';
import type { ApiError } from 'nats';

export const NO_RESPONDERS = 503;

/** Too many streams or consumers, too few servers, and clashes with a work queue's consumers. */
const LASTING_CODES = [10026, 10027, 10039, 10074, 10099, 10100];

/** The account's quota is full, a server is down, or the same stream or durable is being created, changed or deleted. */
const PASSING_CODES = [10002, 10005, 10013, 10014, 10059, 10105, 10148, 10225, 10226];

export function unavailable(problem: string): TxwireError {
  return new TxwireError('BROKER_UNAVAILABLE', `NATS ${problem}`);
}

export function refused(problem: string): TxwireError {
  return new TxwireError('BROKER_REFUSED', `NATS ${problem}`);
}

/** JetStream's own answer. A code in the 400s blames the request; the others mostly pass, as a full stream does. */
export function apiFailure(action: string, answer: ApiError): TxwireError {
  const { code, err_code = 0, description } = answer;
  const blamesRequest = code >= 400 && code < 500 && ![408, 409, 429].includes(code);
  const lasting = blamesRequest ? !PASSING_CODES.includes(err_code) : LASTING_CODES.includes(err_code);
  const problem = `NATS could not ${action}: ${description} (${err_code})`;
  return new TxwireError(lasting ? 'BROKER_REFUSED' : 'BROKER_UNAVAILABLE', problem, { cause: answer });
}

/** JetStream's code for a failure, if it gave one. */
export function apiCode(error: unknown): number | undefined {
  return (error as { cause?: ApiError }).cause?.err_code;
}

/** An error from the client. The two clients share no error classes or codes, but both quote the server. */
export function clientFailure(action: string, cause: unknown): TxwireError {
  if (cause instanceof TxwireError) return cause;
  const reason = describeError(cause);
  return (/(permissions|authorization) violation/i.test(reason) ? refused : unavailable)(
    `could not ${action}: ${reason}`,
  );
}

/** For the failure of a clean-up step, when the connection is gone already. */
export function ignore(): void {}
