// For clusterkit's own packages. It may change in any release.
export * from './rendering.ts';
export { deploymentHcl, type ExistingObject } from './hcl-text.ts';
export { labelOf, lowerDeployment, PROVIDER_SOURCE, typeProviderOf, type LoweringOptions } from './lowering.ts';
export { checkReferencedFields } from './referenced-fields.ts';
export { restoreDeployment, snapshotOf } from './snapshot.ts';
