import type { ProviderFactory, ResourceSchema } from '@clusterkit/graph/provider';

export interface PluginOptions {
  /** The provider's executable. */
  readonly program: string;
  /** Where its objects live, which the protocol does not say. */
  readonly residence?: ResourceSchema['residence'];
}

/** A real provider, over plugin protocol 5. Each configuration of it is a process of its own. */
export function pluginProvider(options: PluginOptions): ProviderFactory {
  return async (context) => (await import('./bridge.ts')).Bridge.start(options, context);
}
