import { isDiagnosticsError } from '../diagnostics/index.ts';
import { isName } from '../syntax/lexer.ts';
import { quote } from '../syntax/literal.ts';
import { compareKeys, formatNumber, isInfinite } from '../values/index.ts';
import type { Type, Value } from '../values/index.ts';
import { layOut } from '../writing/layout.ts';
import { tokenize } from '../writing/tokens.ts';
import { FunctionError } from './function.ts';

function code(value: Value): string {
  switch (value.kind) {
    case 'unknown':
      throw new FunctionError('a value that is not known yet cannot be written as HCL');
    case 'null':
      return 'null';
    case 'bool':
      return String(value.value);
    case 'string':
      return quote(value.value);
    case 'number':
      if (isInfinite(value.value)) throw new FunctionError('HCL has no way to write infinity');
      return formatNumber(value.value);
    case 'list':
    case 'set':
    case 'tuple':
      return `[${value.items.map(code).join()}]`;
    case 'map':
    case 'object': {
      // A bare `for` straight after the brace would start a for expression.
      const isBare = (key: string, index: number): boolean => isName(key) && (index > 0 || key !== 'for');
      const lines = Array.from(value.entries, ([key, entry], index) =>
        line(isBare(key, index) ? key : quote(key), entry),
      );
      return lines.length === 0 ? '{}' : `{\n${lines.join('')}}`;
    }
  }
}

const line = (name: string, value: Value): string => `${name} = ${code(value)}\n`;

function formatted(text: string): string {
  try {
    return layOut(tokenize(text));
  } catch (error) {
    throw isDiagnosticsError(error) ? new FunctionError(error.message) : error;
  }
}

/** A formatted expression that yields the value, without its marks. Throws `FunctionError` for an unknown or an infinity. */
export function valueToHcl(value: Value): string {
  return formatted(code(value));
}

/** One formatted attribute for each entry. The keys must be names. */
export function attributesToHcl(entries: ReadonlyMap<string, Value>): string {
  return formatted(Array.from(entries, ([name, value]) => line(name, value)).join(''));
}

function bracketed(open: string, members: string[], close: string): string {
  const lines = members.map((member) => `\n${member},`.replaceAll('\n', '\n    '));
  return `${open}${lines.join('')}${members.length > 0 ? '\n' : ''}${close}`;
}

/** A type in full, as the console's `type()` prints it. */
export function typeText(type: Type): string {
  if (type.kind === 'tuple') return bracketed('tuple([', type.elements.map(typeText), '])');
  if (type.kind !== 'object') return 'element' in type ? `${type.kind}(${typeText(type.element)})` : type.kind;
  const attributes = [...type.attributes].sort(compareKeys);
  const members = attributes.map(([name, attribute]) => `${name}: ${typeText(attribute)}`);
  return bracketed('object({', members, '})');
}
