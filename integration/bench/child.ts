import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { inspect } from 'node:util';

/** A process of this folder's that answers one question at a time. */
export class Child {
  readonly #process: ChildProcess;
  readonly #ended: Promise<unknown>;

  constructor(file: 'worker.ts' | 'replica.ts') {
    this.#process = fork(new URL(file, import.meta.url), { execArgv: [...process.execArgv, '--expose-gc'] });
    this.#ended = once(this.#process, 'exit');
  }

  ask<Answer>(question: object, timeoutMs = 60_000): Promise<Answer> {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => settle({ error: `No answer in ${timeoutMs / 1000} s` }), timeoutMs);
      const onExit = () => settle({ error: 'The process ended' });
      const settle = ({ answer, error }: { answer?: Answer; error?: string }): void => {
        clearTimeout(timer);
        this.#process.off('message', settle).off('exit', onExit);
        if (error) reject(new Error(error));
        else resolve(answer as Answer);
      };
      this.#process.on('message', settle).on('exit', onExit);
      this.#process.send(question, (error) => error && settle({ error: error.message }));
    });
  }

  async kill(): Promise<void> {
    this.#process.kill('SIGKILL');
    await this.#ended;
  }
}

/** The child's end. It reports a stray error as the answer, and does not outlive its parent. */
export function answer<Question>(respond: (question: Question) => unknown): void {
  const fail = (error: unknown) => process.send?.({ error: inspect(error, { depth: 2 }) });
  process.on('disconnect', () => process.exit());
  process.on('uncaughtException', fail);
  process.on('message', async (question: Question) => {
    try {
      process.send?.({ answer: await respond(question) });
    } catch (error) {
      fail(error);
    }
  });
}
