import assert from 'node:assert/strict';
import { once } from 'node:events';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { gunzipSync, gzipSync } from 'node:zlib';
import { PermanentError, TxwireError } from '@txwire/core';
import { fastifyIdempotency } from '@txwire/http';
import { testbed, until } from '@txwire/testing';
import Fastify from 'fastify';
import { frameworks } from './frameworks.ts';

const caller = (request) => request.headers['x-user'];
const gate = () => {
  let open;
  return Object.assign(new Promise((resolve) => (open = resolve)), { open });
};

for (const [name, { idempotency, serve, respond, raw, append }] of Object.entries(frameworks)) {
  describe(`Idempotency-Key on ${name}`, () => {
    let bed;
    let store;
    let servers;

    beforeEach(async () => {
      bed = await testbed();
      store = await bed.store('shop');
      servers = [];
    });

    afterEach(async () => {
      for (const server of servers) server.close().closeAllConnections();
      await bed.close();
    });

    const payments = () => store.committed('payments');

    function pay(request, response, tx) {
      tx.db.append('payments', request.body ?? null);
      return respond(response, 201, { number: tx.db.read('payments').length, user: caller(request) });
    }

    /** Starts a replica, and returns a client of it. */
    async function replica(route = pay, options = {}) {
      const server = await serve(idempotency(await bed.bus('shop'), { caller, ...options })(route));
      servers.push(server);
      return async ({ key = 'k', user = 'ann', body = '{"cents":1}', type = 'application/json', ...rest } = {}) => {
        const headers = { 'content-type': type, 'x-user': user, ...(key === null ? {} : { 'idempotency-key': key }) };
        const url = `http://127.0.0.1:${server.address().port}/pay${rest.query ?? ''}`;
        const response = await fetch(url, { method: 'POST', headers, body, ...rest });
        const bytes = Buffer.from(await response.arrayBuffer());
        return { status: response.status, headers: response.headers, bytes, text: bytes.toString() };
      };
    }

    it('replays the status, headers and body, on any replica', async () => {
      const [post, other] = [await replica(), await replica()];
      const first = await post({ body: '{"a":1,"b":2}' });
      assert.deepEqual([first.status, first.text], [201, '{"number":1,"user":"ann"}']);
      assert.equal(first.headers.get('idempotent-replayed'), null);
      const repeats = await Promise.all([post, other, post].map((to) => to({ key: '"k"', body: '{"b":2,"a":1}' })));
      for (const { status, text, headers } of repeats) {
        assert.deepEqual([status, text], [201, first.text]);
        assert.equal(headers.get('location'), '/payments/1');
        assert.equal(headers.get('content-type'), first.headers.get('content-type'));
        assert.equal(headers.get('idempotent-replayed'), 'true');
      }
      assert.equal((await post({ body: '{"a":1,"b":2}' })).headers.get('x-request'), '4');
      assert.equal(payments().length, 1);
    });

    it('replays only what the route added to the headers of middleware', async () => {
      const post = await replica((_, response) => {
        append(response, 'set-cookie', 'receipt=r');
        append(response, 'link', '</receipt>');
        response.header('x-list', `first, ${response.getHeader('x-list')}, last`);
        response.header('x-policy', `${response.getHeader('x-policy')}; img-src *`);
        response.header('x-replaced', 'by the route');
        response.removeHeader('x-removed');
        return respond(response, 201, {});
      });
      for (const request of [1, 2, 3]) {
        const { headers } = await post();
        assert.deepEqual(headers.getSetCookie().sort(), [`late=${request}`, 'receipt=r', `session=${request}`]);
        assert.deepEqual(
          ['link', 'x-list', 'x-policy', 'x-replaced', 'x-removed', 'x-late'].map((name) => headers.get(name)),
          [
            `</${request}>, </receipt>`,
            `first, ${request}, last`,
            `nonce-${request}; img-src *`,
            'by the route',
            null,
            `${request}`,
          ],
        );
      }
    });

    it("leaves out of a replay the middleware's cookie that the route replaced", async () => {
      const post = await replica((_, response) => {
        response.removeHeader('set-cookie');
        append(response, 'set-cookie', 'session=new');
        return respond(response, 201, {});
      });
      for (const request of [1, 2])
        assert.deepEqual((await post()).headers.getSetCookie().sort(), [`late=${request}`, 'session=new']);
    });

    it("never gives one caller another's response", async () => {
      const post = await replica();
      await post({ user: 'ann', key: 'a:b' });
      assert.equal((await post({ user: 'bob', key: 'a:b' })).text, '{"number":2,"user":"bob"}');
      assert.equal((await post({ user: 'ann:a', key: 'b' })).text, '{"number":3,"user":"ann:a"}');
      const nameless = await post({ user: '' });
      assert.equal(nameless.status, 500);
      assert.match(nameless.text, /gave no name/);
      assert.equal(payments().length, 3);
    });

    it('answers 422 for a key that comes with another body, URL or method', async () => {
      const post = await replica();
      await post();
      for (const change of [{ body: '{"cents":2}' }, { query: '?to=bob' }, { method: 'PUT' }])
        assert.equal((await post(change)).status, 422);
      const bytes = { key: 'bytes', type: 'application/octet-stream' };
      assert.equal((await post({ ...bytes, body: Buffer.of(255) })).status, 201);
      assert.equal((await post({ ...bytes, body: Buffer.of(254) })).status, 422);
      assert.equal(payments().length, 2);
    });

    it('answers 409 while in progress, and sends nothing before the commit', async () => {
      const [responded, finish] = [gate(), gate()];
      const route = async (request, response, tx) => {
        await pay(request, response, tx);
        responded.open(raw(response).socket);
        await finish;
      };
      const [post, other] = [await replica(route), await replica(route)];
      const first = post();
      const socket = await responded;
      for (const to of [post, other]) {
        const { status, headers } = await to();
        assert.deepEqual([status, headers.get('retry-after')], [409, '1']);
      }
      assert.equal(socket.bytesWritten, 0);
      finish.open();
      assert.equal((await first).status, 201);
      assert.equal(payments().length, 1);
    });

    const failing = (error) => () => Promise.reject(error);
    const failures = {
      'a throw after the response': [500, failing(new Error('boom'))],
      'a throw that becomes a 4xx': [403, failing(Object.assign(new Error('no'), { status: 403 }))],
      'a PermanentError': [500, failing(new PermanentError('no'))],
      "the route's own NOT_READY": [500, failing(new TxwireError('NOT_READY', 'later'))],
      'a commit that fails': [500, (tx) => tx.db.spoil()],
      'a route that takes too long': [503, () => gate()],
    };
    for (const [what, [status, fail]] of Object.entries(failures)) {
      it(`rolls back and stores nothing after ${what}`, async () => {
        let calls = 0;
        const route = async (request, response, tx) => {
          await pay(request, response, tx);
          if (++calls === 1) await fail(tx);
        };
        const post = await replica(route, { timeoutMs: status === 503 ? 500 : 30_000 });
        const { headers, ...failed } = await post();
        assert.deepEqual([failed.status, headers.get('location'), headers.get('x-request')], [status, null, '1']);
        assert.deepEqual(payments(), []);
        assert.equal((await post()).status, 201);
        assert.equal(payments().length, 1);
      });
    }

    it('sends a 5xx without storing it, and stores a 4xx', async () => {
      const statuses = [502, 402, 201];
      const post = await replica((_, response, tx) => {
        tx.db.append('payments', statuses[0]);
        return respond(response, statuses.shift(), {});
      });
      assert.deepEqual([(await post()).status, (await post()).status, (await post()).status], [502, 402, 402]);
      assert.deepEqual(payments(), [402]);
    });

    it('stores streamed bytes, and refuses a response past the limit', async () => {
      const route = async (request, response, tx) => {
        tx.db.append('payments', request.body);
        raw(response).writeHead(200, ['set-cookie', 'a=1', 'set-cookie', 'b=2']);
        await pipeline(Readable.from(Array(request.body.cents).fill(Buffer.of(0, 255))), raw(response));
      };
      const post = await replica(route, { maxResponseBytes: 100 });
      for (const { bytes, headers } of [await post({ body: '{"cents":2}' }), await post({ body: '{"cents":2}' })])
        assert.deepEqual(
          [[...bytes], headers.getSetCookie().filter((cookie) => !cookie.startsWith('late='))],
          [
            [0, 255, 0, 255],
            ['a=1', 'b=2'],
          ],
        );
      assert.equal((await post({ key: 'large', body: '{"cents":51}' })).status, 500);
      assert.equal(payments().length, 1);
    });

    it('commits for a client that hung up, and replays to its retry', async () => {
      const [entered, hangUp] = [gate(), new AbortController()];
      const post = await replica(async (request, response, tx) => {
        entered.open();
        await once(raw(response), 'close');
        await pay(request, response, tx);
      });
      const first = post({ signal: hangUp.signal });
      await entered;
      hangUp.abort();
      await assert.rejects(first);
      await until(() => payments().length === 1);
      assert.equal((await post()).text, '{"number":1,"user":"ann"}');
    });

    it('refuses a missing or bad key, and a body that nothing has read', async () => {
      const post = await replica();
      for (const key of [null, '', '""', 'é', 'k'.repeat(256)]) assert.equal((await post({ key })).status, 400);
      assert.equal((await post({ type: 'application/xml', body: '<a/>' })).status, 415);
      assert.deepEqual(payments(), []);
    });

    it('runs each request that has no key, where none is required', async () => {
      const post = await replica(pay, { required: false });
      assert.deepEqual([(await post({ key: null })).status, (await post({ key: null })).status], [201, 201]);
      assert.equal(payments().length, 2);
    });

    it('refuses bad options at once', async () => {
      const bus = await bed.bus('shop');
      assert.throws(() => idempotency(bus), /"caller" must be a function/);
      assert.throws(() => idempotency(bus, { caller, timeout: 5 }), /"timeout" is not a known option/);
      assert.throws(() => idempotency(bus, { caller, timeoutMs: '5' }), /"timeoutMs" must be/);
      assert.throws(() => idempotency(Promise.resolve(bus), { caller }), /await txwire/);
    });
  });
}

