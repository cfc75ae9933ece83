export {
  boolValue,
  countValue,
  listValue,
  mapValue,
  nullValue,
  numberValue,
  objectValue,
  orderedObject,
  stringValue,
  tupleValue,
  unknownValue,
} from './construct.ts';
export { ConversionError, describeConversionError, isConversionError } from './conversion-error.ts';
export { convert, sharedType, tryConvert } from './convert.ts';
export { equals } from './equality.ts';
export { identical, valueKey } from './identity.ts';
export { parseJson } from './json-parser.ts';
export {
  isJsonError,
  isJsonNumber,
  isJsonObject,
  JsonError,
  JsonNumber,
  setProperty,
  stringifyJson,
  type Json,
  type JsonObject,
} from './json.ts';
export { unmarkDeep, withMarks, withoutMarks } from './marks.ts';
export { fromNative, toNative, type Native } from './native.ts';
export { ArithmeticError, DOUBLE_PRECISION, INT64_PRECISION } from './number-float.ts';
export { formatNumber, parseNumber } from './number-text.ts';
export {
  add,
  compareNumbers,
  divide,
  isInfinite,
  isInteger,
  modulo,
  multiply,
  negate,
  subtract,
  toBigInt,
  toDouble,
} from './number.ts';
export {
  attributeStep,
  indexStep,
  markedPaths,
  markPaths,
  pathsEqual,
  pathText,
  transform,
  unknownAsNull,
  valueAt,
} from './path.ts';
export { hasKnownLength, isNotNull, lengthBounds, mayBecome, NOT_NULL, refine, stablePrefix } from './refinement.ts';
export { repeatingLast } from './recent-results.ts';
export { setValue } from './set.ts';
export { compareKeys, compareStrings, goQuote, unicodeEscape } from './text.ts';
export { impliedJsonType, typeFromJson, typeToJson } from './type-json.ts';
export { conformsTo, describeType, hasDynamic, typesEqual, withoutOptional } from './type-relations.ts';
export * from './type.ts';
export { canConvert, unify } from './unify.ts';
export { valueFromJson, valueToJson } from './value-json.ts';
export * from './value.ts';
