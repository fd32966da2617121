/** What every tab knows of the service. */
import { Feed, refreshAll } from './feed.js';
import { sentence } from './format.js';
import { History } from './history.js';
import { look, Silence } from './server.js';

/** `health()` answers within 2 s whatever is down, so a longer silence is the process's own. */
const PULSE = { patienceMs: 4000, slowestMs: 2000 };

export const samples = new History();

class Pulse extends Feed {
  /** When the present outage was first seen. */
  downSince;

  answered() {
    const wasDown = this.downSince !== undefined;
    this.downSince = this.current?.store.ok ? undefined : (this.downSince ?? Date.now());
    // Questions from during the outage may never be answered.
    if (wasDown && this.downSince === undefined) refreshAll(this);
  }
}

class Figures extends Feed {
  answered() {
    if (this.current) samples.add(this.current.now, Object.values(this.current.destinations));
  }
}

export const health = new Pulse((options) => look('health', {}, options), PULSE);
export const roster = new Feed((options) => look('replicas', {}, options));
export const stats = new Figures(async (options) => {
  const { destinations, ...rest } = await look('stats', {}, options);
  const users = Object.entries(destinations).filter(([name]) => !name.startsWith('txwire.control.'));
  return { ...rest, destinations: Object.fromEntries(users) };
});

/** By the server's clock, which set the times that it is compared with. */
export const now = () => health.value?.now ?? Date.now();
export const mayChange = () => health.value?.readOnly === false;
/** Whether time alone resolves a held transaction's reason. */
export const isPassing = (reason) => health.value?.passingReasons.includes(reason) ?? false;

/** Why nothing on the page can be trusted, if that is so. */
export function outage() {
  if (health.error instanceof Silence) return `${health.error.message} Its process may be stopped, frozen or cut off.`;
  if (health.error) return `The dashboard cannot look at the service: ${sentence(health.error.message)}`;
  if (health.value?.store.ok === false) return `The store does not answer: ${sentence(health.value.store.error)}`;
  return stats.error && `The figures cannot be read: ${sentence(stats.error.message)}`;
}

/** The stats, unless they may be out of date, or are zeros only because the name is wrong. */
export const figures = () => (outage() || roster.value?.nameKnown === false ? undefined : stats.current);

/** The figures that are true of the store, whatever name the dashboard was given. */
export const storeFigures = () => (outage() ? undefined : stats.current);
