// For clusterkit's own packages. It may change in any release.
export * from './address.ts';
export { parseInstanceAddress, parseSelector } from './address-syntax.ts';
export { ProviderChoice, providerNeeds, type Choice, type PackagedProvider } from './choice/provider-choice.ts';
export type * from './module.ts';
export type { BackendClient, BackendTable } from './backend/client.ts';
export * from './encryption/index.ts';
export * from './engine/index.ts';
export { variableValue } from './engine/evaluation/variables.ts';
export * from './plan/index.ts';
export {
  parseProviderAddress,
  parseProviderSource,
  providerSource,
  sourceText,
  wholeSource,
} from './provider-address.ts';
export type * from './provider/provider.ts';
export type * from './provider/provisioner.ts';
export type * from './provider/schema.ts';
export * from './schema/index.ts';
export * from './state/index.ts';
export * from './terraform/index.ts';
export * from './testing/index.ts';
export * from './versions.ts';
export * from './sources/index.ts';
export { MAX_STATE_MIB } from './state/state-format.ts';
