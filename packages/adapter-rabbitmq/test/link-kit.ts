// Helpers for testing any broker's link. The NATS adapter's tests use them too.
import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { Broker, ConsumeOptions, Delivery, Link, Outgoing } from '@txwire/core/adapter';
import { findProgram, tempFolder, until } from '@txwire/testing';

const cleanups: (() => unknown)[] = [];

export function afterTest(cleanup: () => unknown): void {
  cleanups.push(cleanup);
}

export async function cleanUp(): Promise<void> {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
}

export function open(broker: Broker) {
  const errors: Error[] = [];
  const link = broker.open({ name: 'test', onError: (error) => errors.push(error), onConnect() {} });
  afterTest(() => link.close());
  return { link, errors };
}

export function message(text: string, fields: Partial<Outgoing> = {}): Outgoing {
  return { id: randomUUID(), copyId: randomUUID(), body: Buffer.from(text), headers: {}, ...fields };
}

export async function outcomes(link: Link, destination: string, ...messages: Outgoing[]): Promise<string[]> {
  return (await link.publish(destination, messages)).map((result) => result.outcome);
}

export function insist(link: Link, destination: string, outgoing: Outgoing, timeoutMs = 20_000): Promise<boolean> {
  return until(async () => (await outcomes(link, destination, outgoing))[0] === 'confirmed', { timeoutMs });
}

/** A consumer that acknowledges nothing by itself. */
export function listen(link: Link, destination: string, options: Partial<ConsumeOptions> = {}) {
  const deliveries: Delivery[] = [];
  const onDelivery = (delivery: Delivery) => deliveries.push(delivery);
  const consumer = link.consume({ destination, group: undefined, prefetch: 100, sole: false, onDelivery, ...options });
  const take = (count: number) => until(() => deliveries.length >= count && deliveries);
  const texts = async (count: number) => (await take(count)).map((delivery) => String(delivery.message.body));
  return { consumer, deliveries, take, texts };
}

/** A certificate for the loopback address that is its own authority. */
export async function selfSigned(): Promise<{ cert: string; key: string }> {
  await using folder = await tempFolder();
  const command = 'req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -days 1 -subj /CN=localhost -addext';
  const names = 'subjectAltName=IP:127.0.0.1,DNS:localhost';
  execFileSync(await findProgram('openssl'), [...command.split(' '), names], { cwd: folder.path, stdio: 'pipe' });
  const read = (name: string) => readFileSync(`${folder.path}/${name}`, 'utf8');
  return { cert: read('cert'), key: read('key') };
}
