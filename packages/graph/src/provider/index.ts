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
  type Change,
  type DataSourceDefinition,
  type Defined,
  type EphemeralDefinition,
  type Operation,
  type ResourceDefinition,
} from './definition.ts';
export type { Draft } from './draft.ts';
export {
  block,
  blocks,
  computed,
  optional,
  optionalComputed,
  required,
  type Attributes,
  type Field,
  type Fields,
  type Inputs,
  type Results,
} from './field.ts';
export { shape, type Shape } from './shape.ts';
export { ArgumentError, pathTo } from './validation.ts';
