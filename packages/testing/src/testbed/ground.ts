import { sharedServer, startServer } from '../servers/server.ts';
import type { Server, ServerKind, ServerOptions } from '../servers/types.ts';

/** What a testbed's broker and store have in common. */
export interface Ground {
  readonly shared: boolean;
  readonly images: Partial<Record<ServerKind, string>>;
  /** Runs when the testbed closes, newest first. */
  defer(cleanup: () => Promise<unknown>): void;
}

export async function privateServer(
  kind: ServerKind,
  { images, defer }: Ground,
  options: ServerOptions = {},
): Promise<Server> {
  const server = await startServer(kind, { ...options, image: images[kind] });
  defer(server.stop);
  return server;
}

export function commonServer<K extends ServerKind>(kind: K, { images }: Ground) {
  return sharedServer(kind, { image: images[kind] });
}

export function withPath(url: string, path: string): string {
  return new URL(`/${path}`, url).href;
}
