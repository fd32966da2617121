import { createInterface } from 'node:readline/promises';
import { EXIT, Failure } from './failure.ts';
import { printable } from './output.ts';
import type { Invocation } from './settings.ts';

/** Resolves if the operator agrees to what cannot be undone. `deed` goes after "This would". */
export async function confirm({ stop, yes }: Invocation & { yes?: boolean }, deed: string): Promise<void> {
  if (yes) return;
  if (!process.stdin.isTTY) throw new Failure(`This would ${deed} for good. To do that, add --yes.`);
  // Without terminal mode, Ctrl-C stays a signal.
  const reader = createInterface({ input: process.stdin, output: process.stderr, terminal: false });
  const ended = new Promise<string>((resolve) => reader.once('close', () => resolve('')));
  const asked = reader.question(printable(`This would ${deed} for good. Go on? [y/N] `), { signal: stop });
  const reply = await Promise.race([asked, ended]).finally(() => reader.close());
  if (!/^y(es)?$/i.test(reply.trim())) throw new Failure('Nothing was changed.', EXIT.attention);
}
