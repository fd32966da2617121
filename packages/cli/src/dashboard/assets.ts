import { readdirSync, readFileSync } from 'node:fs';

const FOLDER = new URL('../../assets/', import.meta.url);

/** The page's files, by name. The build replaces this module with their text. */
export const ASSETS: ReadonlyMap<string, string> = new Map(
  readdirSync(FOLDER).map((name) => [name, readFileSync(new URL(name, FOLDER), 'utf8')]),
);
