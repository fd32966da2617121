import type { Message, MessageStream, Tx } from '../model/message.ts';
import type { Call } from './call.ts';
import type { Placed, Processor, Work } from './work.ts';

/** One call for each message, in order. */
export function eachMessage(handler: (message: Message, tx: Tx) => unknown): Processor {
  return {
    async run([work], call) {
      const handle = async (letters: Placed[]): Promise<void> => {
        const messages = call.decode(work as Work, letters);
        for (const message of Array.isArray(messages) ? messages : await messages) {
          const keepingAlive = call.extend();
          if (keepingAlive) await keepingAlive;
          await call.invoke([message], () => handler(message, call.scope.tx));
        }
      };
      const pages = call.letters(work as Work);
      // Nearly every transaction is one page in memory, and awaits nothing but its handler.
      if (Array.isArray(pages)) await handle(pages[0] as Placed[]);
      else for await (const letters of pages) await handle(letters);
    },
  };
}

/** One call for all the messages of one transaction, or of a batch of them. */
export function allMessages(handler: (messages: Message[], tx: Tx) => unknown): Processor {
  return {
    async run(works, call) {
      const messages = await call.messages(works);
      if (messages.length > 0) await call.invoke(messages, () => handler(messages, call.scope.tx));
    },
  };
}

/** One call for a transaction, which reads its messages as it goes. */
export function streamedMessages(handler: (messages: MessageStream, tx: Tx) => unknown): Processor {
  return {
    async run([work], call) {
      const source = messagesOf(work as Work, call);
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
      const stream = { count: (work as Work).seal.count, [Symbol.asyncIterator]: () => messages };
      await call.invoke([first.value], () => handler(stream, call.scope.tx));
      // A handler that caught a failure to read has seen only part of the transaction.
      if (failure) throw failure.error;
    },
  };
}

async function* messagesOf(work: Work, call: Call): AsyncGenerator<Message, void> {
  for await (const letters of call.letters(work)) {
    for (const message of await call.decode(work, letters)) {
      await call.extend();
      yield message;
    }
  }
}
