import {
  childScope,
  convert,
  describeType,
  hasDynamic,
  isConversionError,
  isMapping,
  listValue,
  mapValue,
  objectValue,
  orderedObject,
  setValue,
  stringType,
  tryConvert,
  tupleValue,
  typesEqual,
  unknownValue,
  withMarks,
} from '@clusterkit/hcl/internal';
import type {
  Body,
  Diagnostics,
  Expression,
  FunctionUse,
  Marks,
  Path,
  Range,
  Scope,
  Traversal,
  Value,
} from '@clusterkit/hcl/internal';
import type { BlockSchema, NestedBlockSchema } from '../provider/schema.ts';
import {
  bind,
  checkBlockCount,
  type Binding,
  type BoundArgument,
  type BoundBlock,
  type BoundBlocks,
  type Generator,
} from './binding.ts';
import { conversionProblem } from './conversion.ts';
import { absentBlocks, emptyObject, impliedType, nestedBlockType } from './implied-type.ts';
import { elementsOf, holdsOne, keyValue } from './nesting.ts';

/** Yields the object that a body describes: of the schema's type, and with its `dynamic` blocks expanded. */
export interface BoundBody extends Expression {
  /** Where the value at this path is written, or else the nearest block around it. */
  rangeOf(path: Path): Range;
}

interface Expanded {
  readonly object: Value;
  readonly label: string | undefined;
  readonly range: Range;
}

function evaluateArgument(
  { name, expression, schema, constraint }: BoundArgument,
  scope: Scope,
  diagnostics: Diagnostics,
): Value | undefined {
  const value = expression.evaluate(scope, diagnostics);
  if (value.kind === 'null' && schema.required) {
    const detail = `The argument "${name}" is required, so it must not be null.`;
    diagnostics.error('missing-argument', 'Missing required argument', detail, expression.range);
    return undefined;
  }
  try {
    return convert(value, constraint);
  } catch (error) {
    const detail = `Inappropriate value for attribute "${name}": ${conversionProblem(error, schema.sensitive)}.`;
    diagnostics.error('wrong-type', 'Incorrect attribute value type', detail, expression.range);
    return undefined;
  }
}

function evaluateLabel(label: Expression, scope: Scope, diagnostics: Diagnostics): string | undefined {
  const value = tryConvert(label.evaluate(scope, diagnostics), stringType);
  if (!isConversionError(value) && value.kind === 'string' && value.marks === 0) return value.value;
  const detail = 'A label must be a string that is known while planning and is not sensitive.';
  diagnostics.error('invalid-dynamic-block', 'Invalid dynamic block label', detail, label.range);
  return undefined;
}

/** Adds a block for each element, and returns the collection, which is unknown when they cannot be told. */
function generate(
  { content, range }: BoundBlock,
  generator: Generator,
  scope: Scope,
  diagnostics: Diagnostics,
  into: Expanded[],
): Value {
  const collection = generator.forEach.evaluate(scope, diagnostics);
  const { kind, type, marks } = collection;
  if (kind === 'null' || type.kind === 'string' || type.kind === 'number' || type.kind === 'bool') {
    const detail = `for_each needs a list, set or map, but this is ${kind === 'null' ? 'null' : `a ${describeType(type)}`}. For no blocks, use [].`;
    diagnostics.error('invalid-dynamic-block', 'Invalid dynamic for_each value', detail, generator.forEach.range);
    return unknownValue();
  }
  for (const [key, value] of elementsOf(collection)) {
    const iterator = objectValue([
      ['key', kind === 'set' ? value : keyValue(key)],
      ['value', value],
    ]);
    const inner = childScope(scope, new Map([[generator.iterator, withMarks(iterator, marks)]]));
    const label = generator.label && evaluateLabel(generator.label, inner, diagnostics);
    if (generator.label && label === undefined) return unknownValue();
    into.push({ object: withMarks(evaluateBinding(content, inner, diagnostics, marks), marks), label, range });
  }
  return collection;
}

function assemble(
  name: string,
  schema: NestedBlockSchema,
  expanded: readonly Expanded[],
  diagnostics: Diagnostics,
): Value {
  const objects = expanded.map(({ object }) => object);
  const [first] = objects;
  if (!first) return absentBlocks(schema);
  if (holdsOne(schema)) return first;
  const element = impliedType(schema.block);
  if (schema.nesting === 'list') return hasDynamic(element) ? tupleValue(objects) : listValue(element, objects);
  if (schema.nesting === 'set') {
    const odd = hasDynamic(element) && expanded.find(({ object }) => !typesEqual(object.type, first.type));
    if (!odd) return setValue(first.type, objects);
    diagnostics.error(
      'wrong-type',
      `Unconvertable argument types in ${name} blocks`,
      'An argument must have the same type in all of these blocks.',
      odd.range,
    );
    return unknownValue(nestedBlockType(schema));
  }
  const entries = new Map<string, Value>();
  for (const { label = '', object, range } of expanded) {
    if (entries.has(label)) {
      diagnostics.error(
        'duplicate-block',
        `Duplicate ${name} block`,
        `Another block has the label ${JSON.stringify(label)}.`,
        range,
      );
    }
    entries.set(label, object);
  }
  return hasDynamic(element) ? objectValue(entries) : mapValue(element, entries);
}

