import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import { readDelivery } from '../src/model/wire/read.ts';
import { readText } from '../src/model/wire/text.ts';
import { systemRuntime } from '../src/ports/runtime.ts';

describe('a compressed body', () => {
  it('is read up to 64 KiB, or a hundred times its size', () => {
    for (const text of ['x'.repeat(65_536), randomBytes(20_000).toString('hex') + 'x'.repeat(1_000_000)])
      assert.equal(readText(gzipSync(text), 'text/plain', 'gzip'), text);
  });

  it('is refused past that, however it is packed', () => {
    const text = 'x'.repeat(1_000_000);
    const bodies = { br: brotliCompressSync(text), gzip: gzipSync(text), 'gzip, gzip': gzipSync(gzipSync(text)) };
    for (const [encoding, body] of Object.entries(bodies))
      assert.throws(() => readText(body, 'text/plain', encoding), { code: 'UNREADABLE', message: /inflates past/ });
  });
});

describe('a message that its client may have changed', () => {
  const faultOf = (body: string) => {
    const message = { body: Buffer.from(body), headers: {}, inexact: 'Something' };
    const reading = readDelivery({ message }, { decode: 'bytes' }, systemRuntime);
    return 'reads' in reading && reading.reads[0].fragment.letters[0].fault?.reason;
  };

  it('goes to plain.decode only if its body is whole', () => {
    assert.deepEqual([faultOf('whole'), faultOf('\ufffd')], [undefined, 'unreadable']);
  });
});
