import { type BatchOptions, type SubscribeOptions, TxwireError } from '@txwire/core';

/** The bus's call that a method is given to. */
export type Call = 'subscribe' | 'subscribeTransactions' | 'subscribeBatches' | 'serve';

/** What one decorator says of one method. */
export interface Mark {
  readonly method: string | symbol;
  readonly call: Call | 'onFailure';
  readonly destination: string;
  readonly type?: string | undefined;
  readonly options: SubscribeOptions;
}

const marks = new WeakMap<object, Mark[]>();

function mark(what: Omit<Mark, 'method'>): MethodDecorator {
  return (prototype, method, descriptor) => {
    if (typeof prototype === 'function' || typeof descriptor?.value !== 'function')
      throw new TxwireError('INVALID_OPTION', `${String(method)} cannot be a handler: it is not an instance method.`);
    marks.set(prototype, [...(marks.get(prototype) ?? []), { ...what, method }]);
  };
}

/** A class's marks, and those of the inherited methods that it has not marked anew. */
export function marksOf(prototype: object | null): Mark[] {
  if (!prototype) return [];
  const own = marks.get(prototype) ?? [];
  const inherited = marksOf(Object.getPrototypeOf(prototype));
  return [...own, ...inherited.filter(({ method }) => !own.some((each) => each.method === method))];
}

/**
 * `bus.subscribe`, for a method that takes `(message, tx)`. `type` may be a pattern. The methods of one destination and
 * group share a subscription and its options, and one with no type gets what the others leave.
 */
export function Subscribe(destination: string, options?: SubscribeOptions): MethodDecorator;
export function Subscribe(destination: string, type: string, options?: SubscribeOptions): MethodDecorator;
export function Subscribe(
  destination: string,
  second?: string | SubscribeOptions,
  third: SubscribeOptions = {},
): MethodDecorator {
  const [type, options] = typeof second === 'string' ? [second, third] : [undefined, second ?? third];
  return mark({ call: 'subscribe', destination, type, options });
}

/** `bus.subscribeTransactions`, for a method that takes `(messages, tx)`. */
export function SubscribeTransactions(
  destination: string,
  options: SubscribeOptions & { stream?: boolean } = {},
): MethodDecorator {
  return mark({ call: 'subscribeTransactions', destination, options });
}

/** `bus.subscribeBatches`, for a method that takes `(messages, tx)`. */
export function SubscribeBatches(destination: string, options: BatchOptions = {}): MethodDecorator {
  return mark({ call: 'subscribeBatches', destination, options });
}

/** `bus.serve`, for a method that takes `(request, tx)` and returns the response. */
export function Serve(
  destination: string,
  options: Omit<SubscribeOptions, 'group' | 'partial' | 'types' | 'onFailure'> = {},
): MethodDecorator {
  return mark({ call: 'serve', destination, options });
}

/** A subscription's `onFailure`, for a method that takes `(messages, error, tx)`. */
export function OnFailure(destination: string, options: { group?: string } = {}): MethodDecorator {
  return mark({ call: 'onFailure', destination, options });
}
