import type { Files } from './temp-folder.ts';

export type ServerKind = 'rabbitmq' | 'redis' | 'nats' | 'postgres' | 'mysql';

/** In `config`, `args`, `setup`, `env` and text `files`, `{dir}` stands for the server's folder and `{port}` for its port. */
export interface ServerOptions {
  /** Default: `TXWIRE_SERVERS`, or else Docker if it can supply the image, or else a process. */
  readonly backend?: 'process' | 'docker';
  /** Default: `TXWIRE_IMAGE_RABBITMQ` (`_REDIS`, `_NATS`, `_POSTGRES`, `_MYSQL`), or else the official image. */
  readonly image?: string;
  /** Lines added to the end of the server's configuration file. */
  readonly config?: string;
  readonly args?: readonly string[];
  /** The command that fills the empty folder `{dir}/data` in place of the usual one, as `pg_basebackup` does for a standby. */
  readonly setup?: readonly [program: string, ...args: string[]];
  readonly env?: Readonly<Record<string, string>>;
  /** Written into the server's folder. One named `server.conf` replaces the whole configuration. */
  readonly files?: Files;
  /** Default: a free port. */
  readonly port?: number;
}

/** A real server on a loopback port, which it keeps across restarts. */
export interface Server extends AsyncDisposable {
  readonly kind: ServerKind;
  readonly backend: 'process' | 'docker';
  readonly url: string;
  readonly port: number;
  /** Ends the server as a crash would. Its data stays. */
  kill(): Promise<void>;
  /** Kills the server if it runs, and starts it again: with its data, or empty if `wipe` is set. */
  restart(options?: { readonly wipe?: boolean }): Promise<void>;
  /** Suspends the server. Connections stay open, and get no answers. */
  freeze(): Promise<void>;
  thaw(): Promise<void>;
  /** What the server has printed since it last started. */
  logs(): Promise<string>;
  /** Ends the server and deletes its data. */
  stop(): Promise<void>;
}

export interface RabbitServer extends Server {
  /** Runs `rabbitmqctl` against this node, and resolves to what it printed. */
  ctl(args: readonly string[]): Promise<string>;
  /**
   * Puts the declarations so far on disk. RabbitMQ 3.10 sometimes forgets a durable queue, with its confirmed messages,
   * if it crashes just after the queue was declared. Call this before `kill` unless that is what you test.
   */
  syncDeclarations(): Promise<void>;
}

export type ServerOf<K extends ServerKind> = K extends 'rabbitmq' ? RabbitServer : Server;

/** Where a server will run, as the server itself sees it. */
export interface Site {
  readonly dir: string;
  readonly host: string;
  readonly port: number;
}

export type Command = readonly [program: string, ...args: string[]];

/** How to run one server at one site. It keeps all that a wipe removes in `data`, under its folder. */
export interface Plan {
  readonly files: Files;
  readonly env: Readonly<Record<string, string>>;
  /** Fills an empty `data`. */
  readonly setup?: Command | undefined;
  readonly command: Command;
}

/** What both backends need to know about a kind of server. */
export interface Recipe {
  readonly image: string;
  readonly program: string;
  /** What the machine's own copy may be called instead. */
  readonly otherPrograms?: readonly string[];
  readonly debianPackage: string;
  readonly user?: string;
  readonly ready: RegExp;
  readonly killSignal?: NodeJS.Signals;
  url(port: number): string;
  config(site: Site): string[];
  args(site: Site): string[];
  setup?(site: Site): Command;
  files?: Files;
  env?(site: Site): Record<string, string>;
  /** More environment, to keep a process apart from others on the machine. A container needs none. */
  isolate?(): Promise<Record<string, string>>;
}

/** One server, as a backend runs it. `startServer` calls these one at a time, and only where they make sense. */
export interface Instance {
  start(): Promise<void>;
  kill(): Promise<void>;
  wipe(): Promise<void>;
  freeze(): Promise<void>;
  thaw(): Promise<void>;
  logs(): Promise<string>;
  exec(command: Command): Promise<string>;
  remove(): Promise<void>;
}
