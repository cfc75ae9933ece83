import { compareStrings } from '@clusterkit/hcl/internal';
import { spend } from './steps.ts';
import { asString, checkLength, fault, isDict, isSeries, isUndefined, wrongType, type Py } from './values.ts';

const SHORT_ESCAPES: Readonly<Record<string, string>> = { '\n': '\\n', '\r': '\\r', '\t': '\\t', '\\': '\\\\' };

export function joined(parts: readonly string[], separator: string): string {
  spend(4 + (parts.length >> 1));
  checkLength(
    parts.reduce((sum, part) => sum + part.length + separator.length, 0),
    'characters',
  );
  return parts.join(separator);
}

function floatText(value: number): string {
  if (Number.isNaN(value)) return 'nan';
  if (!Number.isFinite(value)) return value > 0 ? 'inf' : '-inf';
  if (value === 0) return Object.is(value, -0) ? '-0.0' : '0.0';
  const size = Math.abs(value);
  if (size >= 1e16 || size < 1e-4)
    return value.toExponential().replace(/e([-+])(\d)$/, (_, sign: string, digit: string) => `e${sign}0${digit}`);
  return Number.isInteger(value) ? `${value}.0` : String(value);
}

function hexEscape(character: string): string {
  const hex = character.codePointAt(0)!.toString(16);
  if (hex.length <= 2) return `\\x${hex.padStart(2, '0')}`;
  return hex.length <= 4 ? `\\u${hex.padStart(4, '0')}` : `\\U${hex.padStart(8, '0')}`;
}

function quotedText(text: string): string {
  const quote = text.includes("'") && !text.includes('"') ? '"' : "'";
  const body = text.replace(/[\\']|[^ -~]/gu, (character) => {
    if (character === "'") return quote === "'" ? "\\'" : character;
    return SHORT_ESCAPES[character] ?? (/[\p{C}\p{Z}]/u.test(character) ? hexEscape(character) : character);
  });
  return quote + body + quote;
}

/** Python's `repr`. */
export function repr(value: Py): string {
  if (typeof value === 'string') return quotedText(value);
  if (typeof value === 'bigint') return String(value);
  if (typeof value === 'number') return floatText(value);
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  if (value === null) return 'None';
  if (Array.isArray(value)) return `[${joined(value.map(repr), ', ')}]`;
  if (isDict(value)) {
    const members = Array.from(value, ([key, item]) => `${repr(key)}: ${repr(item)}`);
    return `{${joined(members, ', ')}}`;
  }
  if (isUndefined(value)) return value.isStrict ? fault(value.reason) : 'Undefined';
  if (value.kind === 'generator') fault('this sequence cannot be printed; pass it through |list or |join first');
  if (!isSeries(value)) fault(`a ${value.kind} cannot be printed; for a key such as items, write ["items"]`);
  if (value.text !== undefined) return value.text;
  const items = joined(value.items.map(repr), ', ');
  return value.kind === 'tuple' ? `(${items}${value.items.length === 1 ? ',' : ''})` : `${value.kind}([${items}])`;
}

/** Python's `str`. */
export function str(value: Py): string {
  if (typeof value === 'string') return value;
  return isUndefined(value) && !value.isStrict ? '' : repr(value);
}

export function unicodeEscape(unit: string): string {
  return `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** Python's `json.dumps`. */
export function dumps(value: Py, sortsKeys: boolean, indent?: string, margin: string = '\n'): string {
  if (typeof value === 'string') return JSON.stringify(value).replace(/[^ -~]/g, unicodeEscape);
  if (typeof value === 'number' && Number.isFinite(value)) return floatText(value);
  if (typeof value !== 'object' || value === null) return String(value);
  const inner = margin + (indent ?? '');
  const write = (item: Py): string => dumps(item, sortsKeys, indent, inner);
  const wrap = (open: string, parts: string[], close: string): string =>
    indent === undefined || parts.length === 0
      ? open + joined(parts, ', ') + close
      : open + inner + joined(parts, `,${inner}`) + margin + close;
  if (Array.isArray(value)) return wrap('[', value.map(write), ']');
  if (isSeries(value) && value.kind === 'tuple') return wrap('[', value.items.map(write), ']');
  if (!isDict(value)) return wrongType(value, 'a value that JSON can hold');
  const keyText = (key: Py): string => (typeof key === 'string' ? key : write(key));
  const order = (left: Py, right: Py): number =>
    typeof left === 'string' || typeof right === 'string'
      ? compareStrings(asString(left), asString(right))
      : Number(left) - Number(right);
  const keys = sortsKeys ? [...value.keys()].sort(order) : [...value.keys()];
  return wrap(
    '{',
    keys.map((key) => `${write(keyText(key))}: ${write(value.get(key)!)}`),
    '}',
  );
}
