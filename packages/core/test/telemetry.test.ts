import assert from 'node:assert/strict';
import { context, propagation, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api';
import { InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base';
import { NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { bridge, memoryBroker, PermanentError, txwire } from '@txwire/core';
import { faulty, memoryStore, until } from '@txwire/testing';
import { pino } from 'pino';

describe('telemetry', () => {
  const opened = [];
  const common = () => ({ store: memoryStore(), timing: { pollMs: 20, leaseMs: 1000 } });
  async function open(name, options) {
    opened.push(await txwire({ name, ...common(), ...options }));
    return opened.at(-1);
  }
  afterEach(() => Promise.all(opened.splice(0).map((bus) => bus.close({ timeoutMs: 0 }))));

  describe('with the OpenTelemetry SDK', () => {
    const exporter = new InMemorySpanExporter();
    const named = (name) => exporter.getFinishedSpans().filter((span) => span.name === name);
    const idOf = (span) => span.spanContext().spanId;
    const traceOf = (span) => span.spanContext().traceId;

    before(() => new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register());
    afterEach(() => exporter.reset());
    after(() => {
      for (const api of [trace, propagation, context]) api.disable();
    });

    it("keeps one trace from the sender's transaction to the handler, across the bridge and a retry", async () => {
      const [near, far] = [memoryBroker(), memoryBroker()];
      const [shop, billing] = [await open('shop', { broker: near }), await open('billing', { broker: far })];
      opened.push(await bridge({ ...common(), from: { broker: near, destination: 'billing' }, to: { broker: far } }));
      const handler = ({ attempt }, tx) => {
        if (attempt === 1) throw new RangeError('not yet');
        tx.send('receipts', 1);
      };
      await billing.subscribe('billing', handler, { backoffMs: 1 });
      await trace.getTracer('app').startActiveSpan('checkout', async (span) => {
        await shop.transaction((tx) => tx.send('billing', 1));
        span.end();
      });
      await until(() => named('process billing').length === 2);

      const [[checkout], [transaction], [send]] = ['checkout', 'transaction', 'send billing'].map(named);
      const [failed, retried] = named('process billing');
      assert.deepEqual(new Set(exporter.getFinishedSpans().map(traceOf)), new Set([traceOf(checkout)]));
      assert.deepEqual(
        [transaction, send, failed, retried, ...named('send receipts')].map((span) => span.parentSpanContext.spanId),
        [checkout, transaction, send, send, retried].map(idOf),
      );
      assert.deepEqual([send.kind, retried.kind], [SpanKind.PRODUCER, SpanKind.CONSUMER]);
      assert.deepEqual(failed.status, { code: SpanStatusCode.ERROR, message: 'not yet' });
      assert.equal(failed.attributes['error.type'], 'RangeError');
      const { 'messaging.message.id': id, ...attributes } = retried.attributes;
      assert.equal((await billing.trace(id)).places[0].destination, 'billing');
      assert.deepEqual(attributes, {
        'messaging.system': far.system,
        'messaging.operation.name': 'process',
        'messaging.operation.type': 'process',
        'messaging.destination.name': 'billing',
        'txwire.attempt': 2,
      });
    });

    it("keeps a transaction's messages in one trace where the app has no span, and links to each", async () => {
      const bus = await open('both', { broker: memoryBroker() });
      await bus.subscribeTransactions('billing', () => {});
      await bus.transaction((tx) => [tx.send('billing', 1), tx.send('billing', 2)]);
      const process = await until(() => named('process billing')[0]);
      assert.deepEqual(new Set(exporter.getFinishedSpans().map(traceOf)), new Set([traceOf(process)]));
      assert.deepEqual(
        process.links.map((link) => link.context.spanId),
        named('send billing').map(idOf),
      );
      assert.equal(process.attributes['messaging.batch.message_count'], 2);
    });

    it('marks a transaction that rolled back', async () => {
      const bus = await open('shop', { broker: memoryBroker() });
      await assert.rejects(bus.transaction(() => Promise.reject(new Error('out of stock'))));
      assert.deepEqual(named('transaction')[0].status, { code: SpanStatusCode.ERROR, message: 'out of stock' });
    });
  });

  describe('logging', () => {
    it('gives pino held transactions as warnings, and background failures as errors', async () => {
      const lines = [];
      const logger = pino({}, { write: (line) => lines.push(JSON.parse(line)) });
      const broker = faulty(memoryBroker());
      const bus = await open('both', { broker, logger });
      await bus.subscribe('billing', () => Promise.reject(new PermanentError('card declined')));
      const transaction = await bus.send('billing', 'a secret body');
      const warning = await until(() => lines.find(({ level }) => level === logger.levels.values.warn));
      assert.deepEqual([warning.transaction, warning.reason, warning.error], [transaction, 'failed', 'card declined']);

      broker.cut();
      await bus.send('billing', 'a secret body');
      const failure = await until(() => lines.find(({ level }) => level === logger.levels.values.error));
      assert.equal(failure.err.code, 'BROKER_UNAVAILABLE');
      assert.doesNotMatch(JSON.stringify(lines), /secret/);
    });

    it('writes a background failure to standard error where there is no logger and no listener', async () => {
      const [lines, { error }] = [[], console];
      console.error = (line) => lines.push(line);
      try {
        const broker = faulty(memoryBroker());
        broker.cut();
        await (await open('shop', { broker })).send('billing', 1);
        assert.match(await until(() => lines[0]), /^txwire: /);
      } finally {
        console.error = error;
      }
    });
  });
});
