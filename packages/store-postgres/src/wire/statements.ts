import { createHash } from 'node:crypto';
import { serialize } from 'pg-protocol';
import { type Call, inSchema } from '../sql/call.ts';

const EXECUTE = serialize.execute();
const FLUSH = serialize.flush();
const SYNC = serialize.sync();
const BULKY_BYTES = 64 * 1024;

interface Form {
  readonly name: string;
  readonly parse: Buffer;
  /** Ready to send, for a call without values. */
  readonly bind: Buffer;
}

/** Turns calls into protocol messages for one schema, and keeps what does not change between calls. */
export class Statements {
  readonly #named = new Map<string, Form>();
  readonly #unnamed = new Map<string, Form>();
  readonly #schema: string;

  constructor(schema: string) {
    this.#schema = schema;
  }

  /**
   * All of the calls and one Sync, so the server skips whatever follows a failure. Nothing asks it to describe rows.
   * `prepared` names the connection's statements, and gains those prepared here. Without it, none is named.
   */
  encode(calls: readonly Call[], prepared: Set<string> | undefined): Buffer[] {
    const messages: Buffer[] = [];
    for (const call of calls) {
      const { name, parse, bind } = this.#form(call, prepared !== undefined);
      if (!prepared?.has(name)) messages.push(parse);
      if (name) prepared?.add(name);
      const bound = call.values.length ? serialize.bind({ statement: name, values: call.values as unknown[] }) : bind;
      messages.push(bound, EXECUTE);
      // The server holds its answers until Sync. In a long write, they are the sign that it is still working.
      if (bound.length > BULKY_BYTES) messages.push(FLUSH);
    }
    messages.push(SYNC);
    return messages.some((message) => message.length > BULKY_BYTES) ? messages : [Buffer.concat(messages)];
  }

  #form({ sql, once }: Call, named: boolean): Form {
    if (once) return this.#build(sql, false);
    const forms = named ? this.#named : this.#unnamed;
    let form = forms.get(sql);
    if (!form) {
      form = this.#build(sql, named);
      forms.set(sql, form);
    }
    return form;
  }

  #build(sql: string, named: boolean): Form {
    const text = inSchema(sql, this.#schema);
    const name = named ? `txwire_${createHash('sha256').update(text).digest('hex').slice(0, 16)}` : '';
    const parse = serialize.parse({ name, text });
    return {
      name,
      // Closing first makes it safe to prepare again whenever there is doubt.
      parse: named ? Buffer.concat([serialize.close({ type: 'S', name }), parse]) : parse,
      bind: serialize.bind({ statement: name }),
    };
  }
}
