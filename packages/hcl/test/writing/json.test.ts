import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fromJson, parse, parseJsonBody, quote, stringifyJson, toJson, valuesDialect } from '../../src/index.ts';
import { awkwardText, clean, fileText, mistakes, outline, source, valueOf } from '../syntax/examples.ts';

const jsonOf = (text: string) => stringifyJson(clean((diagnostics) => toJson(source(text), diagnostics)));
const nativeOf = (text: string) => clean((diagnostics) => fromJson(source(text), diagnostics));

const native = `variable "v" {
  type    = list(string)
  default = ["$\${plain}"]
}

resource "t" "n" {
  count      = var.n + 1
  name       = "a-\${count.index}-$\${b}"
  depends_on = [t.other]

  provisioner "file" {
    when = destroy
  }

  provisioner "local-exec" {
    environment = {
      "a b" = -1.5
    }
  }
}
`;
const json = {
  variable: { v: [{ type: 'list(string)', default: ['${plain}'] }] },
  resource: {
    t: {
      n: [
        {
          count: '${var.n + 1}',
          name: 'a-${count.index}-$${b}',
          depends_on: ['t.other'],
          provisioner: [{ file: [{ when: 'destroy' }] }, { 'local-exec': [{ environment: { 'a b': -1.5 } }] }],
        },
      ],
    },
  },
};

test('converts a Terraform file both ways', () => {
  expect(JSON.parse(jsonOf(native))).toEqual(json);
  expect(nativeOf(JSON.stringify(json))).toBe(native);
});

test('keeps large numbers, odd keys and comments', () => {
  expect(jsonOf('__proto__ = 9007199254740993')).toBe('{"__proto__":9007199254740993}');
  expect(nativeOf('{"//": "a\\nb", "c": {"for": ["${for}"]}}')).toBe(
    '# a\n# b\nc = {\n  "for" = [\n    (for),\n  ]\n}\n',
  );
});

test('strings are plain text in a file of values', () => {
  expect(clean((diagnostics) => toJson(source('a = "$${x}"'), diagnostics, valuesDialect))).toEqual({ a: '${x}' });
  expect(clean((diagnostics) => fromJson(source('{"a": "${x}"}'), diagnostics, valuesDialect))).toBe('a = "$${x}"\n');
});

test('refuses what the other syntax cannot say', () => {
  expect(mistakes((diagnostics) => toJson(source('a = 1\na {}'), diagnostics))).toEqual(['2:1 No JSON form']);
  expect(mistakes((diagnostics) => fromJson(source('{"a b": 1}'), diagnostics))).toEqual(['1:2 No native form']);
});

test('a template keeps its value through both conversions', () => {
  const sequence = fc.constantFrom('${x}', '${~n~}', '%{if yes~} y %{else}n%{endif}', '%{for v in list}${v}%{endfor}');
  const part = fc.oneof(
    sequence,
    awkwardText.map((text) =>
      quote(text)
        .slice(1, -1)
        .replace(/[$%]+$/, '${"$&"}'),
    ),
  );
  const valueIn = (read: typeof parse, text: string) =>
    valueOf(clean((diagnostics) => read(source(text), diagnostics).justAttributes(diagnostics)).get('a')!.expression);
  const property = fc.property(fc.array(part, { maxLength: 4 }), (parts) => {
    const text = `a = "${parts.join('')}"`;
    expect(valueIn(parseJsonBody, jsonOf(text))).toEqual(valueIn(parse, text));
    expect(valueIn(parse, nativeOf(jsonOf(text)))).toEqual(valueIn(parse, text));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('any file converts to JSON and back to a valid file', () => {
  fc.assert(
    fc.property(fileText, (text) => void outline(nativeOf(jsonOf(text)))),
    { seed: 1, numRuns: 150 },
  );
});
