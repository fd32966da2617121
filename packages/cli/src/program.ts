import { createRequire } from 'node:module';
import { redact } from '@txwire/core/adapter';
import { Command } from 'commander';
import { collect, type Declare, declareLooking, declareMoving, declareTriggers } from './usage.ts';
import { declareHeld, declareOperating } from './usage-operating.ts';

const { version } = createRequire(import.meta.url)('../package.json') as { version: string };

const EPILOGUE = `
Settings come from flags, then TXWIRE_NAME, TXWIRE_STORE, TXWIRE_BROKER and TXWIRE_CONFIG, then txwire.yaml.

Examples:
  txwire demo
  txwire status --name billing --store postgres://db/billing --broker amqp://mq
  txwire held groups
  txwire held retry --cause CAUSE

Exit codes:
  0 done   1 something needs attention   2 bad input   3 a server is out of reach   4 not found   5 other failure`;

/** Declares the commands. Each is loaded only when it runs, which keeps start-up short. */
export function program(stop: AbortSignal): Command {
  const root = new Command('txwire')
    .description('Look into, and operate, the services that use txwire.')
    .version(version)
    .option('--name <name>', "the name of the service's bus")
    .option('--store <url>', 'postgres://, mysql://, redis:// or sqlite:FILE')
    .option('--broker <[path=]url>', 'amqp://, redis://, nats:// or bullmq://; repeat it for several paths', collect)
    .option('--config <file>', 'a settings file, in YAML or JSON')
    .option('--json', 'print JSON')
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: (text, write) => write(redact(oneLine(text))) })
    .addHelpText('after', EPILOGUE)
    .exitOverride();

  const declare = declarer(stop);
  declareLooking(root, declare);
  declareHeld(
    root.command('held').description('group, search, show, retry, edit, discard or skip held transactions'),
    declare,
  );
  declareOperating(root, declare);
  declareMoving(root, declare);
  declareTriggers(root.command('triggers').description('apply, list, test or run stored rules'), declare);
  return root;
}

function declarer(stop: AbortSignal): Declare {
  return (parent, usage, summary, examples, load) => {
    const command = parent.command(usage).description(summary);
    const prefix = `txwire ${parent.parent ? `${parent.name()} ` : ''}${command.name()}`;
    const lines = examples.map((example) => `  ${prefix} ${example}`.trimEnd());
    return command.addHelpText('after', `\nExamples:\n${lines.join('\n')}`).action(async () => {
      const invocation = { ...command.optsWithGlobals(), stop };
      process.exitCode = await (await load())(invocation as never, ...(command.processedArgs as never[]));
    });
  };
}

function oneLine(text: string): string {
  return `${text.trim().replace('error:', 'txwire:').replaceAll('\n', ' ').replace(/\.?$/, '.')} See --help.\n`;
}
