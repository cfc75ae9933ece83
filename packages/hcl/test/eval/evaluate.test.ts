import { describe, expect, test } from 'vitest';
import * as hcl from '../../src/internal.ts';

const { SENSITIVE, stringType, numberType, fromNative, unknownValue } = hcl;
const secret = (data: unknown) => hcl.withMarks(fromNative(data), SENSITIVE);

const refuse: hcl.HclFunction = {
  parameters: [{ name: 'text', type: stringType }],
  returns: stringType,
  notNull: true,
  call([text]) {
    throw new hcl.FunctionError(`${JSON.stringify(hcl.toNative(text!))} will not do`, 0);
  },
};
const pack: hcl.HclFunction = {
  parameters: [],
  variadic: { name: 'items', type: hcl.dynamicType },
  returns: (args) => hcl.tupleValue(args).type,
  call: hcl.tupleValue,
};

const scope = hcl.createScope({
  functions: new Map(Object.entries({ refuse, pack })),
  variables: new Map<string, hcl.Value>(
    Object.entries({
      later: unknownValue(),
      flag: unknownValue(hcl.boolType),
      text: unknownValue(stringType),
      servers: unknownValue(hcl.listType(hcl.objectType(new Map([['port', numberType]])))),
      names: hcl.setValue(stringType, ['b', 'a'].map(fromNative)),
      password: secret('hunter2'),
      pin: secret(4711),
      vault: secret({ hunter2: 'hunter2' }),
      large: fromNative(Array.from({ length: 1000 }, (_, i) => ({ id: i }))),
    }),
  ),
});

function run(text: string) {
  const diagnostics = new hcl.Diagnostics();
  const value = hcl.parseExpression({ name: 'test', text }, diagnostics).evaluate(scope, diagnostics);
  return { value, problems: diagnostics.items };
}

function valueOf(text: string) {
  const { value, problems } = run(text);
  expect(problems).toEqual([]);
  return value;
}

test.each<[string, unknown]>([
  ['1 + "2" * 3', 7],
  ['[1] == ["1"]', false],
  ['true ? 1 : "a"', '1'],
  ['true ? [1] : ["a", "b"]', ['1']],
  ['true ? 1 : [][0]', 1],
  ['false && [][0]', false],
  ['[][0] || true', true],
  ['null && true', false],
  ['[for k, v in names : "${k}${v}"]', ['aa', 'bb']],
  ['{ for i, v in ["x", "y", "x"] : v => i... }', { x: [0, 2], y: [1] }],
  ['[for i, v in [1, 2] : i / (i + i + i) if i > 0][0] == 1 / 3', false],
  ['[{ a = [1] }, { a = [2] }][*].a[0]', [1, 2]],
  ['[{ a = [1] }, { a = [2] }].*.a[0]', [1]],
  ['[null[*], 1[*]]', [[], [1]]],
  ['"%{ for v in names }${v},%{ endfor }"', 'a,b,'],
  ['pack(1, names...)', [1, 'a', 'b']],
  ['try({}.a, refuse("x"), 3)', 3],
  ['[can(1), core::can([][0])]', [true, false]],
  ['flag && false', false],
  ['"a-${text}" == "b"', false],
  ['"${text}!" != null', true],
  ['refuse(text) == null', false],
  ['(flag ? 1 : 3) < 4', true],
  ['flag ? 2 : 2', 2],
])('%s', (text, expected) => expect(hcl.toNative(valueOf(text))).toEqual(expected));

test.each<[string, unknown]>([
  ['later.a[0]', 'dynamic'],
  ['later + 1', 'number'],
  ['flag ? 1 : "a"', 'string'],
  ['"a${text}" == "b"', 'bool'],
  ['servers[*].port', ['list', 'number']],
  ['servers[3].port', 'number'],
  ['servers[3]["port"]', 'dynamic'],
  ['{ (text) = 1 }', 'dynamic'],
  ['[for v in names : v if flag]', 'dynamic'],
  ['try([text], 1)', 'dynamic'],
  ['pack(servers...)', 'dynamic'],
])('%s is unknown', (text, type) => {
  const value = valueOf(text);
  expect([value.kind, hcl.typeToJson(value.type)]).toEqual(['unknown', type]);
});

test.each([
  'pin + 1',
  '"a${password}"',
  'true ? "a" : password',
  'vault.hunter2',
  '[for v in vault : 1]',
  '{ (password) = 1 }',
  '[pin] == []',
  'pack([pin])',
  'vault[*]',
])('%s is sensitive', (text) => expect(valueOf(text).marks).toBe(SENSITIVE));

