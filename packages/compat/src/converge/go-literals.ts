const LETTERS: Readonly<Record<string, string>> = { a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };
const ESCAPE = /((?:\\(?:x[\da-fA-F]{2}|[0-3][0-7]{2}))+)|\\(u[\da-fA-F]{4}|U[\da-fA-F]{8})|\\(.?)/gs;

/** Go's backslash escapes, which HCL1 shares. Undefined if one is malformed, or the bytes are not UTF-8. */
export function unescapeGo(text: string, quote: string): string | undefined {
  let sound = true;
  const result = text.replace(ESCAPE, (_: string, bytes?: string, point?: string, letter: string = '') => {
    if (bytes !== undefined) {
      const codes = bytes.split('\\').slice(1);
      const buffer = Buffer.from(
        codes.map((code) => (code[0] === 'x' ? parseInt(code.slice(1), 16) : parseInt(code, 8))),
      );
      sound &&= Buffer.from(buffer.toString()).equals(buffer);
      return buffer.toString();
    }
    if (point !== undefined) {
      const code = parseInt(point.slice(1), 16);
      sound &&= code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
      return sound ? String.fromCodePoint(code) : '';
    }
    sound &&= letter === quote || letter === '\\' || Object.hasOwn(LETTERS, letter);
    return LETTERS[letter] ?? letter;
  });
  return sound ? result : undefined;
}

/** A whole number as Go writes one, where a leading 0 means octal. Undefined for other text. */
function parseGoInteger(text: string): bigint | undefined {
  const [, sign, digits] = /^([+-]?)(0[xX][\da-fA-F]{1,16}|0[0-7]{0,22}|[1-9]\d{0,18})$/.exec(text) ?? [];
  if (digits === undefined) return undefined;
  const value = BigInt(digits.replace(/^0(?=\d)/, '0o')) * (sign === '-' ? -1n : 1n);
  return BigInt.asIntN(64, value) === value ? value : undefined;
}

/** An integer is a bigint, and a number with a point or an exponent a double. */
export function parseGoNumber(text: string): bigint | number | undefined {
  const isFloat = /^[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?$/.test(text) && /[.eE]/.test(text);
  return isFloat && Number.isFinite(Number(text)) ? Number(text) : parseGoInteger(text);
}
