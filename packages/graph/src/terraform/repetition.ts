import type { BodyContent, Diagnostics } from '@clusterkit/hcl';
import type { Repetition } from '../module.ts';
import { lastAttribute } from './declarations.ts';

export function lowerRepetition(
  { attributes }: BodyContent,
  lifecycle: readonly BodyContent[],
  diagnostics: Diagnostics,
): Repetition | undefined {
  const candidates = [
    ['count', attributes.get('count')],
    ['enabled', lastAttribute(lifecycle, 'enabled')],
    ['for_each', attributes.get('for_each')],
  ] as const;
  const [first, second] = candidates.flatMap(([kind, attribute]) => (attribute ? { kind, attribute } : []));
  if (first && second) {
    const summary = `Invalid combination of "${first.kind}" and "${second.kind}"`;
    const detail = 'Each of these decides how many instances there are, so keep only one.';
    diagnostics.error('conflicting-repetition', summary, detail, second.attribute.nameRange);
  }
  return first && { kind: first.kind, expression: first.attribute.expression };
}
