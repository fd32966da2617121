/** What a user's SQL may do to its transaction, as far as its text shows. */
export interface Effects {
  /** The first words of a statement that may end the transaction. */
  refused?: string;
  /** It makes a savepoint, or rolls back to one. */
  savepoint?: boolean;
  /** It calls a procedure, which only an XA transaction can keep from committing. */
  calls?: boolean;
  /** The names that its SET statements may assign, with `@` before a user variable's. An empty one is unknown. */
  sets?: string[];
  /** A table that it changes, and that cannot roll back. */
  irreversible?: string;
}

/** The statements that commit implicitly are many, and differ between releases, so this lists those that do not. */
const HARMLESS =
  /^($|(select|insert|update|delete|replace|with|values|table|do|show|explain|desc|describe|signal|get|release savepoint|load (data|xml)|(create( or replace)?|drop) temporary table)\b)/;
const SAVEPOINT = /^(savepoint|rollback( work)? to)\b/;
/** Forms of SET that commit, run another statement, or change what later transactions or txwire's statements do. */
const RISKY_SET = /^(autocommit|password|role|statement|transaction|tx_\w+|transaction_\w+|sql_select_limit|sql_mode)$/;
const CHANGE = /^(insert|replace|update|delete|load) /;
/** A change names its target before any of these. A table that it joins is nearly always only read. */
const AFTER_TABLES = /^(\(|select|with|set|values?|where|join|straight_join)$/;
/** SET NAMES and SET CHARACTER SET assign several variables, and name none. */
const UNNAMED = /^(names|char|character|charset)$/;
/** These tell of the statement before, so none that saves the old values may come between. */
const LOOKS_BACK = /^(row_count|found_rows|warning_count|error_count)$/;
const PLAIN_READ = /^\s*select\s[^;]*$/i;
const PLAIN = /^\s*(select|insert|update|delete)\s[^;]*$/i;

/** The opening of a comment whose text the server runs, another comment, a quoted name or text, a variable, a word or one of `;(=`. */
const tokens = (quoted: string): RegExp =>
  new RegExp(
    String.raw`/\*M?!\d*|/\*[^]*?\*/|(?:#|--(?=[\0- ]))[^\n]*|${'`[^`]*`'}|${quoted}|@@|@[\w$.]+|[\w$\x80-\uffff]+|[;(=]`,
    'g',
  );
const WITH_ESCAPES = tokens(String.raw`'[^'\\]*(?:\\[^][^'\\]*)*'|"[^"\\]*(?:\\[^][^"\\]*)*"`);
const WITHOUT_ESCAPES = tokens(`'[^']*'|"[^"]*"`);

/** `irreversible` has the names of the tables that cannot roll back, in small letters. */
export function effectsOf(sql: string, backslashEscapes: boolean, irreversible: readonly string[] = []): Effects {
  const effects: Effects = {};
  if ((irreversible.length > 0 ? PLAIN_READ : PLAIN).test(sql)) return effects;
  const statements: string[][] = [[]];
  let versioned = false;
  for (const [token] of sql.matchAll(backslashEscapes ? WITH_ESCAPES : WITHOUT_ESCAPES)) {
    const words = statements.at(-1) as string[];
    // The server may skip such a comment, so the words in it do not show what kind of statement this is.
    versioned ||= words.every((word) => word === '(') && /^\/\*M?!/.test(token);
    if (token === ';') statements.push([]);
    else if (!/^(\/\*|#|--)/.test(token)) words.push(token[0] === "'" ? "'" : token.replace(/[`"]/g, '').toLowerCase());
  }
  for (const statement of statements) {
    const words = statement.filter((token) => token !== '(' && token !== '=');
    const head = words.slice(0, 5).join(' ');
    const harmless = words[0] === 'set' ? !words.some((word) => RISKY_SET.test(word)) : HARMLESS.test(head);
    if (words[0] === 'call') effects.calls = effects.savepoint = true;
    else if (SAVEPOINT.test(head)) effects.savepoint = true;
    else if (!harmless) effects.refused ??= words.slice(0, 2).join(' ').toUpperCase();
    else if (words[0] === 'set') effects.sets = [...(effects.sets ?? []), ...assignedBy(statement)];
    else if (CHANGE.test(head)) {
      const end = statement.findIndex((token) => AFTER_TABLES.test(token));
      const table = statement.slice(1, end < 0 ? undefined : end).find((name) => irreversible.includes(name));
      if (table) effects.irreversible = table;
    }
  }
  if (versioned) effects.refused ??= 'a statement that starts with /*!';
  return effects;
}

function assignedBy(tokens: readonly string[]): string[] {
  const names = tokens.filter((_, index) => tokens[index + 1] === '=');
  return names.length === 0 || tokens.some((token) => UNNAMED.test(token) || LOOKS_BACK.test(token)) ? [''] : names;
}
