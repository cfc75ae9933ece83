const CODES = { bold: 1, red: 31, green: 32, yellow: 33, cyan: 36, gray: 90 } as const;

export type Style = Readonly<Record<keyof typeof CODES, (text: string) => string>>;

export function createStyle(color: boolean): Style {
  const paint = (name: keyof typeof CODES): ((text: string) => string) =>
    color ? (text) => `\u001b[${CODES[name]}m${text}\u001b[0m` : (text) => text;
  return {
    bold: paint('bold'),
    red: paint('red'),
    green: paint('green'),
    yellow: paint('yellow'),
    cyan: paint('cyan'),
    gray: paint('gray'),
  };
}

// Control characters but tab and line feed, and the marks that reorder text on screen.
const UNSAFE = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;
const NEEDS_ESCAPE = /["\\]|[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu;
const PLAIN_ASCII = /^[ !#-[\]-~]*$/;
const SHORT_ESCAPES = new Map(Array.from('"\\\u0007\b\f\n\r\t\v', (raw, index) => [raw, `\\${'"\\abfnrtv'[index]}`]));

function escape(character: string): string {
  const code = character.codePointAt(0) ?? 0;
  const [prefix, digits] = code < 0x80 ? ['\\x', 2] : code <= 0xffff ? ['\\u', 4] : ['\\U', 8];
  return SHORT_ESCAPES.get(character) ?? prefix + code.toString(16).padStart(digits, '0');
}

/** Text from a configuration, a state or a remote program, in a form that cannot drive the terminal. */
export function printable(text: string): string {
  return PLAIN_ASCII.test(text) ? text : text.replace(UNSAFE, escape);
}

/** In double quotes, with Go's escapes. */
export function quoted(text: string): string {
  return `"${PLAIN_ASCII.test(text) ? text : text.replace(NEEDS_ESCAPE, escape)}"`;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** The same for JSON text, where such characters can only be inside strings. */
export function printableJson(json: string): string {
  return json.replace(UNSAFE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}
