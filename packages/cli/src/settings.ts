import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { BusOptions } from '@txwire/core';
import { validate } from '@txwire/core/adapter';
import * as v from 'valibot';
import { Failure } from './failure.ts';
import { readText } from './files.ts';
import { type Endpoint, sqlitePath } from './servers.ts';

/** What every command is given, besides its own flags. */
export interface Invocation {
  readonly config?: string;
  readonly name?: string;
  readonly store?: string;
  readonly broker?: readonly string[];
  readonly json?: boolean;
  /** Aborts on SIGINT or SIGTERM, with the signal's name as its reason. */
  readonly stop: AbortSignal;
}

export interface Settings extends Pick<BusOptions, 'destinations' | 'retention' | 'timing'> {
  readonly name: string | undefined;
  readonly store: Endpoint | undefined;
  readonly brokers: Record<string, Endpoint>;
}

const DEFAULT_FILE = 'txwire.yaml';

// The adapters, the stores and the bus check their own options.
const endpointSchema = v.union(
  [
    v.pipe(
      v.string(),
      v.transform((url) => ({ url })),
    ),
    v.looseObject({ url: v.optional(v.string()) }),
  ],
  'must be a URL, or a "url" with its options',
);
const fileSchema = v.pipe(
  v.strictObject({
    name: v.optional(v.string()),
    store: v.optional(endpointSchema),
    broker: v.optional(endpointSchema),
    brokers: v.optional(v.record(v.string(), endpointSchema)),
    destinations: v.optional(v.any()),
    retention: v.optional(v.any()),
    timing: v.optional(v.any()),
  }),
  v.check(({ broker, brokers }) => !(broker && brokers), 'takes broker or brokers, not both'),
);
type SettingsFile = v.InferOutput<typeof fileSchema>;

/** Flags come before the environment, and that before the file. A URL from either keeps the file's options for it. */
export async function readSettings(invocation: Invocation): Promise<Settings> {
  const variable = (name: string): string | undefined => process.env[`TXWIRE_${name}`] || undefined;
  const path = invocation.config ?? variable('CONFIG') ?? (existsSync(DEFAULT_FILE) ? DEFAULT_FILE : undefined);
  const { name, store, broker, brokers, ...rest } = path === undefined ? {} : await readFile(path, invocation.stop);
  const inFile = brokers ?? (broker ? { default: broker } : {});
  const urls = namedUrls(invocation.broker ?? variable('BROKER')?.trim().split(/\s+/) ?? []);
  const storeUrl = invocation.store ?? variable('STORE');
  const paths = Object.keys({ ...inFile, ...urls });
  return {
    ...rest,
    name: invocation.name ?? variable('NAME') ?? name,
    store: store || storeUrl !== undefined ? endpoint('store', store, storeUrl) : undefined,
    brokers: Object.fromEntries(paths.map((path) => [path, endpoint(`broker "${path}"`, inFile[path], urls[path])])),
  };
}

function endpoint(what: string, inFile: SettingsFile['store'], given: string | undefined): Endpoint {
  const { url, ...options } = { ...inFile, url: given ?? inFile?.url };
  if (!url) throw new Failure(`The ${what} has no URL. Give one in the settings file, a flag or the environment.`);
  return { url, options };
}

/** Reads `URL` and `NAME=URL`. */
function namedUrls(texts: readonly string[]): Record<string, string> {
  const urls = new Map<string, string>();
  for (const text of texts) {
    const [, path = 'default', url = ''] = /^(?:([^:=]+)=)?(.*)$/s.exec(text) ?? [];
    if (urls.has(path)) throw new Failure(`Two brokers are named "${path}". Name each, as in --broker old=URL.`);
    urls.set(path, url);
  }
  return Object.fromEntries(urls);
}

async function readFile(path: string, stop: AbortSignal): Promise<SettingsFile> {
  const { parseDocument } = (await import('yaml')).default;
  const document = parseDocument(await readText(path, stop));
  const [error] = document.errors;
  // The parser's own message goes on to quote the line, which may have a password.
  if (error) throw new Failure(`${path}, line ${error.linePos?.[0].line}: this is not valid YAML (${error.code}).`);
  const file = validate(fileSchema, document.toJS() ?? {}, path);
  const database = file.store?.url && sqlitePath(file.store.url);
  return database ? { ...file, store: { ...file.store, url: `sqlite:${resolve(dirname(path), database)}` } } : file;
}
