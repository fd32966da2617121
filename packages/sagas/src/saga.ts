import { type Bus, type Subscription, TxwireError } from '@txwire/core';
import { extend, nameSchema, validate } from '@txwire/core/extension';
import { catalogueOf } from './catalogue.ts';
import {
  type Definition,
  definitionSchema,
  optionsSchema,
  type SagaDefinition,
  type SagaOptions,
} from './definition.ts';
import { eraseSagasWith } from './erase.ts';
import { Instances, idSchema } from './instances.ts';
import { reserve } from './reserve.ts';
import { type Handlers, Runner } from './runner.ts';
import { upgraded } from './step.ts';
import { getInstance, type InstanceFilter, type InstanceView, listInstances } from './view.ts';

const NOT_FOR_INBOX = ['group', 'types', 'partial', 'rateLimit'];
const ABORT_TRIES = 20;

export interface Saga<State = unknown> extends AsyncDisposable {
  /** Nothing, if there is none, or it completed longer ago than `retention.idsMs`. */
  get(id: string | number): Promise<InstanceView<State> | undefined>;
  list(filter?: InstanceFilter): Promise<InstanceView<State>[]>;
  /**
   * Completes an instance with no step and no compensation. It clears its timeouts, and waits for no outcome. Resolves to false
   * if there is no such instance, or it was waiting for nothing.
   */
  abort(id: string | number): Promise<boolean>;
  /** Lets running steps finish, and runs no more in this process. Instances and their timeouts stay in the store. */
  close(): Promise<void>;
}

/**
 * Runs a saga on this replica. Each step is one commit: the state, the ledger, the step's writes, sends, requests and timeouts.
 * Of two steps that run at once on an instance, one commits and the other runs again.
 */
export function saga<
  State,
  Bodies,
  Db,
  D extends keyof Bodies & string,
  Type extends string,
  Timeout extends string = never,
  Request extends string = never,
>(
  bus: Bus<Bodies, Db>,
  definition: SagaDefinition<State, Bodies, Db, D, Type, Timeout, Request>,
  options?: SagaOptions,
): Promise<Saga<State>>;
export async function saga(bus: Bus, given: object, options: SagaOptions = {}): Promise<Saga> {
  const extension = extend(bus);
  const checked = validate(definitionSchema, given, 'saga');
  validate(optionsSchema, options, 'saga');
  const { name, destination, version } = checked;
  const inbox = validate(nameSchema, checked.inbox ?? `${bus.name}.saga.${name}`, 'saga: "inbox"');
  const definition = { ...checked, inbox } as Definition;
  const instances = new Instances(extension, name);
  eraseSagasWith(bus);
  const runner = new Runner(extension, definition, instances);

  const common = Object.fromEntries(Object.entries(options).filter(([option]) => !NOT_FOR_INBOX.includes(option)));
  const failing = ({ onFailure }: Handlers) => definition.onFailure && { onFailure };
  const byType = Object.fromEntries(Object.keys(definition.on).map((type) => [type, runner.destination.handle]));
  const subscriptions: Subscription[] = [];
  const release = reserve(bus, definition, options.group);
  const close = async () => void (await Promise.all(subscriptions.map((each) => each.close())).finally(release));
  try {
    // The inbox comes first, so that it is owed whatever the first step sends to it.
    subscriptions.push(await bus.subscribe(inbox, runner.inbox.handle, { ...common, ...failing(runner.inbox) }));
    const settings = { ...options, ...failing(runner.destination) };
    subscriptions.push(
      await (options.types
        ? bus.subscribe(destination, runner.destination.handle, settings)
        : bus.subscribe(destination, byType, settings)),
    );
    await bus.transaction((tx) => catalogueOf(extension).put(tx, name, { name, destination, inbox, version }));
  } catch (error) {
    await close();
    throw error;
  }

  return {
    async get(id) {
      const view = await getInstance(instances, id);
      return view && upgraded(definition, view);
    },
    async list(filter = {}) {
      return (await listInstances(instances, extension.runtime, filter)).map((view) => upgraded(definition, view));
    },
    async abort(given) {
      const id = validate(idSchema, given, 'abort: the id');
      for (let tries = 1; ; tries++) {
        try {
          return await bus.transaction((tx) => runner.abort(tx, id));
        } catch (error) {
          if (!(error instanceof TxwireError && error.code === 'CONFLICT' && tries < ABORT_TRIES)) throw error;
        }
      }
    },
    close,
    [Symbol.asyncDispose]: close,
  };
}
