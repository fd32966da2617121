import type { Duplex } from 'node:stream';

const corked = new Set<Duplex>();

/**
 * Holds back what is written to the socket until the event loop has dealt with all the answers that are ready. Each write
 * wakes a server process, and on a shared core that would otherwise interrupt this one after every answer.
 */
export function gather(stream: Duplex): void {
  if (corked.has(stream)) return;
  if (corked.size === 0) setImmediate(release);
  corked.add(stream);
  stream.cork();
}

function release(): void {
  const streams = [...corked];
  corked.clear();
  for (const stream of streams) stream.uncork();
}
