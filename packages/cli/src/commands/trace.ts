import { EXIT, type ExitCode } from '../failure.ts';
import { answer, print, withProgress } from '../output.ts';
import { withBus } from '../session.ts';
import type { Invocation } from '../settings.ts';

export function trace(invocation: Invocation, id: string): Promise<ExitCode> {
  return withBus(invocation, { name: true }, async (bus) => {
    const found = await withProgress(() => 'Searching', bus.trace(id));
    answer(invocation, found, ({ state, why, places }) => {
      print(`${id}: ${state}`, 'bold');
      if (places.length === 0) print(why);
      for (const place of places) {
        print();
        print(
          `${place.state}, for "${place.destination}"${place.state === 'held' ? `, with id ${place.held.id}` : ''}`,
        );
        print(`  ${place.why}`);
        if (place.state !== 'held') continue;
        for (const { id, reason, error } of place.blockers)
          print(`  behind ${id}, ${reason}${error ? `: ${error}` : ''}`, 'dim');
      }
    });
    return found.state === 'unknown' ? EXIT.notFound : EXIT.ok;
  });
}
