import * as v from 'valibot';
import type { Context } from '../../environment/context.ts';
import { TxwireError } from '../../model/errors.ts';
import type { Message, Tx } from '../../model/message.ts';
import { nameSchema } from '../../model/names.ts';
import { type SubscribeOptions, subscribeSchema } from '../../model/options.ts';
import { validate } from '../../model/validate.ts';
import { type Settings, subscriptionOf } from '../../receive/settings.ts';
import type { Subscription, Subscriptions } from '../../receive/subscriptions.ts';
import { groupBy } from '../../support/collections.ts';
import { Job } from '../../support/job.ts';
import { CATALOG, readCatalog } from './catalog.ts';
import { loadCel } from './cel.ts';
import { type Compiled, compileAll, given } from './compile.ts';
import { type Abilities, Firing, notStartedWith } from './firing.ts';
import { Passing } from './passing.ts';
import { type Program, programSchema } from './program.ts';
import { Rulebook } from './rulebook.ts';

/** Its writes and sends through `tx` commit with the firing, once. */
// biome-ignore lint/suspicious/noExplicitAny: rules choose a module's messages at run time, so it names their type itself.
export type TriggerModule<T = Tx> = (message: Message<any>, tx: T) => unknown;

/** `timeoutMs` is for each action. */
export interface TriggerServiceOptions<T = Tx>
  extends Pick<SubscribeOptions, 'maxAttempts' | 'backoffMs' | 'timeoutMs'> {
  modules?: Record<string, TriggerModule<T>>;
  /** A string is the program's `path`. */
  programs?: Record<string, string | Program>;
  /** Runs only the triggers of these destinations. Default: all. */
  destinations?: readonly string[];
}

export interface TriggerService {
  /** Lets running firings finish, for up to `timeoutMs` (default 10 s). Messages then wait at the broker. */
  close(options?: { timeoutMs?: number }): Promise<void>;
}

const optionsSchema = v.strictObject({
  ...v.pick(subscribeSchema, ['maxAttempts', 'backoffMs', 'timeoutMs']).entries,
  modules: v.optional(v.record(nameSchema, v.function()), {}),
  programs: v.optional(v.record(nameSchema, programSchema), {}),
  destinations: v.optional(v.pipe(v.array(nameSchema), v.minLength(1, 'must name a destination'))),
});

interface Post {
  readonly firing: Firing;
  readonly passing: Passing;
  readonly subscription: Subscription;
}

/** Keeps one subscription for each destination that has enabled triggers, and follows changes to them. */
export class Service {
  readonly #context: Context;
  readonly #subscriptions: Subscriptions;
  readonly #abilities: Abilities;
  readonly #settings: Settings;
  readonly #only: readonly string[] | undefined;
  readonly #posts = new Map<string, Post>();
  readonly #job: Job;
  #off: (() => void) | undefined;
  /** The version of the catalog that has been acted on in full. */
  #version: string | null | undefined;
  #starting: Promise<unknown> | undefined;

