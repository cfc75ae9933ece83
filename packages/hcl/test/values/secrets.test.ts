import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fromNative, HIDDEN, Secrets, SENSITIVE, withMarks } from '../../src/internal.ts';
import { withoutLiteralSecrets, withoutUrlPasswords } from '../../src/internal.ts';

function knowing(...values: unknown[]) {
  const secrets = new Secrets({ marked: 4, inside: 8 });
  for (const value of values) secrets.add(withMarks(fromNative(value as string), SENSITIVE));
  return secrets;
}

test('a secret is found in each spelling, whatever stands around it', () => {
  const odd = fc.string({ unit: fc.constantFrom('"', "'", '\\', ' ', '&', '/', '%', 'é', '😀', '\n'), maxLength: 200 });
  const spellings = [
    (text) => text,
    (text) => JSON.stringify(text),
    (text) => encodeURIComponent(text),
    (text) => Buffer.from(text).toString('base64'),
    (text) => text.replace(/[a-z]/g, (letter) => letter.toUpperCase()),
  ];
  const property = fc.property(odd, odd, fc.constantFrom(...spellings), (around, inner, spell) => {
    const secret = `hush-${inner}-hush`;
    expect(knowing(secret).foundIn(spell(around + secret + around))).toContain(secret);
  });
  fc.assert(property, { seed: 9, numRuns: 300 });
});

const KEY = `-----BEGIN KEY-----\n${'A1'.repeat(32)}\n${'B2'.repeat(32)}\n-----END KEY-----\n`;

test.each([
  [['abcdef', 'defghi'], '<abcdefghi>', `<${HIDDEN}>`],
  [['abcd', 'abcdefgh'], '<abcdefgh>', `<${HIDDEN}>`],
  [[KEY], `-----END KEY----- ${'B2'.repeat(32)}`, `-----END KEY----- ${HIDDEN}`],
  [['postgres://db:hunter2@host'], 'no login with hunter2', `no login with ${HIDDEN}`],
  [['admin'], 'http://admin:other@host', `http://${HIDDEN}:${HIDDEN}@host`],
  [[482_913], 'pin 482913', `pin ${HIDDEN}`],
  [['no', { name: 'default' }], 'no default', 'no default'],
])('%j in %j', (values, text, shown) => expect(knowing(...values).redact(text)).toBe(shown));

test.each([
  ['password = "a\\"b" # c', 'password = "****" # c'],
  ['{"db_password": "abc", "a": "b"}', '{"db_password": "***", "a": "b"}'],
  ['  rootPassword: a b', '  rootPassword: ***'],
  ['url = "https://u:p@ss@host/a@b"', 'url = "https://u:****@host/a@b"'],
  ['token = "${var.token}"', undefined],
  ['a = b ? var.token : "none"', undefined],
])('the line %s', (line, shown) => expect(withoutLiteralSecrets(line)).toBe(shown ?? line));

test.each(['docker://alpine:3@sha256:ab', 'ssh://git@host:22/a', 'http://host:80/a@b'])('%s has no password', (url) =>
  expect(withoutUrlPasswords(url)).toBe(url),
);
