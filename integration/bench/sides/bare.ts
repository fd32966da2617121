import { openClient } from '../clients/client.ts';
import type { Run } from '../run.ts';
import { inWindows } from '../trial.ts';
import type { Side } from './side.ts';

/** At least once, from memory into nothing. */
export async function open(run: Run): Promise<Side> {
  const seen = new Uint8Array(run.trial.count);
  run.effects = { count: async () => run.handled, distinct: async () => seen.reduce((sum, mark) => sum + mark, 0) };
  await (await openClient(run)).consumeBare((json) => {
    seen[JSON.parse(json).n] = 1;
    run.handled++;
  });
  const publisher = await openClient(run);
  const backlog: string[] = [];
  return {
    async fill() {
      for (let n = 0; n < run.trial.count; n++) backlog.push(JSON.stringify(run.body(n)));
    },
    relay: () =>
      inWindows(backlog.length, 1000, (ns) =>
        publisher.publish(ns.map((n) => ({ id: '', json: backlog[n] as string }))),
      ),
  };
}
