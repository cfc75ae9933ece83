// Secrets that carry no mark, and are known by their name or their place.

/** What stands in for a secret. */
export const HIDDEN = '(sensitive value)';

const NAME =
  '(?:passw(?:or)?d|passphrase|secret|token|(?:private|secret|access|api|client|encryption)[_-]?key(?:_pem)?)';
const SECRET_NAME = /* @__PURE__ */ new RegExp(`${NAME}$`, 'i');
const ASSIGNED = /* @__PURE__ */ new RegExp(`(${NAME}"?(?: *= *"|: *"|: +))((?:[^"\\\\\\n]|\\\\.){1,4096})`, 'gi');
/** An image's `name:tag@sha256:` has the same shape. */
const URL_PASSWORD = /(:\/\/[^\s/:"]*:)([^\s/"]+)(?=@(?!sha256:))/g;
const TEMPLATE = /\$[{(]|\{\{/;

/** Where in a text a secret stands, in whatever spelling. */
export interface Occurrence {
  readonly start: number;
  readonly end: number;
  readonly secret: string;
}

export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name);
}

export function urlPasswordsIn(text: string): Occurrence[] {
  if (!text.includes('@')) return [];
  return Array.from(text.matchAll(URL_PASSWORD), ({ index, 0: whole, 1: lead, 2: secret }) => ({
    start: index + lead!.length,
    end: index + whole.length,
    secret: secret!,
  }));
}

export function withoutUrlPasswords(text: string): string {
  return text.includes('@') ? text.replace(URL_PASSWORD, `$1${HIDDEN}`) : text;
}

/** A line of source with stars for each literal that looks like a secret. No column moves. */
export function withoutLiteralSecrets(line: string): string {
  const starred = (whole: string, lead: string, literal: string): string =>
    TEMPLATE.test(literal) ? whole : lead + '*'.repeat(literal.length);
  return line.replace(ASSIGNED, starred).replace(URL_PASSWORD, starred);
}
