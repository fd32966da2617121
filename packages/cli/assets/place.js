/** The tab and its filter live in the address's fragment, so they survive a reload and can be sent to a colleague. */
import { queryOf } from './server.js';

/** @returns {Record<string, string>} */
export const place = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export const addressOf = (tab, filter = {}) => `#${queryOf({ tab, ...filter })}`;

export function go(tab, filter) {
  location.hash = addressOf(tab, filter);
}

/** A form's fields, without the empty ones. */
export const fieldsOf = (form) =>
  Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, value.trim() || undefined]));
