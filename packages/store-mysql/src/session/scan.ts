/** What a user's SQL may do to its transaction, as far as its text shows. */
export interface Effects {
  /** The first words of a statement that may end the transaction. */
  refused?: string;
  /** It makes a savepoint, or rolls back to one. */
  savepoint?: boolean;
  /** It calls a procedure, which only an XA transaction can keep from committing. */
  calls?: boolean;
}

/** The statements that commit implicitly are many, and differ between releases, so this lists those that do not. */
const HARMLESS =
  /^($|(select|insert|update|delete|replace|with|values|table|do|show|explain|desc|describe|signal|get|release savepoint|load (data|xml)|(create( or replace)?|drop) temporary table)\b)/;
const SAVEPOINT = /^(savepoint|rollback( work)? to)\b/;
/** Forms of SET that commit, run another statement, or change what later transactions or txwire's statements do. */
const RISKY_SET = /^(autocommit|password|role|statement|transaction|tx_\w+|transaction_\w+|sql_select_limit|sql_mode)$/;
const PLAIN = /^\s*(select|insert|update|delete)\s[^;]*$/i;

/** The opening of a comment whose text the server runs, another comment, a quoted name or text, a variable, a word or a semicolon. */
const tokens = (quoted: string): RegExp =>
  new RegExp(
    String.raw`/\*M?!\d*|/\*[^]*?\*/|(?:#|--(?=[\0- ]))[^\n]*|${'`[^`]*`'}|${quoted}|@@|@[\w$.]+|[\w$\x80-\uffff]+|;`,
    'g',
  );
const WITH_ESCAPES = tokens(String.raw`'[^'\\]*(?:\\[^][^'\\]*)*'|"[^"\\]*(?:\\[^][^"\\]*)*"`);
const WITHOUT_ESCAPES = tokens(`'[^']*'|"[^"]*"`);

export function effectsOf(sql: string, backslashEscapes: boolean): Effects {
  const effects: Effects = {};
  if (PLAIN.test(sql)) return effects;
  const statements: string[][] = [[]];
  let versioned = false;
  for (const [token] of sql.matchAll(backslashEscapes ? WITH_ESCAPES : WITHOUT_ESCAPES)) {
    const words = statements.at(-1) as string[];
    // The server may skip such a comment, so the words in it do not show what kind of statement this is.
    versioned ||= words.length === 0 && /^\/\*M?!/.test(token);
    if (token === ';') statements.push([]);
    else if (!/^(\/\*|#|--)/.test(token)) words.push(token[0] === "'" ? "'" : token.replace(/[`"]/g, '').toLowerCase());
  }
  for (const words of statements) {
    const head = words.slice(0, 5).join(' ');
    const harmless = words[0] === 'set' ? !words.some((word) => RISKY_SET.test(word)) : HARMLESS.test(head);
    if (words[0] === 'call') effects.calls = effects.savepoint = true;
    else if (SAVEPOINT.test(head)) effects.savepoint = true;
    else if (!harmless) effects.refused ??= words.slice(0, 2).join(' ').toUpperCase();
  }
  if (versioned) effects.refused ??= 'a statement that starts with /*!';
  return effects;
}
