import { type PrivateProcess, startProcess, until } from '@txwire/testing';
import { type Answers, answerIn, QUESTIONS } from './questions.ts';
import type { WorkerSettings } from './replica.ts';
import type { Wiring } from './service.ts';
import { now } from './workload.ts';

const READY = /^ready$/m;
const EXITED = /^exited with (\d+)$/m;
/** The bound on a step that a chaos run takes among other faults, which can keep its servers down in turn for minutes. */
export const UNDER_FAULTS_MS = 600_000;

/** One place in the fleet, and the process that fills it now. */
export class Member {
  readonly name: string;
  /** What its processes printed before they ended unasked, or failed to close. */
  readonly crashes: string[] = [];
  /** The file that its next process runs. */
  program: string;
  starts = 0;
  #settings: WorkerSettings;
  #process: PrivateProcess | undefined;

  constructor(program: string, settings: WorkerSettings) {
    this.program = program;
    this.name = settings.name;
    this.#settings = settings;
  }

  get settings(): WorkerSettings {
    return this.#settings;
  }

  async start(): Promise<void> {
    const args = ['--expose-gc', this.program, JSON.stringify(this.#settings)];
    const started = await startProcess(process.execPath, args);
    const printed = () => `It printed:\n${started.logs().slice(-4000)}`;
    const what = () => `${this.name} to start. ${printed()}`;
    try {
      await until(() => READY.test(started.logs()) || EXITED.test(started.logs()), {
        timeoutMs: UNDER_FAULTS_MS,
        what,
      });
      if (!READY.test(started.logs())) throw new Error(`${this.name} ended while starting. ${printed()}`);
    } catch (error) {
      await started.kill();
      throw error;
    }
    this.#process = started;
    this.starts++;
  }

  /** SIGKILL. */
  async kill(): Promise<void> {
    if (EXITED.test(this.logs())) this.#crashed('ended by itself');
    await this.#end();
  }

  /** SIGTERM, after which the process must close its bus and run out of things to do. */
  async stop(): Promise<void> {
    if (!this.#process || EXITED.test(this.logs())) return this.kill();
    process.kill(this.#process.pid, 'SIGTERM');
    const code = await until(() => EXITED.exec(this.logs())?.[1], { timeoutMs: 30_000 }).catch(() => undefined);
    if (code !== '0') this.#crashed(code ? 'failed while closing' : 'did not exit after SIGTERM');
    await this.#end();
  }

  async redeploy({ brokers, sendVia }: Wiring): Promise<void> {
    await this.stop();
    this.#settings = { ...this.#settings, brokers, sendVia };
    await this.start();
  }

  async freeze(): Promise<void> {
    await this.#process?.freeze();
  }

  async thaw(): Promise<void> {
    await this.#process?.thaw();
  }

  logs(): string {
    return this.#process?.logs() ?? '';
  }

  /** The running process's answer, or `undefined` if none runs or it stays silent. */
  async ask<Topic extends keyof Answers>(topic: Topic): Promise<Answers[Topic] | undefined> {
    if (!this.#process || EXITED.test(this.logs())) return undefined;
    const askedAt = now();
    process.kill(this.#process.pid, QUESTIONS[topic]);
    const answered = () => answerIn(this.logs(), topic, askedAt);
    return until(answered, { timeoutMs: 15_000, intervalMs: 200 }).catch(() => undefined);
  }

  #crashed(how: string): void {
    this.crashes.push(`${this.name} ${how}:\n${this.logs().slice(-2000)}`);
  }

  async #end(): Promise<void> {
    const ending = this.#process;
    this.#process = undefined;
    await ending?.kill();
  }
}
