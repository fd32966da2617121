import { type Command, InvalidArgumentError, Option } from 'commander';
import type { ExitCode } from './failure.ts';

/** A command takes its flags, and then its arguments. Commander has checked both against the declaration. */
type Action = (invocation: never, ...args: never[]) => Promise<ExitCode>;

export type Declare = (
  parent: Command,
  usage: string,
  summary: string,
  examples: readonly string[],
  load: () => Promise<Action>,
) => Command;

export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export function atLeast(least: number): (text: string) => number {
  return (text) => {
    if (/^\d{1,15}$/.test(text) && Number(text) >= least) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number, ${least} or more.`);
  };
}

const NO_RELAY = ['--no-relay', "only write to the store, and leave publishing to the service's own relay"] as const;

export function declareLooking(root: Command, declare: Declare): void {
  declare(
    root,
    'demo',
    'run a shop and a billing service through faults, without txwire and with it',
    ['', '--broker amqp://localhost --store postgres://localhost/test'],
    async () => (await import('./commands/demo.ts')).demo,
  );
  declare(
    root,
    'status',
    'show backlogs, held transactions, blocked keys, gaps, and what nobody is running',
    ['--name billing --store postgres://db/billing --broker amqp://mq', '--json'],
    async () => (await import('./commands/status.ts')).status,
  );
  declare(
    root,
    'trace <id>',
    'say where a message is now, and why',
    ['01947b3e-6c1a-7d52-9f0e-3b8a41c7d210', 'invoice-1042'],
    async () => (await import('./commands/trace.ts')).trace,
  );
  declare(
    root,
    'tail <destination>',
    'show new messages, and take nothing from consumers',
    ['billing --broker amqp://mq', 'billing --count 10 --json'],
    async () => (await import('./commands/tail.ts')).tail,
  )
    .option('--via <path>', 'only this path; repeat it for several', collect)
    .option('--count <number>', 'end after this many', atLeast(1));
  declare(
    root,
    'doctor',
    'name the server settings that can lose messages, each with its fix',
    ['--name billing --store postgres://db/billing --broker redis://cache'],
    async () => (await import('./commands/doctor.ts')).doctor,
  );
  declare(
    root,
    'dashboard',
    'serve the dashboard and /metrics, behind TXWIRE_TOKEN or else a new token',
    ['', '--port 9000 --read-only'],
    async () => (await import('./commands/dashboard.ts')).dashboard,
  )
    .option('--host <address>', 'the address to listen on', '127.0.0.1')
    .option('--port <number>', 'the port, or 0 for any that is free', atLeast(0), 7480)
    .option('--read-only', 'allow no retry, discard, skip or change to triggers');
  declare(
    root,
    'schema',
    "print the SQL that installs or upgrades PostgreSQL's schema, or MySQL's",
    ['--role billing_app | psql billing', '--store mysql://db/billing | mysql billing'],
    async () => (await import('./commands/schema.ts')).schema,
  )
    .option('--schema <name>', 'the schema (default: the store\'s, or "txwire")')
    .option('--role <name>', 'also grant this role what the app needs');
}

export function declareMoving(root: Command, declare: Declare): void {
  declare(
    root,
    'send <destination> [file]',
    'send JSON Lines from a file or standard input: all of them, or none',
    ['billing invoices.jsonl --key-from customer --id-from number', 'billing --transaction < batch.jsonl'],
    async () => (await import('./commands/send.ts')).send,
  )
    .option('--transaction', 'have receivers handle all the lines together')
    .option('--envelope', 'each line is {"body": ...}, with any of key, type, id, headers, ttlMs, delayMs and native')
    .addOption(new Option('--key <key>', 'the key of every message').conflicts('keyFrom'))
    .option('--key-from <field>', 'take each key from this field of the body, such as customer.id')
    .option('--id-from <field>', 'take each id from this field, so that sending the file again doubles nothing')
    .option('--type <type>', 'the type of every message')
    .option('--encoding <name>', "the input's encoding", 'utf-8')
    .option(...NO_RELAY);
  declare(
    root,
    'resend <destination>',
    'publish retained messages again; txwire receivers refuse what they have',
    ['billing --since 2h', 'billing --via next', 'billing --stream STREAM --missing 4,7-9'],
    async () => (await import('./commands/resend.ts')).resend,
  )
    .option('--via <path>', 'only on this path; repeat it for several', collect)
    .option('--since <when>', 'only since this age or time, such as 2h or 2026-03-01T09:30Z')
    .option('--stream <stream>', 'only this stream')
    .option('--missing <numbers>', 'only these numbers of that stream')
    .option(...NO_RELAY);
  declare(
    root,
    'bridge <destination>',
    'move whole transactions from one queue to another, until stopped',
    ['billing --from amqp://old --to nats://next --store sqlite:bridge.db'],
    async () => (await import('./commands/bridge.ts')).bridge,
  )
    .requiredOption('--from <broker>', 'a URL, or the name of a path in the settings')
    .requiredOption('--to <broker>', 'likewise')
    .option('--to-destination <name>', 'where to send (default: the same destination)')
    .option('--group <name>', "read as this group, and leave the destination's own queue alone")
    .option('--exclusive', 'only txwire reads where it sends')
    .option('--ttl-ms <number>', 'the expiry for messages that have none (default: 7 days)', atLeast(1));
}

export function declareTriggers(triggers: Command, declare: Declare): void {
  const commands = () => import('./commands/triggers.ts');
  declare(
    triggers,
    'apply <file>',
    'store all the triggers of a YAML or JSON file, or none',
    ['triggers.yaml'],
    async () => (await commands()).apply,
  );
  declare(triggers, 'list', 'list the stored triggers', ['', '--json'], async () => (await commands()).list);
  declare(
    triggers,
    'test <destination> [body]',
    'say which rules a JSON body would fire, and why; nothing runs',
    [`billing '{"cents": 250000}'`, 'billing --file triggers.yaml < invoice.json'],
    async () => (await commands()).test,
  )
    .option('--file <file>', "this file's triggers, in place of the stored ones")
    .option('--key <key>', "the message's key")
    .option('--type <type>', 'its type')
    .option('--sender <name>', 'its sender')
    .option('--header <name=value>', 'a header; repeat it for several', collect);
  declare(
    triggers,
    'run',
    'run the stored triggers, until stopped',
    ['--module audit=./audit.js --program notify=/usr/local/bin/notify'],
    async () => (await commands()).run,
  )
    .option('--module <name=file>', 'a module that rules may name; repeat it for several', collect)
    .option('--program <name=path>', 'a program that rules may name; repeat it for several', collect)
    .option('--destination <name>', "only this destination's triggers; repeat it for several", collect)
    .option('--max-attempts <number>', 'before a firing is held as failed (default: 10)', atLeast(1))
    .option('--timeout-ms <number>', 'for each action (default: 30000)', atLeast(1));
  for (const verb of ['enable', 'disable', 'remove'] as const)
    declare(triggers, `${verb} <name>`, `${verb} a trigger`, ['large-invoices'], async () =>
      (await commands()).change(verb),
    );
}
