import type { Effect } from '@txwire/testing';

export const DATABASE_KINDS = ['postgres', 'mysql'] as const;
export type DatabaseKind = (typeof DATABASE_KINDS)[number];

export interface Progress {
  readonly committed: number;
  readonly handled: number;
}

/** Reads the services' own tables, past txwire. */
export interface Books {
  create(): Promise<void>;
  progress(): Promise<Progress>;
  /** The position of each order that committed. */
  orders(): Promise<Map<string, number>>;
  effects(destination: string): Promise<Effect[]>;
  close(): Promise<void>;
}

export const databaseKindOf = (url: string): DatabaseKind => (url.startsWith('mysql:') ? 'mysql' : 'postgres');

/** The services' own SQL for the database at this URL. */
export function booksOn(url: string) {
  return databaseKindOf(url) === 'mysql' ? import('./mysql-books.ts') : import('./postgres-books.ts');
}
