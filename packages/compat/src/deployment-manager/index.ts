export { configurationJson, configurationYaml } from './conversion.ts';
export type { Deployment, DeploymentOutput, DeploymentResource, ExpandOptions, Reference } from './deployment.ts';
export { expandDeployment } from './expansion.ts';
export { selectPath } from './json-path.ts';
export { findReferences, resolveReferences } from './references.ts';
