import { byId, el, show } from './dom.js';
import { button } from './widgets.js';

/** A modal dialog that goes through steps. It leaves the document when it closes, and the browser restores the focus. */
export class Dialog {
  #node;
  #closed = new AbortController();
  #step;

  /** @param {string} name */
  constructor(name, classes = '') {
    this.#node = el(`dialog${classes}`, { 'aria-label': name });
    this.#node.addEventListener('close', () => {
      this.#closed.abort();
      this.#node.remove();
    });
    byId('dialogs').append(this.#node);
  }

  /** Aborts when it is closed, by whatever means. */
  get signal() {
    return this.#closed.signal;
  }

  /**
   * A new `title` is a new step, which starts with the focus on what has `autofocus`, or else on the way out.
   * @param {{ title: string, tag?: Child, content?: Child, leave?: string, actions?: Child }} step
   */
  show({ title, tag, content, leave = 'Close', actions }) {
    if (this.signal.aborted) return;
    const way = button(leave, () => this.close());
    show(this.#node, [
      el('header', {}, el('h2', {}, title), tag),
      el('div.content', {}, content),
      el('footer', {}, way, actions),
    ]);
    if (!this.#node.open) this.#node.showModal();
    if (title !== this.#step)
      (this.#node.querySelector('[autofocus]') ?? this.#node.querySelector('footer button')).focus();
    this.#step = title;
  }

  /** Shows a question, and resolves to whether the user agreed. The dialog then stays open for the next step. */
  ask({ verb, classes = '.danger', ...step }) {
    return new Promise((resolve) => {
      if (this.signal.aborted) resolve(false);
      this.signal.addEventListener('abort', () => resolve(false));
      this.show({ ...step, leave: 'Cancel', actions: button(verb, () => resolve(true), classes) });
    });
  }

  close() {
    this.#node.close();
  }
}

export function closeDialogs() {
  for (const node of [...byId('dialogs').children].reverse()) node.close();
}
