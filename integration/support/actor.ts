import { type PrivateProcess, startProcess } from '@txwire/testing';
import type { Part, Script } from './actor-main.ts';
import { bundled } from './bundled.ts';
import type { Scene } from './scene.ts';

const MAIN = new URL('actor-main.ts', import.meta.url);

/** Runs one of a role's replicas as a process of its own, to be killed or frozen. */
export async function startActor(
  scene: Scene,
  role: string,
  part: Part,
  script: Partial<Script> = {},
): Promise<PrivateProcess> {
  const { to, exclusive, place: broker } = scene;
  const whole: Script = { part, to, exclusive, broker, store: await scene.store(role), ...script };
  const heap = script.heapMiB ? [`--max-old-space-size=${script.heapMiB}`] : [];
  const args = [...heap, await bundled(MAIN), JSON.stringify(whole)];
  return scene.own(await startProcess(process.execPath, args, { ready: /^started$/m }));
}

export function hasSaid(actor: PrivateProcess, line: string): boolean {
  return actor.logs().split('\n').includes(line);
}

export function hasDied(actor: PrivateProcess): boolean {
  try {
    return !process.kill(actor.pid, 0);
  } catch {
    return true;
  }
}
