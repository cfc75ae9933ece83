import { camelCase } from '../discovery/index.ts';
import { invalidField } from './errors.ts';
import { replaced, valueAt } from './fields.ts';
import type { Fields } from './fields.ts';

/**
 * Copies the fields that an update mask names from `patch`; one that the patch lacks is cleared.
 * Without a mask, it copies each changeable field that the patch has.
 */
export function masked<T extends Fields>(
  object: T,
  patch: Fields,
  mask: string | undefined,
  changeable: readonly string[],
): T {
  const paths = mask?.split(',').map(camelCase) ?? changeable.filter((name) => name in patch);
  return paths.reduce((result, path) => {
    if (!changeable.includes(path))
      throw invalidField('updateMask', path, `Only these can change: ${changeable.join(', ')}.`);
    return replaced(result, path.split('.'), valueAt(patch, path.split('.')));
  }, object);
}
