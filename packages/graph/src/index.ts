export * from './address.ts';
export type * from './module.ts';
export * from './engine/index.ts';
export * from './plan/index.ts';
export * from './provider/index.ts';
export * from './schema/index.ts';
export * from './state/index.ts';
export * from './terraform/index.ts';
export * from './versions.ts';
