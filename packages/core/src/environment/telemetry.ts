import {
  type Attributes,
  context,
  propagation,
  ROOT_CONTEXT,
  type Span,
  SpanKind,
  SpanStatusCode,
  trace,
} from '@opentelemetry/api';
import { asError, describeError, TxwireError } from '../model/errors.ts';
import type { Message } from '../model/message.ts';
import type { Destination, Path } from './destinations.ts';

const tracer = trace.getTracer('txwire');
const MAX_LINKS = 128;

/** Without a propagator no trace can cross a broker, and tracing costs nothing. */
const isTracing = (): boolean => propagation.fields().length > 0;

function attributes(operation: 'send' | 'process', destination: string, paths: readonly Path[]): Attributes {
  return {
    'messaging.system': paths[0]?.system,
    'messaging.operation.name': operation,
    'messaging.operation.type': operation,
    'messaging.destination.name': destination,
  };
}

/** Records a send, and returns the headers with its trace context. A context that the caller set is kept. */
export function traceSend(
  destination: Destination,
  headers: Record<string, string> | undefined,
): Record<string, string> | undefined {
  if (!isTracing()) return headers;
  const { name, sendVia } = destination;
  const span = tracer.startSpan(`send ${name}`, {
    kind: SpanKind.PRODUCER,
    attributes: attributes('send', name, sendVia),
  });
  const carrier: Record<string, string> = {};
  propagation.inject(trace.setSpan(context.active(), span), carrier);
  span.end();
  return { ...carrier, ...headers };
}

/** Runs one handler call in a span, which continues the first message's trace and links to the others'. */
export function traceProcess<T>(
  destination: Destination,
  group: string | undefined,
  messages: readonly Message[],
  call: () => T,
): T | Promise<Awaited<T>> {
  if (!isTracing()) return call();
  const parents = messages.slice(0, MAX_LINKS).map(({ headers }) => propagation.extract(ROOT_CONTEXT, headers));
  const links = parents
    .flatMap((parent) => trace.getSpanContext(parent) ?? [])
    .map((spanContext) => ({ context: spanContext }));
  const [first] = messages;
  const oneSource = messages.every(({ transaction }) => transaction.id === first?.transaction.id);
  const options = {
    kind: SpanKind.CONSUMER,
    links,
    attributes: {
      ...attributes('process', destination.name, destination.receiveVia),
      'messaging.consumer.group.name': group,
      ...(messages.length === 1
        ? { 'messaging.message.id': first?.id }
        : { 'messaging.batch.message_count': messages.length }),
      'txwire.attempt': first?.attempt,
    },
  };
  const parent = (oneSource && parents[0]) || ROOT_CONTEXT;
  return tracer.startActiveSpan(`process ${destination.name}`, options, parent, (span) => spanning(span, call));
}

/** Runs a sender's transaction in a span, so that all of its messages are in one trace. */
export function traceTransaction<T>(call: () => Promise<T>): Promise<T> {
  return isTracing() ? tracer.startActiveSpan('transaction', (span) => spanning(span, call)) : call();
}

async function spanning<T>(span: Span, call: () => T): Promise<Awaited<T>> {
  try {
    return await call();
  } catch (error) {
    span.setAttribute('error.type', error instanceof TxwireError ? error.code : asError(error).name);
    span.setStatus({ code: SpanStatusCode.ERROR, message: describeError(error) });
    throw error;
  } finally {
    span.end();
  }
}
