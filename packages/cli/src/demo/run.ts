import { setTimeout as sleep } from 'node:timers/promises';
import type { Broker } from '@txwire/core';
import { duration, note } from '../output.ts';
import type { Database } from './database.ts';
import { Faults } from './faults.ts';
import { type Audit, audit, type Fault, linesOf, ORDERS } from './orders.ts';
import type { Service, Services, Setting } from './services.ts';

export interface Stage {
  readonly broker: Broker;
  readonly shop: Database;
  readonly billing: Database;
  readonly stop: AbortSignal;
}

export interface Outcome extends Audit {
  readonly faults: Record<Fault, number>;
}

const LOOK_MS = 40;
/** A message in transit can escape one look at both services, so it takes several in a row. */
const IDLE_LOOKS = 4;
const PATIENCE_MS = 120_000;

/** Starts a service again whenever it has crashed. */
class Supervisor<S extends Service> {
  readonly #start: (setting: Setting) => Promise<S>;
  readonly #setting: Omit<Setting, 'broker' | 'life'>;
  readonly #faults: Faults;
  #life = { crashed: false };
  #service: S | undefined;

  constructor(start: (setting: Setting) => Promise<S>, setting: Omit<Setting, 'broker' | 'life'>, faults: Faults) {
    this.#start = start;
    this.#setting = setting;
    this.#faults = faults;
  }

  async running(): Promise<S> {
    if (this.#service && !this.#life.crashed) return this.#service;
    await this.close();
    const life = { crashed: false };
    this.#life = life;
    this.#service = await this.#start({ ...this.#setting, life, broker: this.#faults.brokerFor(life) });
    return this.#service;
  }

  async isIdle(): Promise<boolean> {
    return (await (await this.running()).isIdle()) && !this.#life.crashed;
  }

  async close(): Promise<void> {
    await this.#service?.close();
    this.#service = undefined;
  }

  lines(): ReturnType<Database['read']> {
    return this.#setting.database.read(this.#setting.list);
  }
}

/** Sells every order through the faults, lets the services finish, and compares their databases. */
export async function run(services: Services, queue: string, stage: Stage): Promise<Outcome> {
  const faults = new Faults(stage.broker);
  const settingOf = (role: 'shop' | 'billing') => ({ database: stage[role], list: `${queue}-${role}`, queue });
  const shop = new Supervisor(services.shop, settingOf('shop'), faults);
  const billing = new Supervisor(services.billing, settingOf('billing'), faults);
  try {
    for (let order = 0; order < ORDERS; order++) {
      stage.stop.throwIfAborted();
      await billing.running();
      await (await shop.running()).sell(linesOf(order));
      // An embedded database never yields by itself, and the other service needs its turn.
      await sleep(0);
    }
    const deadline = Date.now() + PATIENCE_MS;
    for (let looks = 0; looks < IDLE_LOOKS; ) {
      if (Date.now() > deadline) {
        note(`The services are still busy after ${duration(PATIENCE_MS)}. What they have not billed counts as lost.`);
        break;
      }
      await sleep(LOOK_MS, undefined, { signal: stage.stop });
      looks = [await shop.isIdle(), await billing.isIdle()].every(Boolean) ? looks + 1 : 0;
    }
  } finally {
    await Promise.all([shop.close(), billing.close()]);
  }
  return { ...audit(await shop.lines(), await billing.lines()), faults: faults.injected };
}
