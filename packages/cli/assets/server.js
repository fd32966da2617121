/** Calls to the dashboard's API, and the token that they carry. */

const TOKEN = `txwire ${location.pathname}`;

/** Fires `refused` when the server turns the token down. */
export const session = Object.assign(new EventTarget(), {
  isOpen: () => sessionStorage.getItem(TOKEN) !== null,
  open(token) {
    // No header can carry any other.
    if (/^[!-~]+$/.test(token)) sessionStorage.setItem(TOKEN, token);
    else session.refuse();
  },
  refuse() {
    sessionStorage.removeItem(TOKEN);
    session.dispatchEvent(new Event('refused'));
  },
});

/** The dashboard's own process gave no answer, so a change may or may not have been made. */
export class Silence extends Error {}

/** @typedef {{ signal?: AbortSignal, onProgress?: (soFar: any) => void, body?: string }} Options */

/** @type {(name: string, input?: object, options?: Options) => Promise<any>} */
export const look = (name, input, options) => call('GET', name, input, options);

/** @type {typeof look} */
export const change = (name, input, options) => call('POST', name, input, options);

/** The fields that are set. `null` is sent as an empty one. */
export const queryOf = (input) =>
  new URLSearchParams(Object.entries(input).flatMap(([name, it]) => (it === undefined ? [] : [[name, it ?? '']])));

async function call(method, name, input = {}, { signal, onProgress, body } = {}) {
  const token = sessionStorage.getItem(TOKEN);
  const headers = { authorization: `Bearer ${token}` };
  if (body !== undefined) headers['content-type'] = 'application/vnd.txwire.body';
  let last;
  try {
    const response = await fetch(`api/${name}?${queryOf(input)}`, { method, headers, signal, body });
    if (response.status === 401 && token === sessionStorage.getItem(TOKEN)) session.refuse();
    last = await read(response, onProgress);
  } catch {
    throw signal?.aborted ? signal.reason : new Silence('The dashboard cannot be reached.');
  }
  if ('answer' in last) return last.answer;
  throw last.error ? new Error(last.error) : new Silence(`The dashboard cannot be reached (${last.cause}).`);
}

async function read(response, onProgress) {
  const type = response.headers.get('content-type') ?? '';
  if (type.startsWith('application/json')) {
    const answer = await response.json();
    return response.ok ? { answer } : { error: answer.error, cause: `HTTP ${response.status}` };
  }
  // A proxy answers with a page of its own.
  if (!type.startsWith('application/x-ndjson')) return { cause: `HTTP ${response.status}` };
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ''; ; ) {
    const { done, value } = await reader.read();
    if (done) return { cause: 'its answer broke off' };
    const lines = (rest + value).split('\n');
    rest = lines.pop();
    for (const line of lines.map((text) => JSON.parse(text))) {
      if (!('progress' in line)) return line;
      onProgress?.(line.progress);
    }
  }
}
