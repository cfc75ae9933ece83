export type { ResourceMode } from '../address.ts';
export type * from './host.ts';
export type * from './provider.ts';
export type * from './provisioner.ts';
export type * from './schema.ts';
export { defineProvider, type ProviderDefinition } from './defined-provider.ts';
export {
  defineDataSource,
  defineEphemeral,
  defineResource,
  defineStateless,
  type Change,
  type DataSourceDefinition,
  type Defined,
  type EphemeralDefinition,
  type Operation,
  type ResourceDefinition,
  type StatelessDefinition,
} from './definition.ts';
export { notYetKnown, probed, type Finding } from './finding.ts';
export type { Draft } from './draft.ts';
export {
  attributeOrBlock,
  block,
  blocks,
  computed,
  objectOf,
  optional,
  optionalComputed,
  required,
  type Attributes,
  type Field,
  type Fields,
  type Inputs,
  type Results,
} from './field.ts';
export { outputOf, quotePath, quoteShell, withSudo } from './shell.ts';
export { shape, type Shape } from './shape.ts';
export { ArgumentError, pathTo } from './validation.ts';
export { readStoredOutputs, type StateLocation } from './stored-outputs.ts';
export {
  defineConfigurable,
  needed,
  type Configurable,
  type ConfigurableTable,
  type Surroundings,
} from './configurable.ts';
export { parseLockHolder } from '../backend/client.ts';
export type { BackendClient, BackendLocks, LockHolder, StoredDocument, WriteOutcome } from '../backend/client.ts';
export type { KeySource } from '../encryption/cipher.ts';
export { impliedType } from '../schema/implied-type.ts';
export { normalizeLenient } from '../schema/lenient.ts';
export { wholeSource } from '../provider-address.ts';
export { ProviderLostError } from './lost.ts';
