import { HELD_REASONS } from '@txwire/core';
import { type Command, Option } from 'commander';
import { atLeast, type Declare } from './usage.ts';

const LIMIT = ['--limit <number>', 'the size of the page', atLeast(1), 50] as const;
const OFFSET = ['--offset <number>', 'leave out the first so many', atLeast(0), 0] as const;
const AFTER = ['--after <place>', 'start where the page before said'] as const;
const DRY_RUN = ['--dry-run', 'only say what it would do'] as const;
const YES = ['-y, --yes', 'do not ask first'] as const;
const WAIT = [
  '--wait-ms <number>',
  'stop waiting for the service after this long with no progress',
  atLeast(0),
  5000,
] as const;

const byKey = (command: Command): Command =>
  command
    .option('--group <name>', "only this group's")
    .option('--sender <name>', 'only from this sender')
    .option('--key <key>', 'only with this key');

const filtered = (command: Command): Command =>
  byKey(command.option('--destination <name>', 'only for this destination'))
    .addOption(new Option('--reason <reason>', 'only for this reason').choices(HELD_REASONS))
    .option('--cause <cause>', 'only with this cause, from "held groups"')
    .option('--transaction <id>', "only the sender's transaction with this id")
    .option('--search <text>', 'only with this text, in any case, in a body, a header, the error, a key or an id');

export function declareHeld(held: Command, declare: Declare): void {
  const looks = () => import('./commands/held.ts');
  const acts = () => import('./commands/release.ts');
  declare(held, 'groups', 'count them by cause, largest group first', [''], async () => (await looks()).groups)
    .option(...LIMIT)
    .option(...OFFSET);
  declare(held, 'blocked', 'list the keys that wait, and what blocks each', [''], async () => (await looks()).blocked)
    .option(...LIMIT)
    .option(...OFFSET);
  const filters = ['--reason failed', '--search invoice-1042', '--key customer-7 --json'];
  filtered(declare(held, 'list', 'list a page, oldest first', filters, async () => (await looks()).list))
    .option(...LIMIT)
    .option('--after <id>', 'start after this row')
    .option('--timeout-ms <number>', 'give up a search after this long', atLeast(0), 30_000);
  const shows = ['ID', 'ID --raw > body.json'];
  declare(held, 'show <id>', 'show one, with its stack, attempts and messages', shows, async () => (await looks()).show)
    .option('--limit <number>', 'the most messages to show', atLeast(1), 20)
    .option('--position <number>', 'the first message to show', atLeast(1), 1)
    .option('--raw', "print only that message's body, byte for byte");
  const retries = ['ID', '--cause CAUSE', '--destination billing --reason failed'];
  filtered(
    declare(
      held,
      'retry [ids...]',
      'have the service try again, and say how it went',
      retries,
      async () => (await acts()).retry,
    ),
  )
    .option('--partial', 'handle a torn transaction as far as it came')
    .option('--again', 'run a handler whose commit tore, and repeat the part that took effect')
    .option(...WAIT)
    .option(...DRY_RUN);
  declare(
    held,
    'edit <id> [file]',
    'replace a body from a file or standard input, and retry it in its place',
    ['ID body.json'],
    async () => (await acts()).edit,
  )
    .option('--position <number>', 'which of its messages', atLeast(1), 1)
    .option('--no-retry', 'leave it held')
    .option(...WAIT);
  const discards = ['ID', '--reason expired --yes'];
  filtered(
    declare(
      held,
      'discard [ids...]',
      'delete for good, and let what waited run',
      discards,
      async () => (await acts()).discard,
    ),
  )
    .option(...YES)
    .option(...DRY_RUN);
  const skips = ['--destination billing --key customer-7', '--destination billing --sender shop --all'];
  byKey(
    declare(
      held,
      'skip',
      'let a key go on without what blocks it',
      skips,
      async () => (await acts()).skip,
    ).requiredOption('--destination <name>', 'the destination'),
  )
    .option('--all', 'every key, and close the gaps too')
    .option(...DRY_RUN);
}

export function declareOperating(root: Command, declare: Declare): void {
  const timers = () => import('./commands/timers.ts');
  const commands = () => import('./commands/sagas.ts');
  declare(
    root,
    'replicas',
    'say which replicas are alive, and what nobody is running',
    [''],
    async () => (await import('./commands/replicas.ts')).replicas,
  );
  declare(
    root,
    'forget <destination>',
    'forget a subscription that is gone for good',
    ['billing --group audit'],
    async () => (await import('./commands/replicas.ts')).forget,
  )
    .option('--group <name>', "the subscription's group")
    .option(...YES);
  declare(root, 'delayed', 'list delayed messages', ['--destination reminders'], async () => (await timers()).delayed)
    .option('--destination <name>', 'only for this destination')
    .option(...LIMIT)
    .option(...AFTER);
  declare(
    root,
    'schedules',
    'list cron schedules, each with its next tick',
    [''],
    async () => (await timers()).schedules,
  )
    .option(...LIMIT)
    .option(...AFTER);
  const sagas = root.command('sagas').description('list sagas and their instances, or show one');
  declare(
    sagas,
    'list [saga]',
    "list the sagas, or one saga's instances",
    ['', 'order --waiting'],
    async () => (await commands()).list,
  )
    .addOption(new Option('--status <status>', 'only with this status').choices(['unstarted', 'running', 'completed']))
    .option('--waiting', 'only those that wait for something, longest first')
    .option(...LIMIT)
    .option(...AFTER);
  declare(
    sagas,
    'show <saga> <id>',
    'show its state, and what it waits for',
    ['order 1042'],
    async () => (await commands()).show,
  );
  declare(
    root,
    'erase <destination>',
    "remove one key's bodies from the store",
    ['billing --key customer-7'],
    async () => (await import('./commands/erase.ts')).erase,
  )
    .requiredOption('--key <key>', 'the key')
    .option(...YES);
}