describe("Idempotency-Key with Fastify's serializer", () => {
  it('stores what a handler returns, as its schema filtered it', async () => {
    const bed = await testbed();
    let calls = 0;
    const idempotent = fastifyIdempotency(await bed.bus('shop'), { caller: () => 7 });
    const schema = { response: { 200: { type: 'object', properties: { calls: { type: 'number' } } } } };
    const app = Fastify().post(
      '/',
      { schema },
      idempotent(async () => ({ calls: ++calls, secret: 's' })),
    );
    const post = () => app.inject({ method: 'POST', url: '/', headers: { 'idempotency-key': 'k' }, payload: {} });
    try {
      assert.deepEqual([(await post()).body, (await post()).body], ['{"calls":1}', '{"calls":1}']);
    } finally {
      await bed.close();
    }
  });
});

describe("Idempotency-Key with Fastify's hooks", () => {
  it("replays the body as hooks left it and the handler's deferred cookie, with each request's own session", async () => {
    const bed = await testbed();
    const idempotent = fastifyIdempotency(await bed.bus('shop'), { caller: () => 7 });
    let requests = 0;
    // As in @fastify/cookie, no cookie is a header until the onSend hook.
    const app = Fastify()
      .decorateReply('setCookie', function (name, value) {
        this.jar.push(`${name}=${value}`);
        return this;
      })
      .addHook('onRequest', async (_, reply) => void Object.assign(reply, { jar: [] }).setCookie('csrf', ++requests))
      .addHook('onSend', async (_, reply, payload) => {
        reply.setCookie('session', requests).header('set-cookie', reply.jar).header('content-encoding', 'gzip');
        return gzipSync(payload);
      })
      .post(
        '/',
        idempotent(async (_, reply) => reply.setCookie('receipt', requests).send({ paid: requests })),
      );
    try {
      for (const request of [1, 2]) {
        const { headers, rawPayload } = await app.inject({
          method: 'POST',
          url: '/',
          headers: { 'idempotency-key': 'k' },
        });
        assert.deepEqual(headers['set-cookie'].toSorted(), [`csrf=${request}`, 'receipt=1', `session=${request}`]);
        assert.deepEqual([headers['content-encoding'], `${gunzipSync(rawPayload)}`], ['gzip', '{"paid":1}']);
      }
    } finally {
      await bed.close();
    }
  });
});
