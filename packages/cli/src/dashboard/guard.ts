import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';

/** A request that is turned down, with its HTTP status. */
export class Refusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

const digest = (text: string): Buffer => createHash('sha256').update(text).digest();

/**
 * The token comes in a header and never in a cookie, so a browser does not add it to another site's requests. Those are
 * refused all the same, in case a proxy in front adds it.
 */
export function admit({ headers }: IncomingMessage, token: string): void {
  const { origin, host, authorization = '', 'sec-fetch-site': site } = headers;
  // A proxy may rewrite Host, so it is compared only for browsers that do not say where a request is from.
  const ownSite = site
    ? site === 'same-origin' || site === 'none'
    : origin === undefined || (URL.canParse(origin) && new URL(origin).host === host);
  if (!ownSite) throw new Refusal(403, 'Requests from other sites are refused.');
  const given = /^Bearer +(.+)$/i.exec(authorization)?.[1] ?? '';
  if (!timingSafeEqual(digest(given), digest(token))) throw new Refusal(401, 'The token is missing or wrong.');
}
