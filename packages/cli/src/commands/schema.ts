import { EXIT, type ExitCode, Failure } from '../failure.ts';
import { answer } from '../output.ts';
import { type Endpoint, load, storeKind } from '../servers.ts';
import { type Invocation, readSettings } from '../settings.ts';

type SchemaInvocation = Invocation & { schema?: string; role?: string };

async function sqlFor(store: Endpoint | undefined, { schema, role }: SchemaInvocation): Promise<string> {
  if (!store || storeKind(store.url) !== 'mysql')
    return (await load.postgres()).schemaSql({ schema: schema ?? (store?.options.schema as string), role });
  if (schema ?? role) throw new Failure("--schema and --role are for PostgreSQL. On MySQL, set the store's prefix.");
  return (await load.mysql()).schemaSql({ prefix: store.options.prefix as string });
}

export async function schema(invocation: SchemaInvocation): Promise<ExitCode> {
  const sql = await sqlFor((await readSettings(invocation)).store, invocation);
  answer(invocation, { sql }, () => process.stdout.write(`${sql.trimEnd()}\n`));
  return EXIT.ok;
}
