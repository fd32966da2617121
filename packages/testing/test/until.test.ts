import assert from 'node:assert/strict';
import { until } from '@txwire/testing';

describe('until', () => {
  it('resolves to the first truthy value, through errors', async () => {
    const answers = [() => 0, assert.fail, () => 'there'];
    assert.equal(await until(() => answers.shift()()), 'there');
  });

  it('says what it waited for, and the last error', async () => {
    const waiting = until(() => assert.fail('no luck'), { timeoutMs: 20, what: 'luck' });
    await assert.rejects(waiting, { message: 'Waited 20 ms for luck; last error: no luck' });
  });

  it('times out on a condition that never answers', () =>
    assert.rejects(
      until(() => new Promise(() => {}), { timeoutMs: 20 }),
      /never answered/,
    ));

  it('refuses a misspelt option', () =>
    assert.rejects(
      until(() => true, { timeout: 1 }),
      /"timeout" is not a known/,
    ));
});
