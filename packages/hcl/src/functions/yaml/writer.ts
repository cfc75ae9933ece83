import { formatNumber, isMapping, isSequence, stringType, stringValue, unknownValue } from '../../values/index.ts';
import type { Value } from '../../values/index.ts';
import { anyParameter, define } from '../signature.ts';
import type { FunctionGroup } from '../signature.ts';
import { ESCAPE_LETTERS, ESCAPED_CHARACTERS } from './scalars.ts';

const FOLD_COLUMN = 80;
const MAX_INLINE_KEY_BYTES = 128;

const UNPRINTABLE = /[^\n -~\u00a0-\ud7ff\ue000-\ufefe\uff00-\ufffd]/;
const LINE_BREAK = /[\r\n\u0085\u2028\u2029]/;
const ESCAPED = /["\\\u2028\u2029]|[^ -~\u00a0-\ud7ff\ue000-\ufefe\uff00-\ufffd]/;

function escape(character: string): string {
  const short = ESCAPED_CHARACTERS.indexOf(character);
  if (short >= 0) return `\\${ESCAPE_LETTERS[short]}`;
  const code = character.codePointAt(0)!;
  const hex = code.toString(16).toUpperCase();
  if (code <= 0xff) return `\\x${hex.padStart(2, '0')}`;
  return code <= 0xffff ? `\\u${hex.padStart(4, '0')}` : `\\U${hex.padStart(8, '0')}`;
}

/** A string in double quotes that starts at `column`, and goes on at `indent` after a space past the fold column. */
function doubleQuoted(text: string, column: number, indent: number): string {
  if (column + text.length <= FOLD_COLUMN && !ESCAPED.test(text)) return `"${text}"`;
  // OpenTofu escapes every character of a string that starts with a byte order mark.
  const escapesAll = text.startsWith('\ufeff');
  let result = '"';
  let lineStart = -column;
  let index = 0;
  for (const character of text) {
    const isInside = index > 0 && index < text.length - 1;
    if (escapesAll || ESCAPED.test(character)) {
      result += escape(character);
    } else if (character === ' ' && isInside && text[index - 1] !== ' ' && result.length - lineStart > FOLD_COLUMN) {
      lineStart = result.length + 1;
      result += `\n${' '.repeat(indent)}${text[index + 1] === ' ' ? '\\' : ''}`;
    } else {
      result += character;
    }
    index += character.length;
  }
  return `${result}"`;
}

function fitsLiteralBlock(text: string): boolean {
  return text.includes('\n') && !UNPRINTABLE.test(text) && !/ (?:[\n\u2028\u2029]|$)/.test(text);
}

function isInlineKey(key: string): boolean {
  if (LINE_BREAK.test(key)) return false;
  return key.length * 3 <= MAX_INLINE_KEY_BYTES || new TextEncoder().encode(key).length <= MAX_INLINE_KEY_BYTES;
}

/** Lays a document out as OpenTofu's emitter does. Each method writes from a given column to the end of a line. */
class YamlWriter {
  #text = '';

  document(value: Value): string {
    if (isBlock(value)) this.#block(value, 0);
    else this.#scalar(value, 0, 2);
    const isPlain = value.kind === 'null' || value.kind === 'bool' || value.kind === 'number';
    return isPlain ? `${this.#text}...\n` : this.#text;
  }

  /** The first line's indentation is already written. */
  #block(value: Value, indent: number): void {
    let margin = '';
    const startLine = (): void => {
      this.#text += margin;
      margin ||= ' '.repeat(indent);
    };
    if (isSequence(value)) {
      for (const item of value.items) {
        startLine();
        this.#afterIndicator('-', item, indent);
      }
    } else if (isMapping(value)) {
      for (const [key, entry] of value.entries) {
        startLine();
        if (isInlineKey(key)) {
          this.#afterKey(doubleQuoted(key, -Infinity, 0), entry, indent);
        } else {
          this.#afterIndicator('?', stringValue(key), indent);
          startLine();
          this.#afterIndicator(':', entry, indent);
        }
      }
    }
  }

  #afterIndicator(indicator: string, value: Value, indent: number): void {
    this.#text += `${indicator} `;
    if (isBlock(value)) this.#block(value, indent + 2);
    else this.#scalar(value, indent + 2, indent + 2);
  }

  #afterKey(key: string, value: Value, indent: number): void {
    if (isBlock(value)) {
      const inner = isSequence(value) ? indent : indent + 2;
      this.#text += `${key}:\n${' '.repeat(inner)}`;
      this.#block(value, inner);
    } else {
      this.#text += `${key}: `;
      this.#scalar(value, indent + key.length + 2, indent + 2);
    }
  }

  #scalar(value: Value, column: number, indent: number): void {
    if (value.kind !== 'string') this.#text += `${plainText(value)}\n`;
    else if (fitsLiteralBlock(value.value)) this.#literalBlock(value.value, indent);
    else this.#text += `${doubleQuoted(value.value, column, indent)}\n`;
  }

  #literalBlock(text: string, indent: number): void {
    const endsInBreak = LINE_BREAK.test(text.at(-1)!);
    const keepsBreaks = endsInBreak && LINE_BREAK.test(text.at(-2) ?? '\n');
    const indentHint = text.startsWith(' ') || LINE_BREAK.test(text[0]!) ? '2' : '';
    const finalBreaks = keepsBreaks ? '+' : '';
    const chomping = endsInBreak ? finalBreaks : '-';
    const lines = text.replace(/[^\n\u2028\u2029]+/g, (line) => ' '.repeat(indent) + line);
    this.#text += `|${indentHint}${chomping}\n${lines}${endsInBreak ? '' : '\n'}`;
  }
}

function isBlock(value: Value): boolean {
  return isSequence(value) ? value.items.length > 0 : isMapping(value) && value.entries.size > 0;
}

function plainText(value: Value): string {
  if (value.kind === 'number') return formatNumber(value.value);
  if (value.kind === 'bool') return String(value.value);
  if (isSequence(value)) return '[]';
  return isMapping(value) ? '{}' : 'null';
}

export function yamlWriterFunctions(): FunctionGroup {
  return {
    yamlencode: define({
      parameters: [anyParameter('value', { allowNull: true, allowDynamicType: true })],
      returns: stringType,
      notNull: false,
      call: ([value]) => (value.whollyKnown ? stringValue(new YamlWriter().document(value)) : unknownValue(stringType)),
    }),
  };
}
