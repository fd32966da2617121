import { appendFileSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { SentTransaction } from '@txwire/testing';

export interface JournalEntry extends Pick<SentTransaction, 'id' | 'outcome' | 'commitAt'> {
  readonly messages: number;
}

/**
 * One sender's account of its transactions, kept apart from the database under test. An entry is written before each
 * step and says what is true if the sender dies there, so the last one for an id stands.
 */
export class Journal<Entry extends { id: string } = JournalEntry> {
  readonly #path: string;

  constructor(folder: string, sender: string) {
    this.#path = join(folder, sender);
  }

  write(entry: Entry): void {
    appendFileSync(this.#path, `\n${JSON.stringify(entry)}`);
  }

  read(): Entry[] {
    const lines = readFileSync(this.#path, { encoding: 'utf8', flag: 'a+' }).split('\n');
    // SIGKILL can cut a write short.
    const entries = lines.filter((line) => line.endsWith('}')).map((line): Entry => JSON.parse(line));
    return [...new Map(entries.map((entry) => [entry.id, entry])).values()];
  }

  /** How many messages the sender may commit in all. It is a file, so that it reaches one that is frozen or dead. */
  get allowance(): number {
    return Number(readFileSync(`${this.#path}.allowance`, { encoding: 'utf8', flag: 'a+' }));
  }

  set allowance(messages: number) {
    writeFileSync(`${this.#path}.next`, String(messages));
    renameSync(`${this.#path}.next`, `${this.#path}.allowance`);
  }
}
