import './signature.ts';

export { type SqliteOptions, sqlite } from './store.ts';
