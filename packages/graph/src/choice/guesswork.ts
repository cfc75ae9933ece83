import {
  boolValue,
  Diagnostics,
  dynamicType,
  hasDynamic,
  listValue,
  mapValue,
  nullValue,
} from '@clusterkit/hcl/internal';
import {
  numberValue,
  objectValue,
  setValue,
  stringValue,
  transform,
  traverse,
  unknownValue,
} from '@clusterkit/hcl/internal';
import type { Expression, HclFunction, Type, Value } from '@clusterkit/hcl/internal';
import type { Module } from '../module.ts';

const anyFunction: HclFunction = {
  parameters: [],
  variadic: { name: 'any', type: dynamicType, allowNull: true },
  returns: dynamicType,
  call: () => unknownValue(),
};

/** A value that counts as set. Of an object, nothing more can be told. */
function specimen(type: Type): Value {
  if (hasDynamic(type)) return unknownValue(type);
  switch (type.kind) {
    case 'string':
      return stringValue('x');
    case 'number':
      return numberValue(1);
    case 'bool':
      return boolValue(true);
    case 'list':
    case 'set':
      return (type.kind === 'list' ? listValue : setValue)(type.element, [specimen(type.element)]);
    case 'map':
      return mapValue(type.element, [['x', specimen(type.element)]]);
    case 'object':
      return objectValue(Array.from(type.attributes, ([name, inner]) => [name, nullValue(inner)]));
    default:
      return unknownValue(type);
  }
}

/** Evaluates without inputs. A child module's variable that no call sets has its default, and all else may be set. */
export class Guesswork {
  /** For each called module, the variables that some call sets. */
  private readonly given = new Map<Module, Set<string>>();

  constructor(modules: readonly Module[]) {
    for (const { module, inputs } of modules.flatMap(({ calls }) => [...calls.values()])) {
      const names = this.given.get(module) ?? new Set();
      for (const name of inputs.keys()) names.add(name);
      this.given.set(module, names);
    }
  }

  valueOf(expression: Expression, module: Module): Value {
    const given = this.given.get(module);
    const value = expression.evaluate(
      {
        findFunction: () => anyFunction,
        resolve({ root, steps }, diagnostics) {
          const [first] = steps;
          const name = root === 'var' && first?.kind === 'attribute' ? first.name : undefined;
          const fixed =
            name !== undefined && given?.has(name) === false ? module.variables.get(name)?.default : undefined;
          return fixed ? traverse(fixed, steps, 1, diagnostics) : unknownValue();
        },
      },
      new Diagnostics(),
    );
    return value.whollyKnown
      ? value
      : transform(value, (part) => (part.kind === 'unknown' ? specimen(part.type) : part));
  }
}
