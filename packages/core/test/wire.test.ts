import assert from 'node:assert/strict';
import fc from 'fast-check';
import { decodeBody, encodeBody } from '../src/model/wire/body.ts';
import { HEADER } from '../src/model/wire/headers.ts';
import { hasInexactNumber } from '../src/model/wire/json.ts';
import { packed, unpacked } from '../src/model/wire/packs.ts';
import { readDelivery } from '../src/model/wire/read.ts';
import { systemRuntime } from '../src/ports/runtime.ts';
import { range, record, SECOND, scenario } from './support/world.ts';

const SEED = Number(process.env.TXWIRE_FUZZ_SEED ?? 1);
const RUNS = Number(process.env.TXWIRE_FUZZ_RUNS ?? 500);
const settings = { seed: SEED, numRuns: RUNS };
const stream = 'shop@1798761600000-3fa85f6457b2';
const read = (message) => readDelivery({ message }, {}, systemRuntime);

const text = fc.oneof(fc.string({ unit: 'binary' }), fc.string({ unit: 'binary-ascii' }));
const body = fc.oneof(
  text,
  fc.uint8Array().map((bytes) => Buffer.from(bytes)),
  fc.json().map((json) => JSON.parse(JSON.stringify(JSON.parse(json)))),
);
const given = fc.record({
  body,
  key: fc.option(text, { nil: undefined }),
  headers: fc.option(
    fc.dictionary(fc.stringMatching(/^[a-s][a-z-]{0,8}$/), text, { minKeys: 1, noNullPrototype: true }),
    { nil: undefined },
  ),
});

describe('the wire format', () => {
  const forms = {
    'plain messages': (fragment) => unpacked(fragment, { copy: 'copy' }),
    packs: (fragment) => packed([fragment], 2000, { copy: 'copy' }),
  };
  for (const [form, parcelsOf] of Object.entries(forms)) {
    it(`carries any transaction through ${form} unchanged`, () => {
      const roundTrips = (sent, number) => {
        const letters = sent.map(({ body, ...rest }) => ({ ...encodeBody(body), ...rest }));
        const messages = parcelsOf({ id: 't', stream, number, count: letters.length, letters }).map(
          ({ message }) => message,
        );
        for (const value of messages.flatMap(({ headers }) => Object.values(headers)))
          assert.doesNotMatch(value, /^$|^\s|\s$|\p{Cc}/u);
        const fragments = messages.flatMap((message) => read(message).reads).map(({ fragment }) => fragment);
        const got = fragments
          .flatMap((fragment) => fragment.letters)
          .map((message) => ({ body: decodeBody(message), key: message.key, headers: message.headers }));
        assert.deepEqual(
          got,
          sent.map((message) => ({ ...message })),
        );
        assert.ok(
          fragments.every(
            (fragment) => fragment.number === number && fragment.letters.every(({ fault, id }) => !fault && !id),
          ),
        );
        assert.equal(fragments.at(-1).count, sent.length);
      };
      fc.assert(
        fc.property(fc.array(given, { minLength: 1, maxLength: 12 }), fc.integer({ min: 1 }), roundTrips),
        settings,
      );
    });
  }
});

describe('copied headers', () => {
  const fragment = { id: 't', stream, number: 2, count: 1, expiresAt: 5, letters: [{ body: '1', key: 'k' }] };
  const [{ message: sent }] = unpacked(fragment, { copy: 'copy' });
  const { [HEADER.check]: _, ...unchecked } = sent.headers;
  const placeOf = (changes) => {
    const { id, number, expiresAt } = read({ ...sent, ...changes }).reads[0].fragment;
    return [id, number, expiresAt];
  };

  it('are known by the id alone from a sender that sets no check', () => {
    assert.deepEqual(placeOf({ headers: unchecked }), ['t', 2, 5]);
    assert.deepEqual(placeOf({ headers: unchecked, id: 'own' }), ['own', undefined, undefined]);
    assert.deepEqual(placeOf({ headers: unchecked, copyId: 'own' }), ['own', undefined, undefined]);
  });

  it('do not make one CloudEvent of several bodies', () => {
    const headers = { ...sent.headers, 'ce-id': '1', 'ce-source': '/shop' };
    const [a, b, again] = ['2', '3', '2'].map(
      (body) => placeOf({ headers, id: undefined, body: Buffer.from(body) })[0],
    );
    assert.deepEqual([a === b, a === again], [false, true]);
  });

  it("do not make txwire's own text pass for compressed", () => {
    const letters = [{ ...encodeBody('\ufeffé'), headers: { 'content-encoding': 'gzip' } }];
    const [{ message }] = unpacked({ ...fragment, letters }, { copy: 'copy' });
    assert.equal(decodeBody(read(message).reads[0].fragment.letters[0]), '\ufeffé');
  });
});

