import { resolve } from 'node:path';
import type { Surroundings } from './configurable.ts';

/** The absolute form of a path that a user wrote, in which `~` is the home folder that `env` names. */
export function userPath(path: string, { directory, env }: Surroundings): string {
  const home = env['HOME'] ?? env['USERPROFILE'] ?? '~';
  const expanded = path.replace(/^~(?=\/|$)/, () => home);
  return resolve(directory, expanded);
}