  constructor(context: Context, subscriptions: Subscriptions, options: unknown) {
    const { modules, programs, destinations, ...settings } = validate(optionsSchema, options, 'triggers.start');
    for (const [name, { timeoutMs = 0 }] of Object.entries(programs)) {
      if (timeoutMs <= settings.timeoutMs) continue;
      throw new TxwireError(
        'INVALID_OPTION',
        `triggers.start: the program "${name}" has a longer timeoutMs than the service's ${settings.timeoutMs}. Raise that too.`,
      );
    }
    this.#context = context;
    this.#subscriptions = subscriptions;
    this.#abilities = { modules: new Map(Object.entries(modules)), programs: new Map(Object.entries(programs)) };
    this.#settings = { ...settings, partial: false };
    this.#only = destinations;
    this.#job = new Job(context, async () => {
      await this.#starting;
      await this.#follow(context.report);
    });
  }

  /** Rejects if a stored rule is not valid or names what this service lacks, or a destination cannot be read. */
  async start(): Promise<void> {
    const call = (version: string | null): void => {
      if (version !== this.#version) this.#job.wake();
    };
    this.#off = this.#context.poller.on({ when: 'version', ...CATALOG, call });
    const starting = this.#follow((fault) => {
      throw fault;
    });
    this.#starting = starting.catch(() => undefined);
    await starting;
  }

  /** Follows a change now, not at the next poll. */
  refresh(): Promise<void> {
    return this.#job.drain();
  }

  /** The first rule that names a module or program which this service would need and does not have. */
  faultIn({ trigger, rules, refuse }: Compiled): TxwireError | undefined {
    if (!this.#covers(trigger.destination)) return undefined;
    const { modules, programs } = this.#abilities;
    for (const [index, { run = {} as never }] of rules.entries()) {
      const path = ['rules', index, 'run'];
      if ('module' in run && !modules.has(run.module)) return refuse(path, notStartedWith('module', run.module));
      if ('program' in run && !programs.has(run.program)) return refuse(path, notStartedWith('program', run.program));
    }
    return undefined;
  }

  /** Stops following changes. The subscriptions are left to whoever closes them. */
  async stop(): Promise<void> {
    this.#off?.();
    await Promise.all([this.#job.stop(), this.#starting]);
    await Promise.all([...this.#posts.values()].map(({ passing }) => passing.stop()));
  }

  async close(options?: { timeoutMs?: number }): Promise<void> {
    await this.stop();
    await Promise.all([...this.#posts.keys()].map((destination) => this.#leave(destination, options)));
  }

  #covers(destination: string): boolean {
    return this.#only?.includes(destination) ?? true;
  }

  async #follow(onFault: (fault: TxwireError) => void): Promise<void> {
    const { triggers, version } = await readCatalog(this.#context);
    if (version === this.#version) return;
    const cel = await loadCel();
    const covered = triggers.filter(({ enabled, destination }) => enabled && this.#covers(destination));
    const wanted = new Map<string, Compiled[]>();
    for (const [destination, stored] of groupBy(covered, (trigger) => trigger.destination)) {
      try {
        const sources = stored.map((trigger) => given(trigger, 'In the store'));
        wanted.set(destination, compileAll(cel, sources));
      } catch (fault) {
        // The destination is not read until this is mended: its messages must not slip past a rule that cannot be checked.
        onFault(fault as TxwireError);
      }
    }
    for (const fault of [...wanted.values()].flat().map((each) => this.faultIn(each))) if (fault) onFault(fault);
    // One destination that cannot be read must not keep the others from following.
    const results = await Promise.allSettled(
      [...new Set([...this.#posts.keys(), ...wanted.keys()])].map((destination) =>
        this.#apply(destination, new Rulebook(wanted.get(destination) ?? [])),
      ),
    );
    for (const result of results) if (result.status === 'rejected') throw result.reason;
    this.#version = version;
  }

  async #apply(destination: string, rulebook: Rulebook): Promise<void> {
    const { serial, concurrency } = rulebook;
    const running = this.#posts.get(destination)?.firing;
    const active = rulebook.triggers.length > 0;
    if (running && active && running.rulebook.serial === serial && running.rulebook.concurrency === concurrency) {
      running.rulebook = rulebook;
      return;
    }
    await this.#leave(destination, { timeoutMs: this.#settings.timeoutMs });
    if (!active) return;
    const passing = new Passing(this.#context, destination, (namespace) => this.#subscriptions.wake(namespace));
    const firing = new Firing(this.#context, destination, { rulebook, abilities: this.#abilities, passing });
    try {
      await passing.takeOver();
      const settings = { ...this.#settings, concurrency };
      const order = serial ? 'serial' : 'keys';
      const subscription = subscriptionOf(this.#context.destinations.named(destination), firing, settings, { order });
      this.#posts.set(destination, { firing, passing, subscription: await this.#subscriptions.start(subscription) });
    } catch (error) {
      await passing.stop();
      throw error;
    }
  }

  async #leave(destination: string, options: { timeoutMs?: number } | undefined): Promise<void> {
    const post = this.#posts.get(destination);
    this.#posts.delete(destination);
    await Promise.all([post?.subscription.close(options), post?.passing.stop()]);
  }
}
