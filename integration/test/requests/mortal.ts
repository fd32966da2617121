import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { txwire } from '@txwire/core';
import { brokerAt, storeAt, TIMING } from '../../support/wiring.ts';

/** The child's side of `Replica`. */
export const script = JSON.parse(process.argv[2]);
process.on('disconnect', () => process.exit());

/** Kills this process, if it is the first of all the replicas to get to this step. */
export function step(name: string): void {
  try {
    writeFileSync(join(script.folder, name), '', { flag: 'wx' });
  } catch {
    return;
  }
  process.kill(process.pid, 'SIGKILL');
}

/** `onWrite` hears of each write and commit, before it is made and after it has succeeded. */
export async function openBus(onWrite: (writes, when: 'before' | 'after') => void) {
  const [real, broker] = await Promise.all([storeAt(script.store), brokerAt(script.broker)]);
  const watch = (target, method: string) => {
    const perform = target[method].bind(target);
    target[method] = async (writes) => {
      onWrite(writes, 'before');
      await perform(writes);
      onWrite(writes, 'after');
    };
    return target;
  };
  async function open(context) {
    const store = watch(await real.open(context), 'write');
    const session = store.session.bind(store);
    store.session = async () => watch(await session(), 'commit');
    return store;
  }
  const logger = { warn() {}, error() {} };
  return txwire({ name: script.store.name, store: { open }, broker, timing: TIMING, logger });
}
