import type { LinkContext } from '@txwire/core/adapter';
import { BorrowedConnection } from './borrowed-connection.ts';
import type { Connection } from './connection.ts';
import { dialFunction, dialUrl, frameBytesOf } from './dial.ts';
import type { Settings, Source } from './options.ts';
import { OwnConnection } from './own-connection.ts';

/** A memory or disk alarm blocks every connection that publishes. Consumers get their own, so they can go on draining. */
export interface Connections {
  readonly publishing: Connection;
  readonly consuming: Connection;
}

export function openConnections(source: Source, settings: Settings, link: LinkContext): Connections {
  const context = {
    frameBytes: settings.frameMax ?? (Array.isArray(source) ? Math.min(...source.map(frameBytesOf)) : undefined),
    timeoutMs: settings.timeoutMs,
    onConnect: () => link.onConnect(),
    onError: (error: Error) => link.onError(error),
  };
  if (typeof source === 'function' || Array.isArray(source)) {
    const open = (role: string) => {
      const label = `${link.name} (txwire ${role})`;
      const dials = Array.isArray(source) ? source.map((url) => dialUrl(url, label, settings)) : [dialFunction(source)];
      return new OwnConnection(dials, context);
    };
    return { publishing: open('publisher'), consuming: open('consumer') };
  }
  const shared = new BorrowedConnection(source, context);
  return { publishing: shared, consuming: shared };
}
