import type { Duplex } from 'node:stream';

let corked: Duplex[] = [];

/**
 * Holds back what is written to the socket until the event loop has dealt with all the answers that are ready. Each write
 * wakes a server process, and on a shared core that would otherwise interrupt this one after every answer.
 */
export function gather(stream: Duplex): void {
  if (corked.push(stream) === 1) setImmediate(release);
  stream.cork();
}

function release(): void {
  const streams = corked;
  corked = [];
  for (const stream of streams) stream.uncork();
}
