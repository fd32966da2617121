import { refuseUnknown, TxwireError } from '@txwire/core/adapter';
import { consumingChecks } from './broker-consuming.ts';
import { outageChecks } from './broker-outages.ts';
import { publishingChecks } from './broker-publishing.ts';
import { type BrokerSubject, type Check, Rig } from './broker-rig.ts';
import { signalChecks } from './broker-signals.ts';

export interface BrokerConformanceOptions extends BrokerSubject {
  readonly describe: (title: string, body: () => void) => unknown;
  /** The suite waits on real servers, so give it a timeout of a minute or more. */
  readonly it: Register & { readonly skip: Register };
  /** Checks that this broker cannot pass: a part of the title, and the reason. They show as skipped. */
  readonly skip?: Readonly<Record<string, string>>;
}

type Register = (title: string, body: () => Promise<void>) => unknown;

const SECTIONS: Record<string, readonly Check[]> = {
  publishing: publishingChecks,
  consuming: consumingChecks,
  signals: signalChecks,
  outages: outageChecks,
};

/** Registers a test for each promise of the `Broker` port. Tests that need a missing hook show as skipped. */
export function brokerConformance(options: BrokerConformanceOptions): void {
  const hooks = ['server', 'serverOptions', 'broker', 'fanOut', 'deleteDestination', 'brokerIds'];
  refuseUnknown(options, ['describe', 'it', 'skip', ...hooks], 'brokerConformance()');
  const { describe, it, skip = {} } = options;
  const titles = Object.values(SECTIONS).flatMap((checks) => checks.map((check) => check.title));
  const stray = Object.keys(skip).find((part) => !titles.some((title) => title.includes(part)));
  if (stray) throw new TxwireError('INVALID_OPTION', `brokerConformance(): no title holds "${stray}", given in "skip"`);

  function reasonToSkip({ title, needs }: Check): string | undefined {
    if (needs && !options[needs]) return `needs "${needs}"`;
    return Object.entries(skip).find(([part]) => title.includes(part))?.[1];
  }

  for (const [section, checks] of Object.entries(SECTIONS)) {
    describe(`broker conformance: ${section}`, () => {
      for (const check of checks) {
        const reason = reasonToSkip(check);
        const body = () => Rig.run(options, check);
        if (reason === undefined) it(check.title, body);
        else it.skip(`${check.title} (${reason})`, body);
      }
    });
  }
}
