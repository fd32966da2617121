import { writeBook } from '../../support/wiring.ts';
import { openBus, script, step } from '../requests/mortal.ts';

let committing = false;

const bus = await openBus(({ enqueue }, when) => {
  if (committing && enqueue?.length > 0) step(`${when} a commit`);
});

await bus.triggers.start({
  modules: {
    async note({ body }, tx) {
      await writeBook(script.store, tx.db, body);
      if (body === 'k:3') step('in a module');
      committing = body === 'k:6';
    },
  },
  programs: { log: { path: '/bin/sh', args: ['-c', 'echo "$0 $TXWIRE_FIRING_ID" >> programs'], cwd: script.folder } },
});
process.send('ready');
