import type { Orders } from '../lifecycle/apply.ts';

export interface K3sProviderOptions {
  /** Where host keys are remembered. */
  readonly knownHostsFile?: string;
  /** For the cluster with this `id`, or without one for a cluster that is created. */
  readonly orders?: Orders & { readonly id?: string };
}

/** What one provider's operations share. */
export interface K3sClient extends K3sProviderOptions {
  /** Each channel is asked once, so that an apply installs the version that it planned. */
  readonly channels: Map<string, Promise<string>>;
}
