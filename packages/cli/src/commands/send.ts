import type { Bus, SendOptions } from '@txwire/core';
import { describeError } from '@txwire/core/adapter';
import { sendSeparately } from '@txwire/core/extension';
import { EXIT, type ExitCode, Failure, sentence } from '../failure.ts';
import { nameOfInput, STANDARD_INPUT } from '../files.ts';
import { type JsonLine, readJsonLines } from '../json-lines.ts';
import { answer, count, counted, note, print, withProgress } from '../output.ts';
import { published, publishing } from '../publishing.ts';
import { withBus } from '../session.ts';
import type { Invocation } from '../settings.ts';

interface SendFlags extends Invocation {
  readonly transaction?: boolean;
  readonly envelope?: boolean;
  readonly key?: string;
  readonly keyFrom?: string;
  readonly idFrom?: string;
  readonly type?: string;
  readonly encoding: string;
  readonly relay: boolean;
}

interface Outgoing {
  readonly where: string;
  readonly body: unknown;
  readonly options: SendOptions;
}

const NOTHING_SENT = 'Nothing was sent.';

export function send(flags: SendFlags, destination: string, path = STANDARD_INPUT): Promise<ExitCode> {
  const { relay, stop } = flags;
  return withBus(flags, { ...publishing(relay), create: true }, async (bus, paths) => {
    const messages = await readMessages(flags, path);
    const commit = (): Promise<void> => commitAll(bus, destination, messages, flags);
    await (relay ? published(bus, { destination, paths, stop }, commit) : commit());
    const what = `${counted(messages.length, 'message')}${flags.transaction ? ', as one transaction,' : ''}`;
    answer(flags, { sent: messages.length, destination }, () =>
      print(relay ? `Sent ${what} to "${destination}".` : `Put ${what} in the outbox for "${destination}".`),
    );
    return EXIT.ok;
  });
}

/** All of the input is read first, so that a slow pipe never keeps a transaction open. */
async function readMessages(flags: SendFlags, path: string): Promise<Outgoing[]> {
  if (path === STANDARD_INPUT && process.stdin.isTTY) note('Type one JSON value a line, and then Ctrl-D.');
  try {
    const lines = await readJsonLines(path, flags.encoding, flags.stop);
    if (lines.length === 0) throw new Failure(`${nameOfInput(path)} has no lines.`);
    return lines.map((line) => messageOf(line, flags));
  } catch (error) {
    throw new Failure(flags.stop.aborted ? NOTHING_SENT : `${sentence(describeError(error))} ${NOTHING_SENT}`);
  }
}

function messageOf({ where, value }: JsonLine, { envelope, key, keyFrom, idFrom, type }: SendFlags): Outgoing {
  if (envelope && Object(value).body === undefined) throw new Failure(`${where}: with --envelope, it needs a "body".`);
  const { body, ...own } = (envelope ? value : { body: value }) as { body: unknown } & SendOptions;
  const field = (name: string): string => {
    const found = name.split('.').reduce((parent, step) => Object(parent)[step], body);
    if (typeof found === 'string' || typeof found === 'number') return String(found);
    throw new Failure(`${where}: the body has no text or number at "${name}".`);
  };
  return { where, body, options: { key: keyFrom ? field(keyFrom) : key, id: idFrom && field(idFrom), type, ...own } };
}

/** One commit takes every message or none, whether or not receivers are to get them as one transaction. */
async function commitAll(
  bus: Bus,
  destination: string,
  messages: readonly Outgoing[],
  flags: SendFlags,
): Promise<void> {
  let done = 0;
  const committing = bus.transaction(async (tx) => {
    if (!flags.transaction) sendSeparately(tx);
    for (const { where, body, options } of messages) {
      if (flags.transaction && options.delayMs)
        throw new Failure(`${where}: a delayed message cannot be part of --transaction. ${NOTHING_SENT}`);
      try {
        await tx.send(destination, body, options);
      } catch (error) {
        throw new Failure(`${where}: ${sentence(describeError(error))} ${NOTHING_SENT}`);
      }
      // Signals and the progress line need a turn of the event loop.
      if (++done % 1000 === 0) await new Promise(setImmediate);
      if (flags.stop.aborted) throw new Failure(NOTHING_SENT);
    }
  });
  await withProgress(() => `Saving ${count(done)} of ${counted(messages.length, 'message')}`, committing);
}
