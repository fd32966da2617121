import { inspectSagas } from '@txwire/sagas';
import { confirm } from '../confirm.ts';
import { EXIT, type ExitCode, Failure } from '../failure.ts';
import { answer, count, counted, print, withProgress } from '../output.ts';
import { withBus } from '../session.ts';
import type { Invocation } from '../settings.ts';

export function erase(invocation: Invocation & { key: string; yes?: boolean }, destination: string): Promise<ExitCode> {
  const { key } = invocation;
  return withBus(invocation, { name: true }, async (bus) => {
    // Under another name it would miss what the service has never published, and report that all is gone.
    if (!(await bus.replicas()).nameKnown) throw new Failure('Nothing was erased.');
    inspectSagas(bus);
    await confirm(invocation, `delete the messages and sagas of key "${key}" at "${destination}", handled or not,`);
    const { destinations } = await bus.stats();
    const erased = await withProgress(() => 'Erasing', bus.erase({ destination, key }));
    const { removed, undelivered, torn, unreadable, unreached } = erased;
    if (removed === 0 && !Object.hasOwn(destinations, destination))
      throw new Failure(
        `Nothing was erased: this name has never used the destination "${destination}".`,
        EXIT.notFound,
      );
    answer(invocation, erased, () => {
      if (removed === 0) print(`This store has nothing with that key for "${destination}".`);
      else
        print(
          `Removed ${count(removed)} stored ${removed === 1 ? 'copy' : 'copies'}. ${counted(undelivered, 'transaction')} had yet to be published or handled, and now never will be.`,
        );
      for (const id of torn) print(`${id} has other messages too. Retry it with --partial, or discard it.`, 'yellow');
      for (const id of unreadable)
        print(`Receivers will hold ${id} as unreadable, with its other messages. Erase the key there too.`, 'yellow');
      if (unreached.length > 0)
        print(`These records belong to an extension, and were not looked at: ${unreached.join(', ')}.`, 'yellow');
    });
    return torn.length + unreadable.length + unreached.length > 0 ? EXIT.attention : EXIT.ok;
  });
}
