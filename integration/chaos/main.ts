import { describeError } from '@txwire/core/adapter';
import { type ChaosOptions, readOptions, USAGE } from './options.ts';
import { report } from './report.ts';
import { runChaos } from './run.ts';

async function main(): Promise<number> {
  let options: ChaosOptions | undefined;
  try {
    options = readOptions(process.argv.slice(2));
  } catch (error) {
    console.error(`${describeError(error)}\n\n${USAGE}`);
    return 2;
  }
  if (!options) {
    console.log(USAGE);
    return 0;
  }
  const result = await runChaos(options, console.error);
  console.log(`\n${report(result)}`);
  return result.failures.length > 0 ? 1 : 0;
}

process.exitCode = await main();
