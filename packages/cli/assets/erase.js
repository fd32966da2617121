import { closeDialogs } from './dialog.js';
import { el } from './dom.js';
import { counted } from './format.js';
import { task } from './remedies.js';
import { change } from './server.js';

const CONSEQUENCE =
  "This removes one key's bodies from all that txwire keeps in this store, for good. Messages that are held, or not " +
  "yet sent, will never be handled, and the key's sagas end and lose their state. " +
  "It does not reach brokers, backups or other services' stores.";

/** Erases a key's bodies. The user may change the `destination` and `key` that it starts with. */
export function erase({ destination = '', key = '' }) {
  closeDialogs();
  return task('Erase', async (dialog) => {
    const input = { destination, key };
    function field(name, label) {
      const oninput = ({ target }) => Object.assign(input, { [name]: target.value });
      return el('label.field', {}, label, el('input', { value: input[name], oninput }));
    }
    const content = () => [el('p', {}, CONSEQUENCE), field('destination', 'Destination'), field('key', 'Key')];
    let hint;
    do {
      const question = { title: "Erase a key's bodies?", content: [content(), hint], verb: 'Erase for good' };
      if (!(await dialog.ask(question))) return;
      hint = el('p.notice.red', { role: 'alert' }, 'It needs both a destination and a key.');
    } while (!input.destination || !input.key);
    dialog.show({ title: 'Erasing…' });
    dialog.show(report(input, await change('erase', input)));
  });
}

/** @param {import('@txwire/core').Erased} erased */
function report({ destination, key }, { removed, undelivered, torn, unreadable, unreached }) {
  const lines = [
    removed === 0 && `This store has no body of "${key}" for ${destination}.`,
    undelivered > 0 && `${counted(undelivered, 'transaction')} had yet to be published or handled.`,
    torn.length > 0 && `These also have other messages, so they stay held for an operator: ${torn.join(', ')}.`,
    unreadable.length > 0 &&
      `Receivers will hold these as unreadable until you erase the key there too: ${unreadable.join(', ')}.`,
    unreached.length > 0 && `These records of extensions were not reached: ${unreached.join(', ')}.`,
  ];
  return {
    title: removed > 0 ? `Erased ${counted(removed, 'copy', 'copies')} of "${key}"` : 'Nothing was erased',
    content: lines.map((text) => text && el('p', {}, text)),
  };
}