/** Undefined when no block results. */
function evaluateBlocks(
  name: string,
  { schema, blocks }: BoundBlocks,
  parent: Range,
  scope: Scope,
  diagnostics: Diagnostics,
): Value | undefined {
  const expanded: Expanded[] = [];
  let generated = false;
  let unknown: Value | undefined;
  for (const block of blocks) {
    const { content, generator, label, range } = block;
    if (!generator) {
      expanded.push({ object: evaluateBinding(content, scope, diagnostics, 0), label, range });
      continue;
    }
    generated = true;
    const collection = generate(block, generator, scope, diagnostics, expanded);
    if (collection.kind === 'unknown')
      unknown = withMarks(unknown ?? unknownValue(nestedBlockType(schema)), collection.marks);
  }
  if (unknown) return unknown;
  if (generated)
    checkBlockCount(
      name,
      schema,
      expanded.map(({ range }) => range),
      parent,
      diagnostics,
    );
  return expanded.length === 0 ? undefined : assemble(name, schema, expanded, diagnostics);
}

/** `marks` are those of the collection that this block was generated from. */
function evaluateBinding(binding: Binding, scope: Scope, diagnostics: Diagnostics, marks: Marks): Value {
  const empty = emptyObject(binding.schema);
  const members = new Map(isMapping(empty) ? empty.entries : []);
  for (const argument of binding.arguments) {
    const value = evaluateArgument(argument, scope, diagnostics) ?? unknownValue(members.get(argument.name)?.type);
    members.set(argument.name, withMarks(value, marks));
  }
  for (const [name, blocks] of binding.nested) {
    const value = evaluateBlocks(name, blocks, binding.range, scope, diagnostics);
    if (value) members.set(name, value);
  }
  return orderedObject(members, empty.type);
}

interface Uses {
  readonly references: Traversal[];
  readonly calls: FunctionUse[];
}

function collectUses(binding: Binding, iterators: readonly string[], uses: Uses): Uses {
  const add = (expression: Expression, bound: readonly string[]): void => {
    for (const reference of expression.references) if (!bound.includes(reference.root)) uses.references.push(reference);
    for (const call of expression.calls) uses.calls.push(call);
  };
  for (const { expression } of binding.arguments) add(expression, iterators);
  for (const { blocks } of binding.nested.values()) {
    for (const { content, generator } of blocks) {
      const inner = generator ? [...iterators, generator.iterator] : iterators;
      if (generator) add(generator.forEach, iterators);
      if (generator?.label) add(generator.label, inner);
      collectUses(content, inner, uses);
    }
  }
  return uses;
}

function locate(binding: Binding, path: Path, fallback: Range): Range {
  const [step, next] = path;
  if (step?.kind !== 'attribute') return fallback;
  const argument = binding.arguments.find(({ name }) => name === step.name);
  const group = binding.nested.get(step.name);
  if (argument || !group) return argument?.expression.range ?? fallback;

  const key = next?.kind === 'index' ? next.key : undefined;
  const countable = group.blocks.every(({ generator }) => !generator);
  const chosen = group.blocks.find(({ label }, index) =>
    key?.kind === 'number' ? countable && key.value === index : key?.kind === 'string' && key.value === label,
  );
  const block = chosen ?? group.blocks[0];
  if (!block) return fallback;
  return chosen || group.blocks.length === 1
    ? locate(block.content, path.slice(key ? 2 : 1), block.range)
    : block.range;
}

/** Reports what is wrong whatever the values are: unknown, missing and computed arguments, and counts of blocks. */
export function bindBody(body: Body, schema: BlockSchema, diagnostics: Diagnostics): BoundBody {
  const binding = bind(body, schema, diagnostics);
  const { references, calls } = collectUses(binding, [], { references: [], calls: [] });
  const isConstant = references.length === 0 && calls.length === 0;
  let constant: Value | undefined;
  return {
    range: body.range,
    references,
    calls,
    evaluate(scope, found) {
      if (constant) return constant;
      const before = found.items.length;
      const value = evaluateBinding(binding, scope, found, 0);
      if (isConstant && found.items.length === before) constant = value;
      return value;
    },
    rangeOf: (path) => locate(binding, path, body.range),
  };
}
