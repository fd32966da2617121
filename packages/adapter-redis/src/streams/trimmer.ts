import { brokerError, type Connection } from '../connection.ts';
import type { Settings, Stream } from './options.ts';
import { TRIM, TRIMMED } from './scripts.ts';

/** Trims the streams that this link has used, for as long as they have entries that may become fit for it. */
export class Trimmer {
  readonly #connection: Connection;
  readonly #settings: Settings;
  readonly #onError: (error: Error) => void;
  readonly #due = new Set<string>();

  constructor(connection: Connection, settings: Settings, onError: (error: Error) => void) {
    this.#connection = connection;
    this.#settings = settings;
    this.#onError = onError;
  }

  note({ key, route }: Stream): void {
    const { trim } = this.#settings;
    if (trim === 'all' || (trim === 'own' && !route)) this.#due.add(key);
  }

  /** Never rejects. */
  async sweep(): Promise<void> {
    const keys = [...this.#due];
    this.#due.clear();
    await Promise.all(keys.map((key) => this.#trim(key)));
  }

  async #trim(key: string): Promise<void> {
    const { keepMs, trim } = this.#settings;
    try {
      let outcome: unknown;
      do outcome = await this.#connection.run((client) => client.eval(TRIM, 1, key, keepMs, Number(trim === 'all')));
      while (outcome === TRIMMED.moreNow);
      if (outcome === TRIMMED.moreLater) this.#due.add(key);
    } catch (thrown) {
      const error = brokerError(thrown);
      if (error.code === 'BROKER_REFUSED') this.#onError(error);
      else this.#due.add(key);
    }
  }
}
