import type { Diagnostics } from '../diagnostics/diagnostic.ts';
import { didYouMean } from '../diagnostics/suggestion.ts';
import type { Expression } from '../expression.ts';
import { asCall, asKeyword, asList, asMap } from '../syntax/static.ts';
import { convert } from '../values/convert.ts';
import { isWide, RecentResults } from '../values/recent-results.ts';
import { normalizeText } from '../values/text.ts';
import { boolType, dynamicType, numberType, objectType, stringType, tupleType, type Type } from '../values/type.ts';
import type { Value } from '../values/value.ts';
import { applyDefaults, type Defaults } from './defaults.ts';
import { convertFor, type Role } from './requirement.ts';
import { createScope } from './scope.ts';

export interface TypeConstraint {
  readonly type: Type;
  readonly defaults?: Defaults;
}

const constrained = new RecentResults<Value, TypeConstraint, Value>();

/** Fills in the defaults, then converts. Throws `ConversionError`. */
export function applyConstraint(value: Value, constraint: TypeConstraint): Value {
  const compute = (): Value => convert(applyDefaults(value, constraint.defaults), constraint.type);
  return isWide(value) ? constrained.get(value, constraint, compute) : compute();
}

const KEYWORDS = { string: stringType, number: numberType, bool: boolType, any: dynamicType };
const CONSTRUCTORS = {
  list: 'list(string)',
  set: 'set(string)',
  map: 'map(string)',
  tuple: 'tuple([string, number])',
  object: 'object({ name = string })',
};
const DEFAULT: Role = {
  code: 'invalid-type',
  summary: 'Invalid default value for optional attribute',
  subject: 'This default',
};

function isKeyOf<Table extends object>(table: Table, name: string): name is string & keyof Table {
  return Object.hasOwn(table, name);
}

function invalid(detail: string, { range }: Expression, diagnostics: Diagnostics): TypeConstraint {
  diagnostics.error('invalid-type', 'Invalid type specification', detail, range);
  return { type: dynamicType };
}

/** Reads a type such as `map(object({ size = optional(number, 1) }))`. A part that is wrong is reported and becomes `any`. */
export function parseTypeConstraint(expression: Expression, diagnostics: Diagnostics): TypeConstraint {
  const keyword = asKeyword(expression);
  if (keyword !== undefined && isKeyOf(KEYWORDS, keyword)) return { type: KEYWORDS[keyword] };
  const call = keyword === undefined ? asCall(expression) : undefined;
  const name = keyword ?? call?.name;
  if (name === undefined || !isKeyOf(CONSTRUCTORS, name)) return invalid(whyNotAType(name), expression, diagnostics);
  const argument = call?.args.length === 1 ? call.args[0] : undefined;
  const constraint = argument && parseConstructor(name, argument, diagnostics);
  return constraint ?? invalid(`${name} takes one argument, as in ${CONSTRUCTORS[name]}.`, expression, diagnostics);
}

function whyNotAType(name: string | undefined): string {
  if (name === undefined) return 'Write a type without quotes, such as string or list(string).';
  if (name === 'optional') return 'optional() is only for the attributes of an object type.';
  if (isKeyOf(KEYWORDS, name)) return `${name} takes no arguments. Remove the parentheses.`;
  const hint = didYouMean(name, [...Object.keys(KEYWORDS), ...Object.keys(CONSTRUCTORS)]);
  return `There is no type named "${name}".${hint}`;
}

function parseConstructor(
  name: keyof typeof CONSTRUCTORS,
  argument: Expression,
  diagnostics: Diagnostics,
): TypeConstraint | undefined {
  if (name === 'object') return parseObject(argument, diagnostics);
  if (name === 'tuple') return parseTuple(argument, diagnostics);
  const { type, defaults } = parseTypeConstraint(argument, diagnostics);
  return { type: { kind: name, element: type }, defaults: defaults && { element: defaults } };
}

function parseTuple(argument: Expression, diagnostics: Diagnostics): TypeConstraint | undefined {
  const members = new Map<number, Defaults>();
  const elements = asList(argument)?.map((element, i) => {
    const { type, defaults } = parseTypeConstraint(element, diagnostics);
    if (defaults) members.set(i, defaults);
    return type;
  });
  return elements && { type: tupleType(elements), defaults: members.size > 0 ? { members } : undefined };
}

function parseObject(argument: Expression, diagnostics: Diagnostics): TypeConstraint | undefined {
  const items = asMap(argument);
  if (!items) return undefined;
  const attributes = new Map<string, Type>();
  const optional = new Set<string>();
  const values = new Map<string, Value>();
  const members = new Map<string, Defaults>();
  for (const { key, value } of items) {
    const name = normalizeText(asKeyword(key) ?? '');
    if (name === '' || attributes.has(name)) {
      const detail = name === '' ? 'Write an attribute name without quotes.' : `Attribute "${name}" is declared twice.`;
      invalid(detail, key, diagnostics);
      continue;
    }
    const call = asCall(value);
    const [typeExpression, defaultExpression, extra] = call?.name === 'optional' ? call.args : [value];
    if (!typeExpression || extra) {
      invalid('optional takes a type and perhaps a default, as in optional(number, 1).', value, diagnostics);
      continue;
    }
    const { type, defaults } = parseTypeConstraint(typeExpression, diagnostics);
    const fallback = defaultExpression && parseDefault(defaultExpression, type, diagnostics);
    attributes.set(name, type);
    if (call?.name === 'optional') optional.add(name);
    if (fallback) values.set(name, fallback);
    if (defaults) members.set(name, defaults);
  }
  return {
    type: objectType(attributes, optional.size > 0 ? optional : undefined),
    defaults: values.size + members.size > 0 ? { values, members } : undefined,
  };
}

function parseDefault(expression: Expression, type: Type, diagnostics: Diagnostics): Value | undefined {
  const [call] = expression.calls;
  if (call) {
    diagnostics.error(
      DEFAULT.code,
      DEFAULT.summary,
      'A default cannot call functions. Write the value itself.',
      call.range,
    );
    return undefined;
  }
  const errors = diagnostics.errorCount;
  const value = expression.evaluate(createScope(), diagnostics);
  return diagnostics.errorCount === errors
    ? convertFor(value, type, DEFAULT, expression.range, diagnostics)
    : undefined;
}
