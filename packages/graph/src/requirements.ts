import { reachable } from './engine/scheduling/topology.ts';
import type { Configuration, Module, ProviderRequirement } from './module.ts';
import { allows, parseConstraints } from './versions.ts';

/** Each module once, however often it is called. */
export function modulesOf(configuration: Pick<Configuration, 'root'> | undefined): Module[] {
  const roots = configuration ? [configuration.root] : [];
  return [...reachable(roots, ({ calls }) => Array.from(calls.values(), (call) => call.module))];
}

export function requirementsOf(configuration: Pick<Configuration, 'root'> | undefined): ProviderRequirement[] {
  return modulesOf(configuration).flatMap((module) => [...module.requiredProviders.values()]);
}

export function allowsPinned(pins: ProviderRequirement['constraints']): (version: string) => boolean {
  const constraints = pins.flatMap(({ text }) => parseConstraints(text));
  return (version) => allows(constraints, version);
}
