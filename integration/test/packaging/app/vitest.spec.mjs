import { createRequire } from 'node:module';
import { txwire } from '@txwire/core';
import { testbed } from '@txwire/testing';
import { expect, test } from 'vitest';
import scenarios from './scenarios.js';

for (const [title, scenario] of Object.entries(scenarios)) test(title, scenario, 60_000);

test('imports the copy that is required', () => {
  const require = createRequire(import.meta.url);
  expect([txwire, testbed]).toEqual([require('@txwire/core').txwire, require('@txwire/testing').testbed]);
});
