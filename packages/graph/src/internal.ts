// For clusterkit's own packages. It may change in any release.
export * from './index.ts';
export type { PackagedProvider } from './choice/provider-choice.ts';
export { parseProviderSource } from './provider-address.ts';
export { addressHint } from './state/operations.ts';
export { addCopies, secretCopies } from './state/secret-copies.ts';
