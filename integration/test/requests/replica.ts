import { type ChildProcess, fork } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { bundled } from '../../support/bundled.ts';
import type { Scene } from '../../support/scene.ts';

/** A process that is started again whenever it is killed. It emits `ready` for each life, and its other messages. */
export class Replica extends EventEmitter {
  child: ChildProcess;
  #closed = false;

  /** Starts two of a role. They note in `folder` at which steps one has died. */
  static pair(scene: Scene, role: string, main: URL, folder: string): Promise<Replica[]> {
    const start = async () => {
      const script = { role, folder, to: scene.to, broker: scene.place, store: await scene.store(role) };
      const replica = scene.own(new Replica(await bundled(main), script));
      await once(replica, 'ready');
      return replica;
    };
    return Promise.all([start(), start()]);
  }

  constructor(main: string, script: object) {
    super();
    const live = () => {
      this.child = fork(main, [JSON.stringify(script)], { execArgv: [] });
      this.child.on('message', (message) => this.emit(message === 'ready' ? 'ready' : 'message', message));
      this.child.on('exit', (code, signal) => {
        if (this.#closed) return;
        if (signal === 'SIGKILL') live();
        else this.emit('error', new Error(`A replica exited with ${signal ?? code}`));
      });
    };
    live();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#closed = true;
    if (this.child.kill('SIGKILL')) await once(this.child, 'exit');
  }
}
