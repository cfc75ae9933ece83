export type { ResourceMode } from '../address.ts';
export type * from './provider.ts';
export type * from './provisioner.ts';
export type * from './schema.ts';
