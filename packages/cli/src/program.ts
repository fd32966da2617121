import { createRequire } from 'node:module';
import { redact } from '@txwire/core/adapter';
import { Command, InvalidArgumentError } from 'commander';
import type { ExitCode } from './failure.ts';

const { version } = createRequire(import.meta.url)('../package.json') as { version: string };

const EPILOGUE = `
Settings come from flags, then TXWIRE_NAME, TXWIRE_STORE, TXWIRE_BROKER and TXWIRE_CONFIG, then txwire.yaml.

Examples:
  txwire demo
  txwire status --name billing --store postgres://db/billing --broker amqp://mq
  txwire held list --reason failed
  txwire held retry --key customer-7

Exit codes:
  0 done   1 something needs attention   2 bad input   3 a server is out of reach   4 not found   5 other failure`;

const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

/** A command takes its flags, and then its arguments. Commander has checked both against the declaration. */
type Action = (invocation: never, ...args: never[]) => Promise<ExitCode>;

/** Declares the commands. Each is loaded only when it runs, which keeps start-up short. */
export function program(stop: AbortSignal): Command {
  const root = new Command('txwire')
    .description('Look into, and operate, the services that use txwire.')
    .version(version)
    .option('--name <name>', "the name of the service's bus")
    .option('--store <url>', 'postgres://, redis:// or sqlite:FILE')
    .option('--broker <[path=]url>', 'amqp://, redis://, nats:// or bullmq://; repeat it for several paths', collect)
    .option('--config <file>', 'a settings file, in YAML or JSON')
    .option('--json', 'print JSON')
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: (text, write) => write(redact(oneLine(text))) })
    .addHelpText('after', EPILOGUE)
    .exitOverride();

  function declare(parent: Command, usage: string, summary: string, examples: string[], load: () => Promise<Action>) {
    const command = parent.command(usage).description(summary);
    const prefix = `txwire ${parent === root ? '' : `${parent.name()} `}${command.name()}`;
    const lines = examples.map((example) => `  ${prefix} ${example}`.trimEnd());
    return command.addHelpText('after', `\nExamples:\n${lines.join('\n')}`).action(async () => {
      const invocation = { ...command.optsWithGlobals(), stop };
      process.exitCode = await (await load())(invocation as never, ...(command.processedArgs as never[]));
    });
  }

  declare(
    root,
    'demo',
    'run a shop and a billing service through faults, without txwire and with it',
    ['', '--broker amqp://localhost --store postgres://localhost/test'],
    async () => (await import('./commands/demo.ts')).demo,
  );
  //COMMANDS
  return root;
}

function oneLine(text: string): string {
  return `${text.trim().replace('error:', 'txwire:').replaceAll('\n', ' ').replace(/\.?$/, '.')} See --help.\n`;
}
