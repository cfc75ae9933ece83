export { loadInputs, loadTerraform } from './terraform/index.ts';
export type { InputOptions, LoadOptions, TerraformConfiguration } from './terraform/index.ts';
export { installModules, type InstallEvent, type InstallOptions } from './sources/index.ts';
export type { Configuration, InputValue, Module, StateSetting, Variable } from './module.ts';
export type { InstanceAddress, InstanceKey, Selector } from './address.ts';
export { parseInstanceAddress, parseSelector } from './address-syntax.ts';

export { apply, importObject, plan, validate } from './engine/index.ts';
export type { ApplyResult, PlanOptions, RunOptions, ValidateOptions } from './engine/index.ts';
export type * from './engine/events.ts';
export { hasChanges, planToJson, readPlanFile, writePlanFile } from './plan/index.ts';
export type { Action, ActionReason, Change, OutputChange, Plan, PlanMode, SavedPlan } from './plan/index.ts';
export type { Environment, ProviderFactory, ProviderTable } from './provider/provider.ts';
export type { ProvisionersFactory } from './provider/provisioner.ts';
export { runTests, type SuiteResult, type TestEvent, type TestOptions } from './testing/index.ts';

export { localStore, memoryStore, parseState, serializeState } from './state/index.ts';
export type {
  JournalRecord,
  LocalStoreOptions,
  LockRequest,
  State,
  StateStore,
  StoredObject,
  StoredOutput,
} from './state/index.ts';
export { loadCiphers, type Cipher } from './encryption/index.ts';
export type { BackendClient, BackendLocks, StoredDocument, WriteOutcome } from './backend/client.ts';
export { remoteStore, type RemoteStoreOptions } from './backend/remote-store.ts';
