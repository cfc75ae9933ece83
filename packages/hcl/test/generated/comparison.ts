import { isDeepStrictEqual } from 'node:util';
import * as hcl from '../../src/internal.ts';
import { loadAllowingHost } from '../../src/node.ts';
import { ownOutcome, tofuOutcomes, type Outcome, type Subject } from './outcome.ts';

export interface Comparison extends Subject {
  readonly own: Outcome;
  readonly tofu: Outcome | string;
}

export async function compareWithTofu(expressions: (string | Subject)[]): Promise<Comparison[]> {
  const scope = hcl.createScope({
    variables: new Map([['local', hcl.objectValue([['unknown', hcl.unknownValue()]])]]),
    functions: await loadAllowingHost(hcl.functionNames, { directory: '.', impure: false }),
  });
  // tofu's time grows with the square of a module's outputs.
  const size = expressions.some((given) => typeof given !== 'string') ? 80 : 500;
  const comparisons: Comparison[] = [];
  for (let start = 0; start < expressions.length; start += size) {
    const batch = expressions
      .slice(start, start + size)
      .map((given) => (typeof given === 'string' ? { text: given } : given))
      .map((subject) => ({ ...subject, own: ownOutcome(subject, scope) }));
    const answers = await tofuOutcomes(
      batch.map(({ own, ...subject }) => ({ ...subject, wantsValue: own.unknown !== undefined })),
    );
    comparisons.push(...batch.map((entry, i) => ({ ...entry, tofu: answers[i]! })));
  }
  return comparisons;
}

export const differs = ({ own, tofu }: Comparison) => !isDeepStrictEqual(own, tofu);
