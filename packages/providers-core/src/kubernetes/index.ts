export type { Connector } from './agent.ts';
export {
  apiPath,
  KubernetesClient,
  type ApiResource,
  type ApplyOptions,
  type KubernetesObject,
  type ObjectMetadata,
  type PatchType,
} from './client.ts';
export { parseYaml, stringifyYaml } from './data.ts';
export { isKubernetesError, KubernetesError, type StatusCause } from './error.ts';
export {
  kubeconfigFor,
  mergeKubeconfig,
  parseKubeconfig,
  stringifyKubeconfig,
  targetOf,
  type ContextChoice,
  type Kubeconfig,
  type KubeconfigEntry,
} from './kubeconfig.ts';
export { serverUrl, type Credential, type ExecPlugin, type KubernetesTarget } from './target.ts';
export type { CallOptions, ClientOptions, Method, RequestOptions } from './transport.ts';
