export { declaredFields } from './catalogue.ts';
export { Equivalents, type Equivalent } from './equivalent.ts';
export { deploymentFacts, projectNumberOf, type DeploymentFacts } from './facts.ts';
export { ApiProvider, type ApiProviderOptions, type CreatePolicy } from './provider.ts';
