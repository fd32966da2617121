import { once } from 'node:events';
import { expressIdempotency, fastifyIdempotency } from '@txwire/http';
import compression from 'compression';
import express from 'express';
import Fastify from 'fastify';

const headersFor = (request) => ({
  'x-request': `${request}`,
  'set-cookie': `session=${request}`,
  link: `</${request}>`,
  'x-list': `${request}`,
  'x-policy': `nonce-${request}`,
  'x-replaced': `${request}`,
  'x-removed': `${request}`,
});

/** Each serves `route` at /pay, behind middleware that sets each request's own headers, before the route and after it. */
export const frameworks = {
  express: {
    idempotency: expressIdempotency,
    raw: (response) => response,
    append: (response, name, value) => response.append(name, value),
    respond: (response, status, body) => response.status(status).set('location', '/payments/1').json(body),
    async serve(route) {
      let requests = 0;
      const app = express().use(compression({ threshold: 0 }), express.json(), express.raw());
      app.use((_, response, next) => {
        const request = ++requests;
        const { writeHead } = response.set(headersFor(request));
        // As express-session does.
        response.writeHead = (...args) =>
          writeHead.apply(response.set('x-late', `${request}`).append('set-cookie', `late=${request}`), args);
        next();
      });
      app.all('/pay', route);
      app.use((error, _, response, _next) => response.status(error.status ?? 500).json({ message: error.message }));
      const server = app.listen(0, '127.0.0.1');
      await once(server, 'listening');
      return server;
    },
  },
  fastify: {
    idempotency: fastifyIdempotency,
    raw: (reply) => reply.raw,
    append: (reply, name, value) => reply.header(name, name === 'set-cookie' ? value : [reply.getHeader(name), value]),
    respond: (reply, status, body) => reply.code(status).header('location', '/payments/1').send(body),
    async serve(route) {
      let requests = 0;
      const app = Fastify();
      app.addContentTypeParser('application/octet-stream', { parseAs: 'buffer' }, async (_, body) => body);
      app.addContentTypeParser('application/xml', (_, _payload, done) => done(null));
      app.addHook('onRequest', async (_, reply) => void reply.headers(headersFor(++requests)));
      app.addHook('onSend', async (_, reply, payload) => {
        const request = reply.getHeader('x-request');
        reply.header('x-late', request).header('set-cookie', `late=${request}`);
        return payload;
      });
      app.all('/pay', route);
      await app.listen({ port: 0, host: '127.0.0.1' });
      return app.server;
    },
  },
};
