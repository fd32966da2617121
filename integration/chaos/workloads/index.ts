import { bridged } from './bridge.ts';
import { requests } from './requests.ts';
import { sagas } from './sagas.ts';
import { schedules } from './schedules.ts';
import { topics } from './topics.ts';
import { transactions } from './transactions.ts';
import { triggers } from './triggers.ts';

export const WORKLOADS = { transactions, topics, bridge: bridged, requests, triggers, sagas, schedules };
