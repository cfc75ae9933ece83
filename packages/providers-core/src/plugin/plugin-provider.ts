import type { ProviderFactory, ResourceSchema } from '@clusterkit/graph/provider';

export interface PluginOptions {
  /** The provider's executable. */
  readonly program: string;
  /** Where its objects live, which the protocol does not say. `residenceOf` knows it for common providers. */
  readonly residence?: ResourceSchema['residence'];
  /** Keeps schemas between runs. Only this user may be able to write there. */
  readonly cacheDirectory?: string;
}

const RESIDENCES: Readonly<Record<'state' | 'local', readonly string[]>> = {
  state: ['cloudinit', 'null', 'random', 'template', 'time', 'tls'],
  local: ['archive', 'local'],
};

/** Undefined for a provider whose objects may be anywhere. */
export function residenceOf(source: string): PluginOptions['residence'] {
  const [, name = ''] = /^(?:hashicorp|opentofu)\/([^/]+)$/.exec(source) ?? [];
  return (['state', 'local'] as const).find((residence) => RESIDENCES[residence].includes(name));
}

/** A real provider, over plugin protocol 5 or 6. Each configuration of it is a process of its own. */
export function pluginProvider(options: PluginOptions): ProviderFactory {
  return async (context) => (await import('./bridge.ts')).Bridge.start(options, context);
}
