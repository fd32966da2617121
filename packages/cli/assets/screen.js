/** When the page is drawn, and when its rows must keep still. */
import { byId, show } from './dom.js';

/** A finger cannot be seen on its way to a button, so rows keep still for this long after it was last down. */
const AFTER_TOUCH_MS = 2000;

let compose = () => ({});
/** The kind of pointer that was used last, unless the keyboard has been used since. */
let pointer;
let touchTimer;
let keptBack = false;

/** @param {() => Record<string, import('./dom.js').Child>} parts The children of elements, by their ids. */
export function drawWith(parts) {
  compose = parts;
}

export function redraw() {
  const aiming = pointer === 'touch' || (pointer === 'mouse' && document.querySelector('main tbody tr:hover') !== null);
  keepHeights(aiming);
  const { main, ...around } = compose();
  for (const [id, children] of Object.entries(around)) show(byId(id), children);
  keptBack = show(byId('main'), main, aiming);
  byId('paused').hidden = !keptBack;
}

/** Text that wraps differently would push the rows below it. */
function keepHeights(keep) {
  const blocks = [...document.querySelectorAll('.top, .verdict, tbody tr')];
  const heights = blocks.map((node) => (keep ? node.style.height || `${node.getBoundingClientRect().height}px` : ''));
  for (const [index, node] of blocks.entries()) node.style.height = heights[index];
}

/** For a change that the user has just asked for, which nothing should keep back. */
export function letRowsMove() {
  pointer = undefined;
}

function catchUp() {
  if (keptBack) redraw();
}

function notePointer({ pointerType }) {
  pointer = pointerType === 'touch' ? 'touch' : 'mouse';
  clearTimeout(touchTimer);
  if (pointer !== 'touch') return;
  touchTimer = setTimeout(() => {
    letRowsMove();
    catchUp();
  }, AFTER_TOUCH_MS);
}

addEventListener('pointermove', notePointer);
addEventListener('pointerdown', notePointer);
addEventListener('pointerout', () => requestAnimationFrame(catchUp));
addEventListener('input', ({ target }) => target.matches('[type=checkbox]') || letRowsMove());
addEventListener('keydown', (event) => {
  if (['Enter', 'Tab', ' '].includes(event.key)) letRowsMove();
  // A key that is held down would press a button again and again.
  if (event.repeat && event.key === 'Enter' && event.target.matches('button')) event.preventDefault();
});
