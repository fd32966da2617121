import { Scope } from '@nestjs/common';
import { ContextIdFactory, type DiscoveryService, type ModuleRef } from '@nestjs/core';
import { TxwireError } from '@txwire/core';
import { isObservable, lastValueFrom } from 'rxjs';
import { type Mark, marksOf } from './decorators.ts';

type Wrapper = ReturnType<DiscoveryService['getProviders']>[number];
type Method = (...args: unknown[]) => unknown;

/** A marked method of one of the app's providers or controllers. */
export interface Found extends Mark {
  /** Such as `Invoices.create`. */
  readonly name: string;
  readonly invoke: Method;
}

/** Nest's keys for what it runs around a route or a microservice's handler. */
const ENHANCERS = {
  __guards__: 'guards',
  __interceptors__: 'interceptors',
  __pipes__: 'pipes',
  __exceptionFilters__: 'filters',
};

export function findHandlers(discovery: DiscoveryService, moduleRef: ModuleRef): Found[] {
  const found: Found[] = [];
  const seen = new Set<unknown>();
  for (const wrapper of [...discovery.getProviders(), ...discovery.getControllers()]) {
    const { instance, metatype, inject } = wrapper;
    const isScoped = wrapper.scope === Scope.TRANSIENT || !wrapper.isDependencyTreeStatic();
    const isClass = metatype && !inject;
    // One instance can be provided under several tokens.
    if (wrapper.isAlias || (!isScoped && seen.has(instance))) continue;
    seen.add(instance);
    const prototype = isClass ? metatype.prototype : Object.getPrototypeOf(instance ?? {});
    for (const mark of marksOf(prototype)) {
      const name = `${prototype.constructor.name}.${String(mark.method)}`;
      refuseEnhancers(name, prototype, mark.method);
      const invoke: Method = isScoped
        ? async (...args) => call(await resolveFor(args[0], wrapper, moduleRef), mark, args)
        : (...args) => call(instance, mark, args);
      found.push({ ...mark, name, invoke });
    }
  }
  return found;
}

function call(instance: Record<string | symbol, Method>, { method }: Mark, args: unknown[]): unknown {
  const result = (instance[method] as Method)(...args);
  if (result instanceof Promise) return result.then(completed);
  return completed(result);
}

/** An Observable does its work only once it is subscribed to, and that work belongs in the transaction. */
function completed(result: unknown): unknown {
  return isObservable(result) ? lastValueFrom(result, { defaultValue: undefined }) : result;
}

/** A new instance for one call, whose `REQUEST` is what the method gets first. */
function resolveFor(request: unknown, { token }: Wrapper, moduleRef: ModuleRef): Promise<Record<string, Method>> {
  const context = ContextIdFactory.create();
  moduleRef.registerRequestByContextId(request, context);
  return moduleRef.resolve(token, context, { strict: false });
}

/** They would not run, and a guard that is skipped in silence lets everything in. */
function refuseEnhancers(name: string, prototype: Record<string | symbol, object>, method: string | symbol): void {
  const owners = [prototype.constructor, prototype[method] as object];
  const what = Reflect.getMetadata('__routeArguments__', prototype.constructor, method)
    ? 'parameter decorators'
    : Object.entries(ENHANCERS).find(([key]) => owners.some((owner) => Reflect.getMetadata(key, owner)))?.[1];
  if (!what) return;
  throw new TxwireError(
    'INVALID_OPTION',
    `${name} has ${what}, which do not apply to txwire's handlers. Use the bus's middleware or a destination's schema.`,
  );
}

/** Whether the app uses @nestjs-cls/transactional. */
export function hasTransactionHost(discovery: DiscoveryService): boolean {
  return discovery.getProviders().some(({ metatype }) => metatype?.name === 'TransactionHost');
}
