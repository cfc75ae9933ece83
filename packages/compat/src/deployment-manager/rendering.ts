// The part that needs no engine, and so starts faster.
export { configurationJson, configurationYaml } from './configuration-text.ts';
export { expandDeployment } from './expansion.ts';
export type { Deployment, DeploymentOutput, DeploymentResource, ExpandOptions, Reference } from './deployment.ts';
