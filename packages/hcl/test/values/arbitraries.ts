import fc from 'fast-check';
import * as hcl from '../../src/values/index.ts';

export const SEEDED = { seed: 7, numRuns: 300 };

const name = fc.constantFrom('a', 'b', '9', '10', '__proto__', 'é', '😀', '\uff5e');

export const anyType: fc.Arbitrary<hcl.Type> = fc.letrec<{ type: hcl.Type }>((tie) => ({
  type: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(hcl.stringType, hcl.numberType, hcl.boolType),
    fc.record(
      { kind: fc.constantFrom('list' as const, 'set' as const, 'map' as const), element: tie('type') },
      { noNullPrototype: true },
    ),
    fc.array(tie('type'), { maxLength: 3 }).map(hcl.tupleType),
    fc.array(fc.tuple(name, tie('type')), { maxLength: 3 }).map((entries) => hcl.objectType(new Map(entries))),
  ),
})).type;

export const decimalText = fc
  .tuple(fc.bigInt(-(10n ** 30n), 10n ** 30n), fc.integer({ min: -40, max: 40 }))
  .map(([digits, exponent]) => `${digits}e${exponent}`);

function present(type: hcl.Type): fc.Arbitrary<hcl.Value> {
  switch (type.kind) {
    case 'string':
      return fc.oneof(name, fc.string({ unit: 'binary', maxLength: 4 })).map(hcl.stringValue);
    case 'number':
      return fc.oneof(fc.nat(3).map(String), decimalText).map((text) => hcl.numberValue(hcl.parseNumber(text)!));
    case 'list':
    case 'set': {
      const build = type.kind === 'set' ? hcl.setValue : hcl.listValue;
      return fc.array(valueOf(type.element), { maxLength: 3 }).map((items) => build(type.element, items));
    }
    case 'map':
      return fc
        .array(fc.tuple(name, valueOf(type.element)), { maxLength: 3 })
        .map((entries) => hcl.mapValue(type.element, entries));
    case 'tuple':
      return fc.tuple(...type.elements.map(valueOf)).map(hcl.tupleValue);
    case 'object':
      return fc
        .tuple(...[...type.attributes].map(([key, attribute]) => fc.tuple(fc.constant(key), valueOf(attribute))))
        .map(hcl.objectValue);
    default:
      return fc.boolean().map(hcl.boolValue);
  }
}

export function valueOf(type: hcl.Type): fc.Arbitrary<hcl.Value> {
  return fc.oneof({ weight: 8, arbitrary: present(type) }, { weight: 1, arbitrary: fc.constant(hcl.nullValue(type)) });
}

export const anyValue = anyType.chain(valueOf);
