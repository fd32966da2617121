export const UNKNOWN = '–';

/** @param {number | undefined} number */
export const count = (number) =>
  number === undefined ? UNKNOWN : number.toLocaleString('en-US', { maximumFractionDigits: number < 10 ? 1 : 0 });

/** As in "3 keys". */
export const counted = (number, one, many = `${one}s`) => `${count(number)} ${number === 1 ? one : many}`;

/** @param {number} ms */
export function duration(ms) {
  const seconds = Math.floor(Math.max(0, ms) / 1000);
  if (seconds < 120) return `${seconds} s`;
  if (seconds < 7200) return `${Math.floor(seconds / 60)} min`;
  return seconds < 172_800 ? `${Math.floor(seconds / 3600)} h` : `${Math.floor(seconds / 86_400)} d`;
}

/** As in "in 5 min" or "5 min ago". */
export const relative = (at, now) => (at > now ? `in ${duration(at - now)}` : `${duration(now - at)} ago`);

/** With its zone, since the logs that it is compared with may use another. */
export const time = (at) => new Date(at).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'long' });

export const sentence = (text) => (/[.?!]$/.test(text) ? text : `${text}.`);

export const subscription = ({ destination, group }) => (group ? `${destination} (${group})` : destination);

export const sum = (items, amountOf) => items.reduce((total, item) => total + (amountOf(item) ?? 0), 0);
