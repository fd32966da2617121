import { Bus } from './bus.ts';
import { Engine } from './engine.ts';
import type { BusOptions } from './options.ts';

/** Opens the store and starts the relay. It does not wait for brokers: what is sent while they are down stays in the outbox. */
// biome-ignore lint/suspicious/noExplicitAny: an untyped bus takes any body, and naming Bodies must not hide the store's client.
export async function txwire<Bodies = Record<string, any>, Db = any>(
  options: BusOptions<NoInfer<Bodies>, Db>,
): Promise<Bus<Bodies, Db>> {
  return new Bus(await Engine.open(options as BusOptions));
}
