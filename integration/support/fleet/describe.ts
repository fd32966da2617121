import type { Fleet } from './fleet.ts';
import type { Member } from './member.ts';

const LOG_LINES = 12;
const LINE_CHARS = 300;

/** What each process says of its health, its gaps, its unfinished work and its held rows, and what it last printed. */
export async function describeFleet({ members }: Fleet): Promise<string> {
  return (await Promise.all(members.map(describeMember))).join('\n');
}

async function describeMember(member: Member): Promise<string> {
  const printed = lastLines(member.logs().replace(/^answer .*\n/gm, ''));
  const status = await member.ask('status');
  const said = Object.entries(status ?? {}).flatMap(([bus, parts]) =>
    Object.entries(parts).map(([part, value]) => `  ${bus} ${part}: ${JSON.stringify(value)}`),
  );
  return [`${member.name}${status ? '' : ' does not answer'}`, ...said, '  It last printed:', printed].join('\n');
}

export function lastLines(output: string): string {
  const lines = output.trimEnd().split('\n').slice(-LOG_LINES);
  return lines.map((line) => `    ${line.slice(0, LINE_CHARS)}`).join('\n');
}