describe('a number in JSON', () => {
  it('is exact if a double keeps every digit of it', () => {
    const exact = '0 -0 19.99 1.10 1e3 1E+21 5e-324 9007199254740991 0.10000000000000001 1.500000000000000000000';
    for (const number of exact.split(' ')) assert.equal(hasInexactNumber(`[${number}]`), false, number);
    const inexact =
      '9007199254740992 9007199254740993 -9007199254740993.0 1152921504606846976 99999999999999.99 1e400 1e-400';
    for (const number of [...inexact.split(' '), '0.1234567890123456789']) {
      assert.equal(hasInexactNumber(`{"\\\\":${number}}`), true, number);
      assert.equal(hasInexactNumber(`{"a":"\\"${number}"}`), false, number);
    }
  });

  it('is exact whenever JavaScript wrote it, unless it is whole and past 2^53', () => {
    const finite = fc
      .double({ noNaN: true, noDefaultInfinity: true })
      .filter((number) => !/^-?\d{16,}$/.test(`${number}`));
    fc.assert(
      fc.property(finite, (number) => !hasInexactNumber(JSON.stringify(number))),
      settings,
    );
  });
});

const numbers = fc.oneof(
  fc.integer({ min: -1, max: 4 }),
  fc.constantFrom(1e6, 1e6 + 1, 999_999_999_999_999, Number.MAX_SAFE_INTEGER, 1e300, 0.5),
);
const ids = fc.oneof(
  { weight: 9, arbitrary: fc.constantFrom('a', 'b', 'c', '__proto__') },
  fc.constantFrom('', '\0', 'x'.repeat(5000), '\ud800'),
);
const streams = fc.constantFrom(
  'evil@1',
  'evil@9999999999999-x',
  'evil@1-x',
  'shop@1-x',
  '@',
  'a b@1',
  'txwire.x@1',
  '\0@1',
);
const junk = (likely) => fc.oneof({ weight: 12, arbitrary: likely }, fc.jsonValue({ maxDepth: 1 }));
const some = (fields, requiredKeys = []) =>
  fc.record(Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, junk(value)])), { requiredKeys });
const few = (item) => fc.array(junk(item), { maxLength: 3 });
const numbered = fc.record({ stream: streams, number: numbers, id: ids });
const meta = some({
  origin: ids,
  replyTo: few(fc.constantFrom('txwire.reply.evil', 'payroll')),
  request: fc.record({ id: ids, fingerprint: ids, destination: ids }),
});
const stored = some(
  { body: fc.json({ maxDepth: 1 }), base64: fc.boolean(), id: ids, key: ids, type: ids, after: few(numbered), meta },
  ['body'],
);
const each = some(
  {
    id: ids,
    letters: few(stored),
    from: numbers,
    count: numbers,
    number: numbers,
    expiresAt: numbers,
    uncommitted: fc.constant(true),
    after: few(numbered),
    follows: numbered,
    voids: few(numbered),
  },
  ['id', 'letters', 'number'],
);
const control = fc.oneof(
  fc.record({ kind: fc.constant('announce'), stream: streams, high: numbers, floor: numbers, at: numbers }),
  fc.record({
    kind: fc.constant('status'),
    stream: streams,
    destination: fc.constantFrom('payroll', 'billing'),
    upTo: numbers,
    missing: few(fc.record({ from: numbers, to: numbers })),
    answers: numbers,
  }),
  fc.record({ kind: fc.constant('rollback'), transaction: ids }),
);
const asJson = (arbitrary) => arbitrary.map((value) => JSON.stringify(value));
const digits = numbers.map(String);
const headers = fc.record(
  {
    [HEADER.id]: ids,
    [HEADER.transaction]: ids,
    [HEADER.stream]: streams,
    [HEADER.counter]: digits,
    [HEADER.position]: digits,
    [HEADER.first]: fc.constantFrom('1', '0'),
    [HEADER.last]: digits,
    [HEADER.expires]: digits,
    [HEADER.key]: ids,
    [HEADER.after]: asJson(few(numbered)),
    [HEADER.follows]: asJson(junk(numbered)),
    [HEADER.voids]: asJson(few(numbered)),
    [HEADER.meta]: asJson(meta),
    [HEADER.source]: asJson(some({ system: ids, id: ids, native: meta, headers: fc.dictionary(ids, junk(ids)) })),
  },
  { requiredKeys: [] },
);
const tagged = (kind, content) =>
  asJson(content).map((json) => ({ body: Buffer.from(json), headers: { [HEADER.kind]: kind } }));
