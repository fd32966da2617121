import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { describeError } from '@txwire/core/adapter';
import { dashboard as handlerFor } from '../dashboard/handler.ts';
import { EXIT, type ExitCode, Failure } from '../failure.ts';
import { answer, note, print } from '../output.ts';
import { stopped, withBus } from '../session.ts';
import type { Invocation } from '../settings.ts';

interface DashboardFlags extends Invocation {
  readonly host: string;
  readonly port: number;
  readonly readOnly?: boolean;
}

export function dashboard(flags: DashboardFlags): Promise<ExitCode> {
  const { host, port, readOnly } = flags;
  // There is no flag for it, because other users can see a command's flags.
  const given = process.env.TXWIRE_TOKEN || undefined;
  const token = given ?? randomBytes(24).toString('base64url');
  if (host === '' || port > 65_535) throw new Failure('--host must be an address, and --port at most 65535.');
  return withBus(flags, { name: true, brokers: 'optional', lasting: true }, async (bus) => {
    const server = createServer(handlerFor(bus, { token, readOnly, counters: 'replicas' }));
    await once(server.listen(port, host), 'listening').catch((error) => {
      throw new Failure(`Cannot listen (${describeError(error)}). Choose another --port or --host.`);
    });
    const { address, family, port: bound } = server.address() as AddressInfo;
    const url = `http://${family === 'IPv6' ? `[${address}]` : address}:${bound}/${given ? '' : `#token=${token}`}`;
    answer(flags, { url }, () => print(`The dashboard of "${bus.name}" is at ${url}`));
    if (!/^(127\.|::1$)/.test(address))
      note('It can be reached from other machines, over plain HTTP. Put TLS in front.');
    await stopped(flags.stop);
    server.close();
    server.closeAllConnections();
    return EXIT.ok;
  });
}
