// The build compiles this one part of @txwire/testing into the command, which therefore does not depend on it.

import type { Store } from '@txwire/core';
import { memoryStore } from '@txwire/testing';

/** For a command that needs a bus, and keeps nothing. */
export const scratchStore = (): Store => memoryStore();
