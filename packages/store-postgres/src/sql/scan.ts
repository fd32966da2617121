/** What a user's SQL does to its transaction, as far as its text shows. */
export interface Effects {
  /** One of its statements commits, rolls back or prepares the whole transaction. */
  readonly ends: boolean;
  /** One of its statements makes a savepoint, or rolls back to one. */
  readonly savepoint: boolean;
  /** One of its statements is RESET ALL. */
  readonly resets: boolean;
}

const NONE: Effects = { ends: false, savepoint: false, resets: false };
const WORTH_SCANNING = /commit|rollback|savepoint|abort|\bend\b|prepare|reset/i;
const ENDING = /^(commit|abort|prepare transaction '|rollback(?!( work| transaction)? to\b))/;
const SAVEPOINT = /^(savepoint|rollback)\b/;

/** A line comment, the start of a block comment, an escape string, a string, a quoted name, a dollar quote or a word. */
const TOKEN =
  /--[^\n\r]*|\/\*|[eE]'[^'\\]*(?:(?:\\[\s\S]|'')[^'\\]*)*'|'[^']*'|"[^"]*"|\$(?:[A-Za-z_\x80-\uffff][\w\x80-\uffff]*)?\$|[\w\x80-\uffff][\w$\x80-\uffff]*|;/g;
const COMMENT_MARK = /\/\*|\*\//g;
const HEAD_WORDS = 3;

export function effectsOf(sql: string): Effects {
  if (!WORTH_SCANNING.test(sql)) return NONE;
  const { heads, atomic } = headsOf(sql);
  return {
    // The body of a function in the standard's syntax has semicolons, and closes with END.
    ends: heads.some((head) => ENDING.test(head) || (!atomic && /^end\b/.test(head))),
    savepoint: heads.some((head) => SAVEPOINT.test(head)),
    resets: heads.includes('reset all'),
  };
}

/** A single INSERT, UPDATE or DELETE leaves the role as it was, which spares txwire a round trip to ask. */
export function onlyChangesRows(sql: string): boolean {
  return /^\s*(insert|update|delete)\s/i.test(sql) && !/;\s*\S|set_config|pg_settings/i.test(sql);
}

/** The first few tokens of each statement, in lower case. Comments are left out, and a quoted text is its opening mark. */
function headsOf(sql: string): { heads: string[]; atomic: boolean } {
  let head: string[] = [];
  const heads = [head];
  let previous = '';
  let atomic = false;
  TOKEN.lastIndex = 0;
  for (let token = TOKEN.exec(sql)?.[0]; token !== undefined; token = TOKEN.exec(sql)?.[0]) {
    if (token === '/*') TOKEN.lastIndex = endOfComment(sql, TOKEN.lastIndex);
    else if (token === ';') {
      head = [];
      heads.push(head);
    } else if (!token.startsWith('--')) {
      if (token.startsWith('$')) TOKEN.lastIndex = endOfQuote(sql, token, TOKEN.lastIndex);
      const word = /['$]$/.test(token) ? "'" : token.endsWith('"') ? '"' : token.toLowerCase();
      atomic ||= previous === 'begin' && word === 'atomic';
      previous = word;
      if (head.length < HEAD_WORDS) head.push(word);
    }
  }
  return { heads: heads.map((words) => words.join(' ')), atomic };
}

function endOfQuote(sql: string, tag: string, from: number): number {
  const at = sql.indexOf(tag, from);
  return at < 0 ? sql.length : at + tag.length;
}

/** Block comments nest. */
function endOfComment(sql: string, from: number): number {
  COMMENT_MARK.lastIndex = from;
  for (let depth = 1; depth > 0; ) {
    const mark = COMMENT_MARK.exec(sql);
    if (!mark) return sql.length;
    depth += mark[0] === '/*' ? 1 : -1;
  }
  return COMMENT_MARK.lastIndex;
}
