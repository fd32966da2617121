import { constants } from 'node:os';
import { describeError, type ErrorCode, TxwireError } from '@txwire/core/adapter';
import { CommanderError } from 'commander';
import { note } from './output.ts';

export const EXIT = { ok: 0, attention: 1, badInput: 2, unreachable: 3, notFound: 4, failed: 5 } as const;
export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

/** A failure that the command itself found. Its message gives the cause and the next step. */
export class Failure extends Error {
  readonly exitCode: ExitCode;

  constructor(message: string, exitCode: ExitCode = EXIT.badInput) {
    super(message);
    this.exitCode = exitCode;
  }
}

const BY_CODE: Partial<Record<ErrorCode, [exitCode: ExitCode, nextStep?: string]>> = {
  INVALID_OPTION: [EXIT.badInput],
  INVALID_NAME: [EXIT.badInput],
  INVALID_MESSAGE: [EXIT.badInput],
  INVALID_TRIGGER: [EXIT.badInput],
  MESSAGE_TOO_LARGE: [EXIT.badInput],
  TRANSACTION_TOO_LARGE: [EXIT.badInput],
  UNSUPPORTED: [EXIT.badInput],
  STORE_UNAVAILABLE: [EXIT.unreachable, 'Check --store, and that the store can be reached.'],
  BROKER_UNAVAILABLE: [EXIT.unreachable, 'Check --broker, and that its server is running.'],
  SCHEMA_MISMATCH: [EXIT.failed, 'Check that --store names the database that the service uses.'],
  COMMIT_UNKNOWN: [EXIT.unreachable, 'Look with "txwire status" before you run this again.'],
};

export const sentence = (text: string): string => (/[.?!]$/.test(text) ? text : `${text}.`);

/** Prints one line about the failure, and returns the exit code for it. */
export function report(error: unknown, stop: AbortSignal): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.ok : EXIT.badInput;
  if (stop.aborted) {
    if (stop.reason !== 'SIGPIPE') note(`txwire: ${error instanceof Failure ? error.message : 'Stopped.'}`);
    return 128 + constants.signals[stop.reason as NodeJS.Signals];
  }
  const [exitCode, nextStep] =
    error instanceof Failure ? [error.exitCode] : (error instanceof TxwireError && BY_CODE[error.code]) || [];
  note(`txwire: ${nextStep ? `${sentence(describeError(error))} ${nextStep}` : describeError(error)}`);
  return exitCode ?? EXIT.failed;
}
