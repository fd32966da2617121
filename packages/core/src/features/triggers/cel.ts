import type { Message } from '../../model/message.ts';
import { TYPE } from './stand-ins.ts';

/** What an expression can see of a message. */
export type Facts = ReturnType<typeof factsOf>;

/** Gives a value, or a `Lack` that says why there is none. It never throws. */
export type Expression = (facts: Facts) => unknown;

/** Both throw an `Error` that says what is wrong with the text. */
export interface Cel {
  condition(text: string): Expression;
  value(text: string): Expression;
}

export function factsOf({ id, body, headers, type, key, sender, transaction }: Omit<Message, 'attempt' | 'native'>) {
  const { position, count } = transaction;
  return {
    id,
    body,
    headers,
    [TYPE]: type ?? '',
    key: key ?? '',
    sender: sender ?? '',
    transaction: {
      id: transaction.id,
      position: BigInt(position),
      count: BigInt(count),
      first: position === 1,
      last: position === count,
    },
  };
}

let loading: Promise<Cel> | undefined;

/** The libraries are loaded on first use, so that a bus without triggers does not pay for them. */
export function loadCel(): Promise<Cel> {
  loading ??= import('./expressions.ts').then(({ createCel }) => createCel());
  return loading;
}
