import { type Call, call, type Parameter } from './call.ts';

/**
 * Runs calls of the form `select f(…)` as the store's role, inside a transaction that the user has given another, and
 * leaves the user's role in place. Names are checked for privileges as they are parsed, so the calls go in a DO block,
 * which parses them late. A block is also one statement, so no query of the user's can run between the two changes.
 * It takes no parameters, so a first statement leaves the values in settings: in its text, tracers would record them.
 */
export function asRole(role: string, { sql, values }: Call, prefix = 'txwire.value'): [Call, Call] {
  const kept: Parameter[] = [];
  const keeping: string[] = [];
  const keep = (value: Parameter, type: string): string => {
    if (value === null) return `null::${type}`;
    const number = kept.push(value);
    keeping.push(`set_config('${prefix}_${number}', $${number}::${type}::text, true) is null as kept_${number}`);
    return `current_setting('${prefix}_${number}')::${type}`;
  };
  const own = keep(role, 'text');
  const work = sql.replace(/\$(\d+)::(\w+(?:\[\])?)/g, (_, index, type) => keep(values[index - 1] ?? null, type));
  const block = `
    do $txwire$
    declare _user text := session_user; _role text := current_setting('role');
    begin
      set local session authorization default;
      perform set_config('role', case when pg_has_role(session_user, ${own}, 'member') then ${own} else _role end, true);
      ${work.replace(/^select/, 'perform')};
      perform set_config('session_authorization', _user, true), set_config('role', _role, true);
    end $txwire$`;
  return [call(`select ${keeping.join(', ')}`, ...kept), call(block)];
}
