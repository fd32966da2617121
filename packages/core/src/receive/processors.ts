import type { Message, MessageStream, Tx } from '../model/message.ts';
import { lookUpByType } from '../model/patterns.ts';
import type { Attempt } from './attempt.ts';
import type { Processor } from './context.ts';
import type { Page } from './selection.ts';
import type { Transaction } from './transaction.ts';

type MessageHandler = (message: Message, tx: Tx) => unknown;

/** One call for each message, in order. */
export function eachMessage(handler: MessageHandler): Processor {
  return {
    async run([transaction], attempt) {
      const handle = async (stored: Page): Promise<void> => {
        const messages = attempt.decode(transaction as Transaction, stored);
        for (const message of Array.isArray(messages) ? messages : await messages) {
          const keepingAlive = attempt.extend();
          if (keepingAlive) await keepingAlive;
          await attempt.invoke([message], () => handler(message, attempt.open.tx));
        }
      };
      const pages = attempt.pages(transaction as Transaction);
      // Nearly every transaction is one page in memory, and awaits nothing but its handler.
      if (Array.isArray(pages)) await handle(pages[0] as Page);
      else for await (const messages of pages) await handle(messages);
    },
  };
}

/** One call for each message, to the handler for its type. The subscription's declaration must keep other types away. */
export function eachMessageByType(handlers: Readonly<Record<string, MessageHandler>>): Processor {
  const handlerFor = lookUpByType(handlers);
  return eachMessage((message, tx) => (handlerFor(message.type) as MessageHandler)(message, tx));
}

/** One call for all the messages of one transaction, or of a batch of them. */
export function allMessages(handler: (messages: Message[], tx: Tx) => unknown): Processor {
  return {
    async run(transactions, attempt) {
      for (const [index, messages] of attempt.callsFor(await attempt.messages(transactions)).entries()) {
        if (index > 0) await attempt.extend();
        await attempt.invoke(messages, () => handler(messages, attempt.open.tx));
      }
    },
  };
}

/** One call for a transaction, which reads its messages as it goes. */
export function streamedMessages(handler: (messages: MessageStream, tx: Tx) => unknown): Processor {
  return {
    async run([transaction], attempt) {
      const source = messagesOf(transaction as Transaction, attempt);
      const first = await source.next();
      if (first.done) return;
      let failure: { error: unknown } | undefined;
      const messages = (async function* () {
        yield first.value;
        try {
          yield* source;
        } catch (error) {
          failure = { error };
          throw error;
        }
      })();
      const stream = { count: (transaction as Transaction).count, [Symbol.asyncIterator]: () => messages };
      await attempt.invoke([first.value], () => handler(stream, attempt.open.tx));
      // A handler that caught a failure to read has seen only part of the transaction.
      if (failure) throw failure.error;
    },
  };
}

async function* messagesOf(transaction: Transaction, attempt: Attempt): AsyncGenerator<Message, void> {
  for await (const messages of attempt.pages(transaction)) {
    for (const message of await attempt.decode(transaction, messages)) {
      await attempt.extend();
      yield message;
    }
  }
}
