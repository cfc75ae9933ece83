// HCL1 lets a name be repeated, and take labels. This gives each name one value.
import type { Range } from '@clusterkit/hcl';
import type { Hcl1Item, Hcl1Value } from './hcl1.ts';

/** `a "b" { ... }` means `a { b { ... } }`. */
function innerValue({ keys: [, label, ...labels], value }: Hcl1Item): Hcl1Value {
  return label ? { kind: 'object', items: [{ keys: [label, ...labels], value }], range: value.range } : value;
}

/** Repeated blocks make a list, and repeated lists one list. Otherwise the last value counts. */
function mergeRepeated(values: readonly [Hcl1Value, ...Hcl1Value[]]): Hcl1Value {
  const { range } = values[0];
  if (values.length === 1 || values.some(({ kind }) => kind === 'scalar')) return values.at(-1)!;
  return {
    kind: 'list',
    elements: values.flatMap((value) => (value.kind === 'list' ? value.elements : [value])),
    range,
  };
}

export interface Member {
  readonly nameRange: Range;
  readonly value: Hcl1Value;
}

export function membersOf(items: readonly Hcl1Item[]): Map<string, Member> {
  const groups = new Map<string, { nameRange: Range; values: [Hcl1Value, ...Hcl1Value[]] }>();
  for (const item of items) {
    const { text, range } = item.keys[0];
    const group = groups.get(text);
    if (group) group.values.push(innerValue(item));
    else groups.set(text, { nameRange: range, values: [innerValue(item)] });
  }
  return new Map(
    Array.from(groups, ([name, { nameRange, values }]) => [name, { nameRange, value: mergeRepeated(values) }]),
  );
}
