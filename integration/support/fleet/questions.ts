// The harness asks a process a question with a signal, and the process prints its answer.
import { getHeapCodeStatistics } from 'node:v8';
import type { Bus } from '@txwire/core';
import { now } from './workload.ts';

export const QUESTIONS = { memory: 'SIGUSR2', status: 'SIGHUP' } as const;

export interface Answers {
  /** `liveBytes` is the objects and buffers that are left after a collection, without compiled code. */
  memory: { liveBytes: number; residentBytes: number };
  /** What each of its buses says of itself, by name. */
  status: Record<string, object>;
}

export type Inspected = Pick<Bus, 'name' | 'health' | 'stats' | 'held'>;

export function answerQuestions(buses: readonly Inspected[]): void {
  const answers = {
    memory: () => {
      // The first collection only finds the dead buffers. The second frees them.
      gc();
      gc();
      const { heapUsed, external, rss } = process.memoryUsage();
      const { code_and_metadata_size, bytecode_and_metadata_size } = getHeapCodeStatistics();
      return {
        liveBytes: heapUsed + external - code_and_metadata_size - bytecode_and_metadata_size,
        residentBytes: rss,
      };
    },
    status: async () =>
      Object.fromEntries(await Promise.all(buses.map(async (bus) => [bus.name, await statusOf(bus)]))),
  };
  for (const [topic, signal] of Object.entries(QUESTIONS)) {
    process.on(signal, async () => console.log(`answer ${JSON.stringify([topic, await answers[topic](), now()])}`));
  }
}

/** The last answer on this topic in a process's output, if it was given after `since`. */
export function answerIn<Topic extends keyof Answers>(output: string, topic: Topic, since: number) {
  const line = output.match(new RegExp(`^answer \\["${topic}".*\\]$`, 'gm'))?.at(-1);
  const [, answer, at] = line ? JSON.parse(line.slice('answer '.length)) : [];
  return at > since ? (answer as Answers[Topic]) : undefined;
}

async function statusOf(bus: Inspected): Promise<object> {
  const [health, stats, held] = await Promise.all(
    [bus.health(), bus.stats(), bus.held.list({ limit: 8 })].map((look) => look.catch(String)),
  );
  return { health, gaps: stats.gaps ?? stats, unfinished: unfinishedIn(stats.destinations ?? {}), held };
}

/** Each count of unfinished work that is not 0, by destination. */
function unfinishedIn(destinations: Awaited<ReturnType<Bus['stats']>>['destinations']): Record<string, number> {
  const counts = Object.entries(destinations).flatMap(([destination, { outbox, delayed, inHand, held, paths }]) =>
    [
      ...Object.entries({ outbox, delayed, inHand, ...held }),
      ...Object.entries(paths).flatMap(([path, { backlog, queued }]) => [
        [`unconfirmed by ${path}`, backlog],
        [`queued in ${path}`, queued],
      ]),
    ].map(([what, count]) => [`${destination}: ${what}`, count]),
  );
  return Object.fromEntries(counts.filter(([, count]) => count > 0));
}
