import { balancingQuirks } from './balancing.ts';
import { diskQuirks } from './disks.ts';
import { groupQuirks } from './groups.ts';
import { instanceQuirks } from './instances.ts';
import { networkQuirks } from './networks.ts';
import type { Quirk } from './site.ts';

/** By the collection's name in paths. One that is not listed needs only its schema. */
export function quirkOf(kind: string): Quirk {
  return (
    networkQuirks[kind] ?? diskQuirks[kind] ?? instanceQuirks[kind] ?? groupQuirks[kind] ?? balancingQuirks[kind] ?? {}
  );
}
