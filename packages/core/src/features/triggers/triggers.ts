import * as v from 'valibot';
import { TxwireError } from '../../model/errors.ts';
import type { Tx } from '../../model/message.ts';
import { validate } from '../../model/validate.ts';
import type { Host } from '../host.ts';
import { type ByName, byName, changeCatalog, inOrder, putInto, readCatalog } from './catalog.ts';
import { loadCel } from './cel.ts';
import { type Compiled, compileAll, given, type Source } from './compile.ts';
import { type DryRun, dryRun, type TestMessage } from './dry-run.ts';
import { readTriggers } from './file.ts';
import { Rulebook } from './rulebook.ts';
import { Service, type TriggerService, type TriggerServiceOptions } from './service.ts';
import type { StoredTrigger, Trigger } from './trigger.ts';

/** With either, the dry run uses these triggers in place of the stored ones, and stores nothing. */
export interface DryRunOptions {
  file?: string | URL | undefined;
  triggers?: readonly Trigger[] | undefined;
}

const fileSchema = v.union([v.string(), v.instance(URL)], 'must be a path');
const dryRunSchema = v.strictObject({ file: v.optional(fileSchema), triggers: v.optional(v.array(v.unknown())) });

/**
 * Rules that are kept in the store and run when a message arrives. A change takes effect in this process before its
 * call resolves, and in others at their next poll. A trigger that is not valid is refused with `INVALID_TRIGGER`.
 */
export class Triggers<T = Tx> {
  readonly #host: Host;
  readonly #services = new Set<Service>();

  /** @internal */
  constructor(host: Host) {
    this.#host = host;
  }

  /** Adds a trigger, or replaces the one with its name. From then on its destination's messages wait for a service. */
  put(trigger: Trigger): Promise<void> {
    return this.#host.track('triggers.put', async () => {
      await this.#store([given(trigger, 'triggers.put')]);
    });
  }

  /** Puts all the triggers of a YAML or JSON file, or none, and resolves to them as stored. Others stay. */
  load(path: string | URL): Promise<StoredTrigger[]> {
    return this.#host.track('triggers.load', async () =>
      this.#store(await readTriggers(validate(fileSchema, path, 'triggers.load: the file'))),
    );
  }

  /** In the order of their names, which is the order they run in. */
  list(): Promise<StoredTrigger[]> {
    return this.#host.track('triggers.list', async () => (await readCatalog(this.#host.context)).triggers);
  }

  enable(name: string): Promise<void> {
    return this.#edit('triggers.enable', name, (triggers, trigger) => putInto(triggers, { ...trigger, enabled: true }));
  }

  disable(name: string): Promise<void> {
    return this.#edit('triggers.disable', name, (triggers, trigger) =>
      putInto(triggers, { ...trigger, enabled: false }),
    );
  }

  remove(name: string): Promise<void> {
    return this.#edit('triggers.remove', name, (triggers) => triggers.delete(name));
  }

  /** Says which rules a message would fire, and why. Nothing runs. */
  test(destination: string, message: TestMessage, options: DryRunOptions = {}): Promise<DryRun> {
    const call = 'triggers.test';
    const { context } = this.#host;
    return this.#host.track(call, async () => {
      const place = context.destinations.named(destination);
      const { file, triggers } = validate(dryRunSchema, options, call);
      const cel = await loadCel();
      const stored = triggers || file !== undefined ? [] : (await readCatalog(context)).triggers;
      const inputs = triggers ?? stored.filter((trigger) => trigger.enabled && trigger.destination === destination);
      const sources = inputs
        .map((input) => given(input, call))
        .concat(file === undefined ? [] : await readTriggers(file));
      const compiled = new Map(compileAll(cel, sources).map((each) => [each.trigger.name, each]));
      const chosen = byName([]);
      for (const { trigger } of compiled.values()) if (trigger.destination === destination) putInto(chosen, trigger);
      const active = inOrder(chosen).flatMap(({ name, enabled }) => (enabled ? (compiled.get(name) as Compiled) : []));
      return dryRun(new Rulebook(active), place, message);
    });
  }

  /** Runs the stored triggers, and follows changes to them. Rejects if one names a module or program that is not given. */
  async start(options: TriggerServiceOptions<T> = {}): Promise<TriggerService> {
    const { context, subscriptions, services, enter } = this.#host;
    enter('triggers.start');
    const service = new Service(context, subscriptions, options);
    const close: TriggerService['close'] = async (closeOptions) => {
      this.#services.delete(service);
      await service.close(closeOptions);
      services.delete(service);
    };
    services.add(service);
    this.#services.add(service);
    await service.start().catch(async (error) => {
      await close();
      throw error;
    });
    return { close };
  }

  async #store(sources: readonly Source[]): Promise<StoredTrigger[]> {
    const compiled = compileAll(await loadCel(), sources);
    let stored: StoredTrigger[] = [];
    await this.#change((triggers) => {
      for (const { trigger } of compiled) putInto(triggers, trigger);
      stored = compiled.map(({ trigger }) => triggers.get(trigger.name) as StoredTrigger);
      this.#requireAbilities(compiled.filter((_, index) => stored[index]?.enabled));
    });
    return stored;
  }

  #requireAbilities(compiled: readonly Compiled[]): void {
    for (const service of this.#services) {
      for (const each of compiled) {
        const fault = service.faultIn(each);
        if (fault) throw fault;
      }
    }
  }

  #edit(call: string, name: string, edit: (triggers: ByName, trigger: StoredTrigger) => unknown): Promise<void> {
    return this.#host.track(call, async () => {
      const cel = await loadCel();
      await this.#change((triggers) => {
        const trigger = triggers.get(validate(v.string(), name, `${call}: the name`));
        if (!trigger) throw new TxwireError('INVALID_TRIGGER', `${call}: there is no trigger "${name}".`);
        edit(triggers, trigger);
        if (triggers.get(name)?.enabled) this.#requireAbilities(compileAll(cel, [given(trigger, call)]));
      });
    });
  }

  async #change(change: (triggers: ByName) => void): Promise<void> {
    const { context, subscriptions } = this.#host;
    const { fronted, direct } = await changeCatalog(context, change);
    // The change is stored, so a failure to follow it at once is not the caller's: the next poll tries again.
    const refresh = (destinations: string[]): Promise<unknown> =>
      Promise.all(destinations.map((destination) => subscriptions.refreshFronts(destination).catch(context.report)));
    // Whoever gives a destination up does so before the other takes it.
    await refresh(fronted);
    await Promise.all([...this.#services].map((service) => service.refresh()));
    await refresh(direct);
  }
}