test.each([
  ['0 / 0', 'operation-failed', 'zero'],
  ['1 + null', 'invalid-operand', 'null'],
  ['false && "x"', 'invalid-operand', 'bool'],
  ['true ? { a = 1 } : { a = [] }', 'inconsistent-conditional', 'attribute "a"'],
  ['null ? 1 : 2', 'invalid-condition', 'null'],
  ['{ name = 1 }.nmae', 'unsupported-attribute', '"name"'],
  ['[1][1]', 'invalid-index', 'length 1'],
  ['names[0]', 'invalid-index', 'tolist'],
  ['servers.port', 'unsupported-attribute', '[*].port'],
  ['{ for v in [1, 1, 1] : v => v }', 'duplicate-key', '"1"'],
  ['[for v in large : v.size]', 'unsupported-attribute', '"size"'],
  ['large[*].size', 'unsupported-attribute', '"size"'],
  ['[for v in [] : v if "x"]', 'invalid-condition', 'bool'],
  ['{ a.b = 1 }', 'ambiguous-key', 'parentheses'],
  ['"a${[]}"', 'invalid-interpolation', 'string'],
  ['lenght([])', 'unknown-function', '"length"'],
  ['length([])', 'function-not-allowed', 'not available'],
  ['refuse()', 'argument-count', '"text"'],
  ['refuse("x")', 'invalid-argument', '"x" will not do'],
  ['pack("a"...)', 'invalid-expansion', 'string'],
  ['try([][0])', 'function-failed', 'Invalid index'],
  ['nmaes', 'unknown-variable', '"names"'],
])('%s is one error', (text, code, hint) => {
  expect(run(text).problems).toMatchObject([{ code, detail: expect.stringContaining(hint) }]);
});

test.each([
  '{ a = 1 }[password]',
  '[1][pin]',
  'vault.hunter',
  'password + 1',
  'refuse(password)',
  'try(refuse(password))',
  '{ for v in [1, 2] : password => v }',
  '[for k, v in vault : refuse(v)]',
  '[for k, v in vault : {}[k]]',
  'true ? vault : { a = [] }',
])('the error of %s keeps the secret', (text) => {
  const said = run(text).problems.map(({ summary, detail }) => summary + detail);
  expect(said).toEqual([expect.not.stringMatching(/hunter2|4711/)]);
});

test.each([
  'true ? large : []',
  'false ? null : large',
  'try(large, [])',
  'large[*].id',
  '(true ? { a = large } : { a = [] }).a',
])('%s does not rebuild a large value each time', (text) => {
  const diagnostics = new hcl.Diagnostics();
  const expression = hcl.parseExpression({ name: 'test', text }, diagnostics);
  const first = expression.evaluate(scope, diagnostics);
  expect(hcl.lengthBounds(first).min).toBe(1000);
  expect(expression.evaluate(scope, diagnostics)).toBe(first);
});

describe('type constraints', () => {
  function constraint(text: string) {
    const diagnostics = new hcl.Diagnostics();
    const parsed = hcl.parseTypeConstraint(hcl.parseExpression({ name: 'test', text }, diagnostics), diagnostics);
    return { parsed, details: diagnostics.items.map(({ detail }) => detail) };
  }

  test.each<[string, string, unknown]>([
    ['list(any)', '[1, "a"]', ['1', 'a']],
    ['object({ a = string, b = optional(list(string), []) })', 'true ? { a = null } : {}', { a: null, b: [] }],
    ['object({ a = optional(string) })', '{ extra = 1 }', { a: null }],
    [
      'map(object({ a = optional(number, "3") }))',
      '{ x = {}, y = { a = null }, z = null }',
      { x: { a: 3 }, y: { a: 3 }, z: null },
    ],
    ['object({ a = optional(object({ b = optional(bool, true) }), {}) })', '{}', { a: { b: true } }],
    ['tuple([string, object({ a = optional(number, 1) })])', '[1, {}]', ['1', { a: 1 }]],
  ])('%s takes %s', (type, given, expected) => {
    expect(hcl.toNative(hcl.applyConstraint(valueOf(given), constraint(type).parsed))).toEqual(expected);
  });

  test.each([
    ['strng', '"string"'],
    ['"string"', 'without quotes'],
    ['list', 'list(string)'],
    ['optional(string)', 'attributes of an object'],
    ['object({ a = string, a = bool })', 'twice'],
    ['object({ a = optional(number, "x") })', 'a number is required'],
    ['object({ a = optional(number, try(1)) })', 'cannot call'],
  ])('%s is refused', (type, hint) => expect(constraint(type).details).toEqual([expect.stringContaining(hint)]));
});
