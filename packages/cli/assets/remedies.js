/** Retry, discard and skip: each says first what it would touch, and afterwards what came of it. */
import { closeDialogs, Dialog } from './dialog.js';
import { el } from './dom.js';
import { refreshAll } from './feed.js';
import { count, counted, sum } from './format.js';
import { change, look } from './server.js';
import { badge, code, explain, facts, line, muted, reasonBadge, toast } from './widgets.js';
import { deletion, OUTCOMES, release, retried } from './words.js';

/** @typedef {{ id: string } | import('@txwire/core').HeldFilter} Choice `id` may list several, with commas. */

const transactions = (number) => counted(number, 'transaction');
const keyList = (keys, more) => keys.length > 0 && el('div.keys', {}, keys.map(code), more && muted('and more'));

/** Runs the steps of a dialog, shows a failure in it, and then brings the page up to date. */
export async function task(name, steps) {
  const dialog = new Dialog(name, '.narrow');
  try {
    await steps(dialog);
  } catch (error) {
    dialog.show({ title: 'That did not work', content: el('p', { role: 'alert' }, explain(error)) });
  }
  refreshAll();
}

export async function retryOne(id, options = {}) {
  closeDialogs();
  toast('Retrying…', 0);
  toast(retried(await change('retry', { id, ...options })));
  await refreshAll();
}

/** For a torn transaction, which a plain retry leaves alone. */
export async function retryTorn({ id, tornCommit, messages }) {
  const question = tornCommit
    ? {
        title: 'Run it again?',
        content: el('p', {}, "Part of its handler's work has taken effect. That part will happen a second time."),
        verb: 'Run it again',
      }
    : {
        title: 'Handle only part of it?',
        content: el('p', {}, `The handler gets the ${counted(messages, 'message')} that came, and never the rest.`),
        verb: 'Handle what came',
      };
  if (await new Dialog('Retry', '.narrow').ask(question))
    await retryOne(id, { [tornCommit ? 'again' : 'partial']: true });
}

/** @param {Choice} choice */
export const retryAll = (choice) =>
  task('Retry', async (dialog) => {
    const found = await countFirst(dialog, choice);
    if (!found) return;
    const question = {
      title: `Retry ${transactions(found.transactions)}?`,
      content: [el('p', {}, "Each runs again in its key's order, with its attempts counted afresh."), summary(found)],
      verb: `Retry ${count(found.transactions)}`,
      classes: '.primary',
    };
    if (!(await dialog.ask(question))) return;
    const progress = ({ outcomes = {} }) => {
      const done = sum(Object.entries(outcomes), ([outcome, rows]) => (outcome === 'pending' ? 0 : rows));
      const content = [bar(done, found), tally({ ...outcomes, pending: 0 })];
      dialog.show({ title: 'Retrying…', content, leave: 'Stop' });
    };
    progress({});
    const stopped = 'Stopped. Those that were already marked for a retry will still run.';
    const report = await run(dialog, 'retry', found, progress, stopped);
    const left = report.rows.slice(0, 5).map((row) => line(code(row.key ?? row.transaction), ' ', row.error));
    dialog.show({
      title: `${count(report.outcomes.handled)} of ${transactions(report.transactions)} handled`,
      content: [tally(report.outcomes), left.length > 0 && facts([['Still held', left]])],
    });
  });

/** @param {Choice} choice */
export const discard = (choice) =>
  task('Discard', async (dialog) => {
    const found = await countFirst(dialog, choice);
    if (!found) return;
    const question = {
      title: `Discard ${transactions(found.transactions)}?`,
      content: [el('p', {}, deletion(found)), summary(found)],
      verb: `Discard ${count(found.transactions)} for good`,
    };
    if (!(await dialog.ask(question))) return;
    const progress = (done) => dialog.show({ title: 'Discarding…', content: bar(done, found), leave: 'Stop' });
    progress(0);
    const done = await run(dialog, 'discard', found, progress, 'Stopped. What was already discarded stays so.');
    closeDialogs();
    const rest = found.transactions - done;
    toast(`Discarded ${transactions(done)}.${rest > 0 ? ` ${count(rest)} had moved on since the count.` : ''}`);
  });

export const skip = ({ destination, group, sender, key }) =>
  task('Skip', async (dialog) => {
    const input = { destination, group, sender, key };
    dialog.show({ title: 'Looking at what waits…', leave: 'Cancel' });
    const plan = await look('skip', input, { signal: dialog.signal });
    if (plan.blockers === 0)
      return dialog.show({ title: 'Nothing to skip', content: el('p', {}, 'Nothing of this key can be passed now.') });
    const consequence =
      `This stops waiting for ${transactions(plan.blockers)}, so what waits runs now, out of order. ` +
      'Nothing is deleted: a held blocker can still be retried, and a missing one is handled if it comes.';
    const content = [el('p', {}, consequence), facts([['Released', keyList(plan.keys, plan.moreKeys)]])];
    if (!(await dialog.ask({ title: release(plan), content, verb: 'Skip and release' }))) return;
    dialog.show({ title: 'Skipping…' });
    const skipped = await change('skip', input);
    closeDialogs();
    toast(skipped > 0 ? `Skipped ${transactions(skipped)}. What waited can now run.` : 'Nothing was left to skip.');
  });

/** The count, with a choice that leaves out whatever is held after it; or nothing, if there is nothing to do. */
async function countFirst(dialog, choice) {
  const onProgress = (soFar) =>
    dialog.show({ title: 'Counting…', content: el('p', {}, `${count(soFar)} so far.`), leave: 'Cancel' });
  dialog.show({ title: 'Counting…', leave: 'Cancel' });
  const found = await look('count', choice, { signal: dialog.signal, onProgress });
  if (found.transactions > 0) return { ...found, choice: choice.id ? choice : { ...choice, asOf: found.asOf } };
  dialog.show({ title: 'Nothing to do', content: el('p', {}, 'None of these is held any more.') });
}

function run({ signal }, name, { choice }, onProgress, stopped) {
  return change(name, choice, { signal, onProgress }).catch((error) => {
    if (signal.aborted) toast(stopped);
    throw error;
  });
}

/** @param {import('@txwire/core').HeldCount} found */
function summary({ transactions, reasons, keys, moreKeys, sample }) {
  const badges = Object.entries(reasons).map(([reason, rows]) => reasonBadge(reason, `${count(rows)} ${reason}`));
  const bodies = sample.map((row) => line(code(row.preview?.text ?? row.transaction)));
  return facts([
    ['Held as', el('div.keys', {}, badges)],
    ['Keys', keyList(keys, moreKeys)],
    [sample.length < transactions ? `The first ${sample.length}` : 'Messages', bodies],
  ]);
}

function bar(done, { transactions }) {
  return el(
    'label.bar',
    {},
    el('progress', { value: done, max: transactions }),
    `${count(done)} of ${count(transactions)}`,
  );
}

function tally(outcomes) {
  const items = Object.entries(OUTCOMES).map(
    ([name, [colour, words]]) => outcomes[name] > 0 && el('li', {}, badge(colour, count(outcomes[name])), ' ', words),
  );
  return el('ul.tally', { role: 'status' }, items);
}
