export { configurationJson, configurationYaml } from './conversion.ts';
export type { Deployment, DeploymentOutput, DeploymentResource, ExpandOptions, Reference } from './deployment.ts';
export { expandDeployment } from './expansion.ts';
export { selectPath } from './json-path.ts';
export { findReferences, resolveReferences } from './references.ts';
export { deploymentHcl, type ExistingObject } from './hcl-text.ts';
export { labelOf, lowerDeployment, PROVIDER_SOURCE, typeProviderOf, type LoweringOptions } from './lowering.ts';
export { restoreDeployment, snapshotOf } from './snapshot.ts';
export { checkReferencedFields } from './referenced-fields.ts';
