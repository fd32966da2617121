// What the adapters' tests share.
export * from './certificate.ts';
export * from './clean-up.ts';
export * from './link-kit.ts';
