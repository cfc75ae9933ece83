import { htmlSafeJson } from '../syntax/literal.ts';
import {
  boolType,
  dynamicType,
  formatNumber,
  impliedJsonType,
  isInfinite,
  isJsonError,
  isNotNull,
  numberType,
  parseJson,
  stringType,
  stringValue,
  unknownValue,
  valueFromJson,
} from '../values/index.ts';
import type { Type, Value } from '../values/index.ts';
import { FunctionError } from './function.ts';
import { anyParameter, define, entriesOf, isSequenceType, stringParameter, textOf, unsettled } from './signature.ts';
import type { FunctionGroup } from './signature.ts';

export function jsonString(text: string): string {
  return htmlSafeJson(JSON.stringify(text));
}

/** For a wholly known value. Written directly, because a JavaScript object would reorder keys such as "10". */
export function jsonText(value: Value): string {
  switch (value.kind) {
    case 'null':
      return 'null';
    case 'bool':
      return String(value.value);
    case 'string':
      return jsonString(value.value);
    case 'number':
      if (isInfinite(value.value)) throw new FunctionError('JSON has no way to write infinity');
      return formatNumber(value.value);
    case 'list':
    case 'set':
    case 'tuple':
      return `[${value.items.map(jsonText).join()}]`;
    default:
      return `{${Array.from(entriesOf(value), ([key, entry]) => `${jsonString(key)}:${jsonText(entry)}`).join()}}`;
  }
}

function firstCharacter(type: Type): string | undefined {
  if (type.kind === 'object' || type.kind === 'map') return '{';
  if (type.kind === 'string') return '"';
  return isSequenceType(type) ? '[' : undefined;
}

function typeFromPrefix(prefix: string): Type {
  const first = prefix.trim().charAt(0);
  if ('{[n'.includes(first)) return dynamicType;
  if (first === '"') return stringType;
  if ('tf'.includes(first)) return boolType;
  if (/[-.\d]/.test(first)) return numberType;
  throw new FunctionError(`JSON cannot start with ${JSON.stringify(first)}`, 0);
}

function decode(text: string): Value {
  try {
    const json = parseJson(text);
    return valueFromJson(json, impliedJsonType(json));
  } catch (error) {
    if (!isJsonError(error)) throw error;
    const line = text.slice(0, error.offset).split('\n').length;
    throw new FunctionError(`the JSON is invalid on its line ${line}: ${error.message}`, 0);
  }
}

export function jsonFunctions(): FunctionGroup {
  return {
    jsonencode: define({
      parameters: [anyParameter('val', unsettled)],
      returns: stringType,
      call([value]) {
        if (value.whollyKnown) return stringValue(jsonText(value));
        const prefix = isNotNull(value) ? firstCharacter(value.type) : undefined;
        return unknownValue(stringType, prefix === undefined ? undefined : { prefix });
      },
    }),
    jsondecode: define({
      parameters: [stringParameter('str')],
      notNull: false,
      returns: ([text]) => (text.kind === 'unknown' ? typeFromPrefix(text.refinements?.prefix ?? '') : dynamicType),
      call: ([text]) => decode(textOf(text)),
    }),
  };
}
