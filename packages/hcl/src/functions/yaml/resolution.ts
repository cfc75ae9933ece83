import { boolValue, INT64_PRECISION, nullValue, numberValue, parseNumber, stringValue } from '../../values/index.ts';
import type { Value } from '../../values/index.ts';
import { isBase64 } from '../encodings.ts';
import { FunctionError } from '../function.ts';
import { quoted } from '../signature.ts';
import { formatTimestamp, matchTimestamp } from '../timestamp.ts';
import { NULL_SCALAR } from './scalars.ts';

// OpenTofu's rules are neither YAML 1.1's nor 1.2's: `yes` is true, yet `010` is ten.

const TRUE = /^(?:y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON)$/;
const FALSE = /^(?:n|N|no|No|NO|false|False|FALSE|off|Off|OFF)$/;
const INFINITY = /^[-+]?\.(?:inf|Inf|INF)$/;
const NOT_A_NUMBER = /^\.(?:nan|NaN|NAN)$/;
const NUMBER = /^(?:0o[0-7]+|0x[\da-fA-F]+|[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:[eE][-+]?\d+)?)$/;
const WITH_RADIX = /^([-+]?)(0[bB][01]+|0[oO][0-7]+|0[xX][\da-fA-F]+)$/;
/** A time after `T` has a zone, and one after a space has none. */
const TIMESTAMP =
  /^(\d{4})-(\d\d?)-(\d\d?)(?:(?:[Tt](?=.*[Z+-])| +(?!.*[Z+-]| ))(\d\d?):(\d\d?):(\d\d?)(?:[.,](\d+))?(?:Z|([+-])([01]\d|2[0-4]):([0-5]\d|60))?)?$/;
/** Only text that starts like this can be anything but a string. */
const RESOLVABLE = /^(?:$|[-+.\dyYnNtTfFoO~])/;

function keyword(text: string): Value | undefined {
  if (TRUE.test(text) || FALSE.test(text)) return boolValue(TRUE.test(text));
  if (INFINITY.test(text)) return numberValue(text.startsWith('-') ? -Infinity : Infinity);
  return NULL_SCALAR.test(text) ? nullValue() : undefined;
}

function number(text: string): Value | undefined {
  const decimal = parseNumber(text);
  if (decimal !== undefined) return numberValue(decimal);
  const [, sign, digits] = WITH_RADIX.exec(text) ?? [];
  if (!digits) return undefined;
  const integer = sign === '-' ? -BigInt(digits) : BigInt(digits);
  const fits = (sign ? BigInt.asIntN(64, integer) : BigInt.asUintN(64, integer)) === integer;
  return fits ? numberValue(integer, INT64_PRECISION) : undefined;
}

function timestamp(text: string): Value | undefined {
  const parsed = matchTimestamp(text, TIMESTAMP);
  return parsed && stringValue(formatTimestamp(parsed));
}

function invalid(text: string, kind: string): never {
  throw new FunctionError(`${quoted(text)} cannot be read as ${kind}; put it in quotes to keep it as text`);
}

/** What unquoted text looks like, which wins over most tags. */
function byAppearance(text: string, tag: string): Value | undefined {
  const found = keyword(text);
  if (found) return found;
  if (tag === '' && NOT_A_NUMBER.test(text)) invalid(text, 'a number');
  if (text.startsWith('.')) return number(text);
  if (NUMBER.test(text)) return number(text) ?? invalid(text, 'a number');
  return tag === '' ? timestamp(text) : undefined;
}

/** `tag` is in short form, such as `!!str`, or empty. */
export function resolveScalar(text: string, tag: string, isQuoted: boolean): Value {
  if (!/^(?:|!!(?:str|binary|bool|int|float|null|timestamp))$/.test(tag)) {
    throw new FunctionError(`the tag ${quoted(tag)} is not supported`);
  }
  if (tag !== '!!str' && tag !== '!!binary' && RESOLVABLE.test(text)) {
    const value = isQuoted ? stringValue(text) : byAppearance(text, tag);
    if (value) return value;
  }
  switch (tag) {
    case '!!null':
      return nullValue();
    case '!!int':
    case '!!float':
      return number(text.replaceAll('_', '')) ?? invalid(text, tag);
    case '!!timestamp':
      return timestamp(text) ?? invalid(text, tag);
    case '!!bool':
      return invalid(text, tag);
    default:
      return tag === '!!binary' && !isBase64(text) ? invalid(text, tag) : stringValue(text);
  }
}
