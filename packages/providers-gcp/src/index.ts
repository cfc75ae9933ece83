import type { ProviderFactory } from '@clusterkit/graph/provider';
import type { GoogleOptions } from './provider.ts';

export type { GoogleOptions };

/** The provider's code loads when a configuration first uses it. */
export function googleProvider(options: GoogleOptions = {}): ProviderFactory {
  return async (context) => new (await import('./provider.ts')).GoogleProvider(context, options);
}

/** By source, for the engine's provider table. */
export function googleProviders(options: GoogleOptions = {}): Map<string, ProviderFactory> {
  return new Map(['hashicorp/google', 'hashicorp/google-beta'].map((source) => [source, googleProvider(options)]));
}
