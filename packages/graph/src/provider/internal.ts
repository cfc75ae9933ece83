// For clusterkit's own packages. It may change in any release.
export * from './index.ts';
export { defineStateless, type StatelessDefinition } from './definition.ts';
export { notYetKnown, probed, type Finding } from './finding.ts';
export { attributeOrBlock, objectOf } from './field.ts';
export { outputOf, quotePath, quoteShell, withSudo } from './shell.ts';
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
export { groupBy } from '../grouping.ts';
export { impliedType } from '../schema/implied-type.ts';
export { normalizeLenient } from '../schema/lenient.ts';
export { wholeSource } from '../provider-address.ts';
export { ProviderLostError } from './lost.ts';
export { tethered } from './tether.ts';
export { pastable } from './shell.ts';
export { userPath } from './user-path.ts';
