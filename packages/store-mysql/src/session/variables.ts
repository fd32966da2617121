import type { Link } from '../pool/link.ts';

const NAME = /^@?[\w$.]+$/;
/** Giving one of these its old value would not give it its old meaning, or would change another. */
const UNRESTORABLE = /^(timestamp|insert_id|rand_seed\d|gtid_\w+|max_join_size|character_set_\w+|collation_\w+)$/;

/**
 * Undoes the user's SET statements when their transaction ends, as MySQL has no SET LOCAL. Where that fails, the
 * connection is not used again. Neither method rejects.
 */
export class Variables {
  readonly #link: Link;
  /** For each variable that may have changed, the user variable that has its old value. */
  readonly #copies = new Map<string, string>();

  constructor(link: Link) {
    this.#link = link;
  }

  get changed(): boolean {
    return this.#copies.size > 0;
  }

  async save(names: readonly string[]): Promise<void> {
    if (names.some((name) => !NAME.test(name) || UNRESTORABLE.test(name))) return this.#link.retire();
    const assignments: string[] = [];
    for (const name of names) {
      const variable = name.startsWith('@') ? `@\`${name.slice(1)}\`` : `@@session.${name}`;
      if (this.#copies.has(variable)) continue;
      const copy = `@txwire_old_${this.#copies.size}`;
      this.#copies.set(variable, copy);
      assignments.push(`${copy} = ${variable}`);
    }
    await this.#set(assignments);
  }

  restore(): Promise<void> {
    return this.#set([...this.#copies].map(([variable, copy]) => `${variable} = ${copy}`));
  }

  async #set(assignments: readonly string[]): Promise<void> {
    if (assignments.length === 0 || !this.#link.usable) return;
    await this.#link.rows(`set ${assignments}`).catch(() => this.#link.retire());
  }
}
