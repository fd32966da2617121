import { setTimeout as sleep } from 'node:timers/promises';
import type { Run } from '../run.ts';
import { type LiveSide, openSide } from '../sides/side.ts';
import { inParallel, quantile, range } from '../trial.ts';

const PRODUCERS = 16;

/** A backlog in the outbox, timed from the relay's start until every effect has committed. */
export async function drain(run: Run): Promise<void> {
  const side = await openSide(run);
  await side.fill();
  await run.timed(async () => {
    await side.relay();
    await run.finished();
  });
}

async function openLive(run: Run): Promise<LiveSide> {
  const side = await openSide<LiveSide>(run);
  await side.relay();
  return side;
}

/** Producers as fast as they can go, timed until the last effect. */
export async function live(run: Run): Promise<void> {
  const side = await openLive(run);
  await run.timed(async () => {
    await inParallel(run.trial.count, PRODUCERS, side.order);
    await run.finished();
  });
}

/** 256 callers, timed until their messages are durable in the outbox. */
export async function sends(run: Run): Promise<void> {
  const side = await openSide<LiveSide>(run);
  await run.timed(() => inParallel(run.trial.count, 256, side.send));
  await side.relay();
  await run.finished();
}

/** 200 messages a second, on a schedule that waits for no answer. The first fifth opens connections, and is left out. */
export async function latency(run: Run): Promise<void> {
  const { count } = run.trial;
  const side = await openLive(run);
  const handledAt = new Float64Array(count);
  run.onHandler = ({ n }) => {
    handledAt[n] = performance.now();
  };
  await run.timed(async () => {
    const committedAt = await Promise.all(
      range(count).map(async (n) => {
        await sleep(n * 5);
        await side.order(n);
        return performance.now();
      }),
    );
    await run.finished();
    const delays = committedAt.map((at, n) => (handledAt[n] as number) - at).slice(count / 5);
    Object.assign(run.figures, { p50Ms: quantile(delays, 0.5), p99Ms: quantile(delays, 0.99) });
  });
}

/** Live producers that stay at most 5,000 messages ahead of the handlers, with the rate of each tenth of the time. */
export async function long(run: Run): Promise<void> {
  const side = await openLive(run);
  const seconds = run.trial.count / 10;
  const rates: number[] = [];
  run.expected = 0;

  async function produce(): Promise<void> {
    while (rates.length < 10) await (run.expected - run.handled < 5000 ? side.order(run.expected++) : sleep(5));
  }

  async function watch(): Promise<void> {
    while (rates.length < 10) {
      const before = run.handled;
      await sleep(seconds * 1000);
      const rate = (run.handled - before) / seconds;
      run.figures[`rate${rates.push(rate)}`] = rate;
      console.log(`    ${Math.round(rates.length * seconds)} s: ${Math.round(rate)}/s`);
    }
  }

  await run.timed(async () => {
    await Promise.all([watch(), ...range(PRODUCERS).map(produce)]);
    await run.finished();
    return run.expected;
  });
  run.figures.lastToFirst = quantile(rates.slice(-3), 0.5) / quantile(rates.slice(0, 3), 0.5);
}
