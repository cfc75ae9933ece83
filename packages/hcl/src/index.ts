export type * from './syntax/ast.ts';
export type { Attribute, Block, Body, BodyContent, BodyShape } from './body.ts';
export type { Expression, FunctionUse, Scope, Traversal, TraversalStep } from './expression.ts';
export {
  asCall,
  asKeyword,
  asList,
  asMap,
  asTraversal,
  childrenOf,
  decodeSource,
  expressionOf,
  parse,
  parseExpression,
  parseJsonBody,
  parseTemplate,
  parseTree,
  quote,
} from './syntax/index.ts';
export {
  Diagnostics,
  DiagnosticsError,
  failure,
  isDiagnosticsError,
  position,
  renderDiagnostic,
} from './diagnostics/index.ts';
export type { Diagnostic, Position, Range, RenderOptions, Source } from './diagnostics/index.ts';
export { createScope, type ScopeOptions } from './eval/index.ts';
export { FunctionError, loadFunctions, valueToHcl, type HclFunction, type Parameter } from './functions/index.ts';
export {
  boolType,
  dynamicType,
  listType,
  mapType,
  numberType,
  objectType,
  setType,
  stringType,
  tupleType,
  type Type,
} from './values/index.ts';
export {
  boolValue,
  listValue,
  mapValue,
  nullValue,
  numberValue,
  objectValue,
  setValue,
  stringValue,
  tupleValue,
  unknownValue,
  type Value,
} from './values/index.ts';
export {
  convert,
  EPHEMERAL,
  fromNative,
  identical,
  isConversionError,
  isMapping,
  isSequence,
  pathText,
  SENSITIVE,
  stringifyJson,
  toNative,
  unknownAsNull,
  unmarkDeep,
  valueAt,
  withMarks,
} from './values/index.ts';
export type { Json, JsonObject, MappingValue, Marks, Native, Path, PathStep, SequenceValue } from './values/index.ts';
export {
  addBlock,
  format,
  fromJson,
  removeAttribute,
  removeBlock,
  setAttribute,
  terraformDialect,
  toJson,
  valuesDialect,
} from './writing/index.ts';
export type { BlockHeader, BlockPath, BlockSelector, Dialect } from './writing/index.ts';
