import type { BodyShape } from '../body.ts';
import type { Diagnostics, Range } from '../diagnostics/diagnostic.ts';
import { suggest } from '../diagnostics/suggestion.ts';

/** Something in a body that its shape does not name. JSON does not say which kind it is. */
export interface Stray {
  readonly kind: 'argument' | 'block' | 'property';
  readonly name: string;
  readonly range: Range;
}

/** Returns the name that was probably meant. */
function reportStray(
  { kind, name, range }: Stray,
  shapes: readonly BodyShape[],
  diagnostics: Diagnostics,
): string | undefined {
  const attributes = shapes.flatMap((shape) => shape.attributes ?? []);
  const blocks = shapes.flatMap((shape) => [...(shape.blocks?.keys() ?? [])]);
  const [own, other] = kind === 'block' ? [blocks, attributes] : [attributes, blocks];
  const meant = other.includes(name) ? name : (suggest(name, own) ?? suggest(name, other));
  let remedy = meant === undefined ? '' : ` Did you mean "${meant}"?`;
  if (meant === name) {
    remedy = kind === 'block' ? ` It is an argument: write ${name} = ...` : ` It is a block: write ${name} { ... }.`;
  }
  if (kind === 'block') {
    const detail = `A block of type "${name}" is not expected here.${remedy}`;
    diagnostics.error('unsupported-block', 'Unsupported block type', detail, range);
  } else {
    const summary = kind === 'argument' ? 'Unsupported argument' : 'Extraneous JSON object property';
    const detail = `An argument ${kind === 'property' ? 'or block ' : ''}named "${name}" is not expected here.${remedy}`;
    diagnostics.error('unsupported-argument', summary, detail, range);
  }
  return meant;
}

/** Reports what a body has too much and too little of. A misspelt required argument is one mistake, not two. */
export function checkShape(
  shape: BodyShape,
  attributes: ReadonlyMap<string, unknown>,
  strays: readonly Stray[],
  range: Range,
  diagnostics: Diagnostics,
  taken: readonly BodyShape[] = [],
): void {
  const misspelt = strays.map((stray) => reportStray(stray, [shape, ...taken], diagnostics));
  for (const name of shape.required ?? []) {
    if (attributes.has(name) || misspelt.includes(name)) continue;
    const detail = `The argument "${name}" is required. Add it here.`;
    diagnostics.error('missing-argument', 'Missing required argument', detail, range);
  }
}
