import { EXIT, type ExitCode } from '../failure.ts';
import { answer } from '../output.ts';
import { load } from '../servers.ts';
import { type Invocation, readSettings } from '../settings.ts';

export async function schema(invocation: Invocation & { schema?: string; role?: string }): Promise<ExitCode> {
  const { store } = await readSettings(invocation);
  const { schemaSql } = await load.postgres();
  const sql = schemaSql({ schema: invocation.schema ?? (store?.options.schema as string), role: invocation.role });
  answer(invocation, { sql }, () => process.stdout.write(`${sql.trimEnd()}\n`));
  return EXIT.ok;
}
