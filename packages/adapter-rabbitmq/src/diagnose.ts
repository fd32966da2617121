import { describeError, type Finding } from '@txwire/core/adapter';
import type { Connection } from './connection.ts';
import { isRefusal } from './failures.ts';
import { classicConfirmsEarly, findQueue, majorVersion } from './topology.ts';

/** A queue's flags and arguments, under the names that the server gives them. */
type Declaration = Record<string, string | number | boolean>;

interface Server {
  readonly version: number;
  readonly confirmsEarly: boolean;
}

const TYPE = 'x-queue-type';
const MISMATCH = /inequivalent arg '([\w-]+)'.* current is (?:the value )?'([^']*)'(?: of type '(\w+)')?/;

const POLICIES: Finding = {
  severity: 'notice',
  setting: 'policies',
  problem: 'Policies cannot be read over AMQP, and they can drop messages just as queue arguments can.',
  fix: 'Look for delivery-limit, message-ttl, expires and max-length in "rabbitmqctl list_policies".',
};

export async function diagnose(connection: Connection, queues: readonly string[]): Promise<Finding[]> {
  const server = await connection.withChannel(async (channel) => ({
    version: majorVersion(channel),
    confirmsEarly: classicConfirmsEarly(channel),
  }));
  const findings: Finding[] = [];
  for (const queue of new Set(queues)) {
    try {
      if (await findQueue(connection, queue)) findings.push(...judge(queue, await read(connection, queue), server));
    } catch (error) {
      if (!isRefusal(error)) throw error;
      findings.push({
        severity: 'notice',
        setting: `arguments of queue "${queue}"`,
        problem: `They could not be read: ${describeError(error)}`,
        fix: 'Look for delivery, time and length limits in "rabbitmqctl list_queues name type durable arguments".',
      });
    }
  }
  return [...findings, POLICIES];
}

/**
 * AMQP has no command that reads a queue's arguments. But a declaration that differs is refused with the name and the
 * value of one that does, so repeating it with each correction ends at the real one, and changes nothing.
 */
async function read(connection: Connection, queue: string): Promise<Declaration> {
  const known: Declaration = {};
  for (;;) {
    try {
      await declare(connection, queue, known);
      break;
    } catch (error) {
      const [, name, value = '', type] = MISMATCH.exec(describeError(error)) ?? [];
      if (!name || name in known) throw error;
      known[name] = type === 'longstr' ? value : parse(value);
    }
  }
  known[TYPE] ??= await defaultType(connection, queue, known);
  return known;
}

/** From 3.11, a declaration with no type fits a queue of its virtual host's default type, which need not be classic. */
async function defaultType(connection: Connection, queue: string, known: Declaration): Promise<string> {
  try {
    await declare(connection, queue, { ...known, [TYPE]: 'quorum' });
    return 'quorum';
  } catch (error) {
    if (!isRefusal(error)) throw error;
    const [, name, value] = MISMATCH.exec(describeError(error)) ?? [];
    return (name === TYPE && value) || 'classic';
  }
}

async function declare(connection: Connection, queue: string, declaration: Declaration): Promise<void> {
  const { durable = true, auto_delete = false, ...rest } = declaration;
  const options = { durable: durable === true, autoDelete: auto_delete === true, arguments: rest };
  await connection.withChannel((channel) => channel.assertQueue(queue, options));
}

function parse(value: string): Declaration[string] {
  if (value === 'true' || value === 'false') return value === 'true';
  return /^-?\d+$/.test(value) ? Number(value) : value;
}

function judge(queue: string, declared: Declaration, { version, confirmsEarly }: Server): Finding[] {
  const findings: Finding[] = [];
  const report = (name: string, problem: string, fix: string, severity: Finding['severity'] = 'danger'): void => {
    findings.push({ severity, setting: `${name} of queue "${queue}"`, problem, fix });
  };
  const type = declared[TYPE];
  const fate = 'x-dead-letter-exchange' in declared ? 'dead-lettered' : 'dropped';
  const recreate = 'Create the queue again without it.';

  if (declared.durable === false) report('durable', 'The queue goes when the server restarts.', 'Make it durable.');
  if (declared.auto_delete) report('auto-delete', 'The queue goes with its last consumer.', recreate);
  if ('x-expires' in declared) report('x-expires', 'The queue goes after a time without consumers.', recreate);
  if ('x-message-ttl' in declared) report('x-message-ttl', `Messages that wait too long are ${fate}.`, recreate);
  for (const limit of ['x-max-length', 'x-max-length-bytes']) {
    if (!(limit in declared) || String(declared['x-overflow']).startsWith('reject-publish')) continue;
    report(limit, `When the queue is full, its oldest messages are ${fate}.`, 'Set its overflow to reject-publish.');
  }
  if (type === 'classic' && confirmsEarly) {
    report(TYPE, 'A classic queue confirms before fsync, so a power cut loses messages.', 'Use quorum.');
  }
  if (type === 'stream') {
    report(TYPE, 'A stream confirms before fsync, and txwire cannot subscribe to one.', 'Use quorum.');
  }
  const limit = declared['x-delivery-limit'];
  if (type === 'quorum' && (version >= 4 ? !(Number(limit) < 0) : limit !== undefined)) {
    report(
      'x-delivery-limit',
      `A message is ${fate} after ${limit ?? 'the default of 20'} redeliveries, and each crash of a consumer counts.`,
      version >= 4 ? 'Set the delivery limit to -1, as an argument or by a policy.' : recreate,
    );
  }
  return findings;
}
