// biome-ignore-all lint/suspicious/noExplicitAny: an untyped bus takes any body, and a client that is not known must stay usable.
import { Bus } from './bus.ts';
import { Engine } from './engine.ts';
import type { BusOptions } from './model/options.ts';

/**
 * Once `Bodies` is named, TypeScript infers no other type argument, but it still picks among signatures. So each store's
 * package merges into this interface a signature for its own client, which is tried before these.
 */
export interface Txwire {
  /** `txwire<Bodies>()(options)` names the bodies and infers the type of `tx.db`, whatever it is, such as an ORM's. */
  <Bodies>(): <Db>(options: BusOptions<Bodies, Db>) => Promise<Bus<Bodies, Db>>;
  /** Opens the store and starts the relay. It does not wait for brokers: what is sent while they are down stays in the outbox. */
  <Bodies = Record<string, any>, Db = any>(options: BusOptions<NoInfer<Bodies>, Db>): Promise<Bus<Bodies, Db>>;
}

/** The options of a store's own signature. They fit no call that leaves out `Bodies`, since such a call infers its client. */
export type OptionsWithBodies<Bodies, Db> = [Bodies] extends [never] ? never : BusOptions<NoInfer<Bodies>, Db>;

async function open(options: BusOptions): Promise<Bus> {
  return new Bus(await Engine.open(options));
}

/** Opens a bus. `txwire<Bodies>(options)` gives each destination's body a type. */
export const txwire = ((...given: [] | [BusOptions]) => (given.length === 0 ? open : open(given[0]))) as Txwire;
