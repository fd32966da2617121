import { once } from 'node:events';
import { type Broker, type Link, type LinkContext, TxwireError } from '@txwire/core/adapter';
import { Backlogs } from './backlog.ts';
import { Connection } from './connection.ts';
import { DurableConsumer } from './consumer.ts';
import { diagnose } from './diagnose.ts';
import { clientFailure } from './failures.ts';
import { JetStream } from './jetstream.ts';
import { checkMessage, IncomingMessage } from './message.ts';
import { Address } from './names.ts';
import { type NatsOptions, type NatsSource, readSettings, type Settings } from './options.ts';
import { Publisher } from './publisher.ts';
import { NatsSignals } from './signals.ts';
import { Topology } from './topology.ts';

/**
 * NATS JetStream as a broker. A destination is the subject of that name, in the stream that covers it. If none does,
 * txwire creates one that keeps each message on disk until every subscription has acknowledged it. Throws
 * `INVALID_OPTION` for a bad source or option.
 */
export function nats(source: NatsSource, options: NatsOptions = {}): Broker {
  const settings = readSettings(source, options);
  return { system: 'nats', open: (context) => openLink(source, settings, context) };
}

function openLink(source: NatsSource, settings: Settings, context: LinkContext): Link {
  const connection = new Connection(source, settings, context);
  const api = new JetStream(connection);
  const topology = new Topology(api, settings);
  const backlogs = new Backlogs();
  const publisher = new Publisher(connection, api, topology);
  const signals = new NatsSignals(connection);
  const consumers = new Set<DurableConsumer>();
  const closing = new AbortController();
  const routes = new Map(Object.entries(settings.routes));
  const addressOf = (destination: string) => new Address(destination, routes.get(destination));

  return {
    get maxMessageBytes() {
      return publisher.maxMessageBytes;
    },

    get redeliveryMs() {
      return topology.longestAckWaitMs;
    },

    signals,

    isRouted: (destination) => routes.has(destination),

    routesByType: (destination) => routes.get(destination)?.subjectFromType ?? false,

    boundTypes: (destination, group) => topology.boundTypes(addressOf(destination), group),

    check(destination, message) {
      addressOf(destination).subject(message.type);
      checkMessage(message);
    },

    publish: (destination, messages) => publisher.publish(addressOf(destination), messages),

    consume(options) {
      if (closing.signal.aborted) throw new TxwireError('CLOSED', 'The NATS link is closed');
      const address = addressOf(options.destination);
      // Both throw for what can never work.
      address.durable(options.group);
      if (!address.route) address.subject(undefined);
      // A connection reports its own failures.
      const onError = (error: Error) => connection.down || context.onError(error);
      return new DurableConsumer({ connection, topology, consumers, onError }, address, options);
    },

    async backlog(destination, group) {
      const durable = await topology.findDurable(addressOf(destination), group);
      return durable ? backlogs.of(durable) : 0;
    },

    async isShared(destination, group) {
      const own = [...consumers].filter((each) => each.reads(destination, group)).map((each) => each.countPulls());
      const durable = await topology.findDurable(addressOf(destination), group);
      // A durable counts the pulls that wait, and does not say whose they are.
      return (durable?.num_waiting ?? 0) > own.reduce((sum, count) => sum + count(), 0);
    },

    ping: () => connection.ask('answer', (client) => client.flush()),

    diagnose: (destinations) => diagnose(api, topology, destinations.map(addressOf)),

    async tail(destination, onMessage, signal) {
      const address = addressOf(destination);
      const failed = new AbortController();
      const over = AbortSignal.any([signal, closing.signal, failed.signal]);
      const action = `tail "${destination}"`;
      const subscription = await connection.ask(action, async (client) =>
        client.subscribe(address.filter, {
          callback(error, raw) {
            if (error) failed.abort(error);
            else if (!over.aborted) onMessage(new IncomingMessage(raw, undefined, address));
          },
        }),
      );
      if (!over.aborted) await Promise.race([once(over, 'abort'), subscription.closed]);
      subscription.unsubscribe();
      if (signal.aborted || closing.signal.aborted) return;
      throw clientFailure(action, failed.signal.reason ?? 'the connection has closed');
    },

    async close() {
      closing.abort();
      signals.close();
      await Promise.all([...consumers].map((consumer) => consumer.close()));
      publisher.close();
      await connection.close();
    },
  };
}
