/**
 * Makes an ORM's transaction object from a client whose transaction txwire has begun, and will end. `onEnd` takes a
 * function to call at that end, for an ORM that keeps something for each transaction.
 */
export type Wrap<Db, Client> = (client: Client, onEnd: (listener: () => void) => void) => Db | Promise<Db>;

/** Runs a query on one of the store's connections, and resolves to its only value. */
export type AskStore = (sql: string) => Promise<unknown>;

/** What `tx.db` is made by. */
export interface Orm<Db, Client> {
  /** The name of the store function that it is for. */
  readonly store?: string;
  /** Called once each time the store opens. */
  openForTxwire(askStore: AskStore): Wrap<Db, Client> | Promise<Wrap<Db, Client>>;
}

/** Runs a statement through a handle of the app's, and resolves to its rows. */
export interface Execute {
  (sql: string, values: readonly unknown[]): Promise<readonly unknown[]>;
  /**
   * For a library that gathers statements before it sends them. This keeps one ahead of all that the app issues later,
   * though their answers may come together.
   */
  readonly ahead?: Execute;
  /** The library gives values to the driver's `query`, and has no way to prepare a statement. */
  readonly onlyQueries?: boolean;
}

/** All that the ORMs' glue must know about one database and its driver. `Client` is `tx.db` when there is no ORM. */
export interface Driver<Client> {
  /** The name of the store's function. */
  readonly store: string;
  /** How errors name the driver's own kind of handle. */
  readonly handle: string;
  /** Recognises the driver's connections. It must send each statement at once, ahead of whatever the app sends next. */
  recognise(handle: unknown): Execute | undefined;
  /** The form of the client that Kysely, Knex and TypeORM keep in their pools. */
  pooled(client: Client): object;
  /** A client with no server behind it. */
  standIn(onStatement: (sql: string) => void): Client;
  /** The level of the client's open transaction. */
  isolationOf(client: Client): Promise<string>;
  /** The settings of a connection that change what a query does, by name, each as an expression that shows its effect. */
  readonly settings: Readonly<Record<string, string>>;
  readonly kyselyDialect: string;
  readonly drizzleModule: string;
  readonly knexClient: string;
  readonly typeormTypes: readonly string[];
  readonly prisma: {
    readonly adapterName: string;
    readonly adapterClass: string;
    /** Whether the adapter's own pool connects unasked, and so should be ended, as nothing will use it. */
    readonly eagerPool: boolean;
    /** The client, as the adapter expects a connection to be. Statements that `skips` go nowhere. */
    lend(client: Client, skips: (sql: string) => boolean): object;
    /** The driver's form of a server's error. */
    error(code: string, message: string): Error;
  };
}

/** Recognises one library's handles by their shape. */
export type Recognise = (driver: Driver<unknown>, handle: unknown) => Execute | undefined;

/** For handles that can show their connection. Going past the ORM keeps messages out of its logs and errors. */
export function throughConnection(driver: Driver<unknown>, connection: () => unknown): Execute {
  return async (sql, values) => (driver.recognise(await connection()) as Execute)(sql, values);
}

/** A class of an ORM's, reached through one of its instances so that the ORM is never imported. */
export type Class<T> = new (...args: unknown[]) => T;

export function classOf<T>(instance: T): Class<T> {
  return Object(instance).constructor;
}

export function hasMethods<T>(value: unknown, ...names: (keyof T & string)[]): value is T {
  return names.every((name) => typeof Object(value)[name] === 'function');
}
