import { demand } from '../errors.ts';
import type { Driver } from './orm.ts';

/** From the weakest to the strongest. `read uncommitted` runs as `read committed`. */
const LEVELS = ['read committed', 'repeatable read', 'serializable'];

/** Takes a level as any ORM spells it, such as `RepeatableRead` or `REPEATABLE READ`. */
function levelOf(spelling: string): string {
  const words = spelling.replace(/([a-z])([A-Z])/, '$1 $2').toLowerCase();
  return words === 'read uncommitted' ? 'read committed' : words;
}

function advice({ store }: Driver<unknown>, level: string): string {
  const option = LEVELS.includes(level) ? `isolation: '${level}'` : `isolation, as one of '${LEVELS.join("', '")}',`;
  return `give ${option} to ${store}() or to the subscription`;
}

/** A level is fixed by a transaction's first query, and txwire has made that before the ORM sees the transaction. */
export function refuseIsolation(
  driver: Driver<unknown>,
  call: string,
  setting: string,
  spelling: string | undefined,
): void {
  if (spelling === undefined) return;
  const reason = `txwire begins each transaction, so ${setting} cannot apply`;
  demand(false, call, `${reason}. Remove it, and ${advice(driver, levelOf(spelling))}`);
}

/** A nested transaction is a savepoint, for which ORMs drop the level in silence. It may ask for no more than it gets. */
export async function requireIsolation<Client>(
  driver: Driver<Client>,
  client: Client,
  call: string,
  spelling: string,
): Promise<void> {
  const [actual, wanted] = [levelOf(await driver.isolationOf(client)), levelOf(spelling)];
  demand(
    LEVELS.slice(0, LEVELS.indexOf(actual) + 1).includes(wanted),
    call,
    `a nested transaction asks for ${wanted} inside one that is ${actual}. To get that, ${advice(driver, wanted)}`,
  );
}
