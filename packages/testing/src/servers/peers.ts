import { TxwireError } from '@txwire/core/adapter';

/**
 * Loads a package that the app may not have, or says how to install it. A bundler cannot follow a name that is passed
 * in, so it does not ask for the packages that go unused.
 */
export async function loadPeer<Module>(name: string, client = ''): Promise<Module> {
  try {
    return await import(name);
  } catch (cause) {
    if (!(cause as NodeJS.ErrnoException).code?.endsWith('MODULE_NOT_FOUND')) throw cause;
    const line = `npm install -D ${name} ${client}`.trimEnd();
    throw new TxwireError('UNSUPPORTED', `A package is missing. Run: ${line}`, { cause });
  }
}
