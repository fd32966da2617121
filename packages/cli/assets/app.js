import { delayed } from './delayed.js';
import { trace } from './detail.js';
import { closeDialogs } from './dialog.js';
import { byId, el, show } from './dom.js';
import { refreshAll, watch } from './feed.js';
import { held } from './held.js';
import { overview } from './overview.js';
import { addressOf, fieldsOf, place } from './place.js';
import { replicas } from './replicas.js';
import { sagas } from './sagas.js';
import { drawWith, letRowsMove, redraw } from './screen.js';
import { session } from './server.js';
import { health, outage, roster, stats } from './service.js';
import { alarm, servers, verdict } from './summary.js';
import { explain, toast } from './widgets.js';

/** Each has a `label`, the `feeds` that it needs, and a `view` of them. */
const TABS = { overview, held, replicas, delayed, sagas };
const ALWAYS = [health, stats, roster];

const currentTab = () => (Object.hasOwn(TABS, place().tab) ? place().tab : 'overview');

drawWith(() => {
  const [open, tab] = [session.isOpen(), currentTab()];
  const { name, readOnly } = health.value ?? {};
  document.title = [outage() && 'Out of date', name, 'txwire'].filter(Boolean).join(' · ');
  document.body.classList.toggle('locked', !open);
  document.body.classList.toggle('stale', Boolean(outage()));
  const links = Object.entries(TABS).map(([id, { label }]) =>
    el('a', { href: addressOf(id), 'aria-current': id === tab && 'page' }, label),
  );
  return {
    name: [name, readOnly && el('small', {}, 'read-only')],
    servers: servers(),
    alarm: alarm(),
    main: open && [verdict(tab), el('nav', { 'aria-label': 'Views' }, links), el('div.tab', {}, TABS[tab].view())],
  };
});

function arrive() {
  // A fragment is never sent to a server, and the token is taken out of the address before anyone can copy it.
  const token = /^#token=(.+)/.exec(location.hash)?.[1];
  if (token) {
    history.replaceState(null, '', location.pathname);
    session.open(token);
  }
  closeDialogs();
  // What the tab had loaded was for another filter.
  watch(session.isOpen() ? ALWAYS : []);
  if (session.isOpen()) watch([...ALWAYS, ...TABS[currentTab()].feeds]);
  letRowsMove();
  // A row that had the focus would stay behind in the new view.
  if (document.activeElement.closest('table')) byId('main').focus({ preventScroll: true });
  redraw();
}

function onSubmit(id, handle) {
  byId(id).addEventListener('submit', (event) => {
    event.preventDefault();
    handle(fieldsOf(event.target));
  });
}

onSubmit('trace', ({ message }) => trace(message).catch((error) => toast(explain(error))));
onSubmit('login', ({ token = '' }) => {
  session.open(/#token=(\S+)/.exec(token)?.[1] ?? token);
  byId('login').reset();
  arrive();
});
session.addEventListener('refused', () => {
  show(
    byId('login-hint'),
    'That token was refused. Unless TXWIRE_TOKEN is set, the command makes a new one at each start.',
  );
  arrive();
});
addEventListener('hashchange', arrive);
document.addEventListener('visibilitychange', () => document.hidden || refreshAll());
arrive();
