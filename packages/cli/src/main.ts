#!/usr/bin/env node
import { EXIT, report } from './failure.ts';
import { program } from './program.ts';

const stopper = new AbortController();

// Each listener is used once, so a second signal ends the process at once.
for (const signal of ['SIGINT', 'SIGTERM'] as const) process.once(signal, () => stopper.abort(signal));

process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  // The reader has had enough, as `head` does.
  if (error.code !== 'EPIPE') process.exitCode = report(error, stopper.signal);
  stopper.abort('SIGPIPE');
});

program(stopper.signal)
  .parseAsync()
  .catch((error) => {
    process.exitCode = report(error, stopper.signal);
  })
  .finally(() => {
    // A trigger module's own connections must not keep the process alive, but what was printed must get out.
    process.stdout.write('', () => process.stderr.write('', () => process.exit(process.exitCode ?? EXIT.ok)));
  });
