import { createHash } from 'node:crypto';
import { compareStrings } from '@clusterkit/hcl/internal';
import type { Configuration } from '../module.ts';

export function configurationDigest({ files }: Configuration): string {
  const sorted = [...files].sort(([left], [right]) => compareStrings(left, right));
  return createHash('sha256').update(JSON.stringify(sorted)).digest('hex');
}