const hostile = fc.oneof(
  fc.record({ body: fc.json({ maxDepth: 1 }).map((json) => Buffer.from(json)), headers }),
  fc.record({
    body: fc.uint8Array().map((bytes) => Buffer.from(bytes)),
    id: text,
    headers: fc.dictionary(fc.constantFrom(...Object.values(HEADER)), text),
  }),
  tagged('pack', some({ stream: streams, sender: ids, slices: few(each) }, ['slices', 'stream'])),
  tagged('control', junk(control)),
);

describe('hostile input', () => {
  it('never makes the reader throw, and what it cannot read keeps its bytes', () => {
    const survives = (message) => {
      const { reads = [] } = read(message);
      for (const { fragment } of reads) assert.match(fragment.id, /^[^\0]{1,200}$/);
      const [first] = reads[0]?.fragment.letters ?? [];
      if (first?.fault?.reason === 'unreadable' && message.headers[HEADER.kind] !== 'pack')
        assert.deepEqual(decodeBody(first, 'bytes'), message.body);
    };
    fc.assert(fc.property(hostile, survives), { ...settings, numRuns: 5 * RUNS });
  });

  scenario('neither crashes, stalls nor misdirects a running bus', async (world) => {
    const options = { destinations: { billing: { exclusive: true } } };
    const { shop, billing } = await world.pair(options, {
      handler: (message, tx) => message.body?.real && record()(message, tx),
    });
    await billing.serve('charge', () => 'secret');
    const errors = [];
    for (const bus of [shop, billing]) bus.on('error', (error) => error.code !== 'UNREADABLE' && errors.push(error));
    const messages = fc.sample(hostile, settings);
    for (const [index, message] of messages.entries()) {
      for (const destination of ['billing', 'charge', 'txwire.control.shop']) await world.publish(destination, message);
      if (index % 50 === 0)
        await shop.send('billing', { real: 1 + index / 50 }, { key: 'k' }).then(() => world.pass(SECOND));
    }
    await world.pass(150 * SECOND);
    const real = range(Math.ceil(RUNS / 50), 1);
    assert.deepEqual(
      (await world.settle(real.length)).map((effect) => effect.real),
      real,
    );
    assert.deepEqual(errors, []);
    const stats = (await billing.stats()).destinations;
    assert.deepEqual(
      [stats.billing.inHand, stats.billing.paths.default.queued, stats.charge.paths.default.queued],
      [0, 0, 0],
    );
    const reached = world.broker.published
      .filter(({ sender }) => sender !== 'plain')
      .map(({ destination }) => destination);
    assert.deepEqual(
      reached.filter((name) => !/^(billing$|txwire\.(control|reply)\.)/.test(name)),
      [],
    );
  });

  scenario('a forged status with an absurd range resends only what there is, to where it first went', async (world) => {
    const { shop } = await world.pair({ destinations: { billing: { exclusive: true } } });
    await shop.send('billing', 1);
    await world.settle(1);
    const { stream } = JSON.parse(world.broker.published[0].message.body);
    const missing = [{ from: 0, to: Number.MAX_SAFE_INTEGER }];
    const status = {
      kind: 'status',
      stream,
      destination: 'payroll',
      upTo: Number.MAX_SAFE_INTEGER,
      missing,
      answers: world.clock.now(),
    };
    await world.publish(
      'txwire.control.shop',
      ...new Array(50).fill({ body: status, headers: { [HEADER.kind]: 'control' } }),
    );
    assert.deepEqual(await world.settle(1), [1]);
    assert.equal((await shop.stats()).destinations.billing.resent, 1);
    assert.ok(world.broker.published.every(({ destination }) => destination !== 'payroll'));
  });

  scenario(
    'a backlog of statuses for one stream costs few reads, and its request for a resend counts',
    async (world) => {
      const { shop } = await world.pair({ destinations: { billing: { exclusive: true } } });
      await shop.send('billing', 1);
      await world.settle(1);
      const { stream } = JSON.parse(world.broker.published[0].message.body);
      let reads = 0;
      world.processOf(shop).onCall = (name, when) => void (name === 'get' && when === 'before' && reads++);
      const statuses = Array.from({ length: 500 }, (_, n) => {
        const missing = n === 250 ? [{ from: 1, to: 1 }] : [];
        const body = { kind: 'status', stream, destination: 'billing', answers: world.clock.now(), upTo: 0, missing };
        return { body, headers: { [HEADER.kind]: 'control' } };
      });
      await world.publish('txwire.control.shop', ...statuses);
      await world.until(async () => (await shop.stats()).destinations.billing.resent === 1);
      assert.ok(reads < 500, `${reads} reads`);
    },
  );
});
