import { mkdirSync, mkdtempSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { compareSync } from 'bcryptjs';
import fc from 'fast-check';
import { describe, expect, inject, test } from 'vitest';
import { graphemes } from '../../src/values/graphemes.ts';
import * as hcl from '../../src/internal.ts';
import { bcryptHash, gzipLikeGo } from '../../src/node-internal.ts';
import { loadAllowingHost, type HostOptions } from '../../src/node.ts';
import { SAMPLES } from './samples.ts';

const directory = mkdtempSync(join(inject('scratch'), 'functions-'));
const everything = await loadAllowingHost(hcl.functionNames, { directory, impure: true });
const variables = new Map<string, hcl.Value>([
  ['text', hcl.unknownValue(hcl.stringType)],
  ['ephemeral', hcl.withMarks(hcl.stringValue('a'), hcl.EPHEMERAL)],
]);

function evaluate(text: string, functions = everything) {
  const diagnostics = new hcl.Diagnostics();
  const scope = hcl.createScope({ variables, functions });
  const value = hcl.parseExpression({ name: 'test', text }, diagnostics).evaluate(scope, diagnostics);
  diagnostics.throwIfFailed();
  return value;
}

const native = (text: string) => hcl.toNative(evaluate(text));
const call = (name: string, ...args: hcl.Value[]) => hcl.callFunction(everything.get(name)!, args);
const withOptions = async (text: string, options: Partial<HostOptions>) =>
  evaluate(text, await loadAllowingHost(hcl.functionNames, { directory, impure: false, ...options }));

describe('loading', () => {
  test('gives what was asked for, under that name, and leaves out the rest', async () => {
    const table = await hcl.loadFunctions(['core::upper', 'length', 'file', 'nonesuch', 'constructor', 'try']);
    expect([...table.keys()]).toEqual(['core::upper', 'length']);
  });

  test('each function loads alone', async () => {
    for (const name of hcl.functionNames.filter((each) => each !== 'try' && each !== 'can')) {
      expect([...(await loadAllowingHost([name], { directory, impure: true })).keys()]).toEqual([name]);
    }
  });

  test('a template may call functions that the configuration never names', async () => {
    const template = 'templatestring("$${core::upper(regex(\\"b+\\", a))}$${extra(\\"C\\")}", { a = "abb" })';
    const findFunction = (name: string) => (name === 'extra' ? everything.get('lower') : undefined);
    const functions = await loadAllowingHost(['templatestring'], { directory, impure: true, findFunction });
    expect(hcl.toNative(evaluate(template, functions))).toBe('BBc');
  });

  test.each(['timestamp()', 'uuid()', 'bcrypt("a")'])('%s is unknown but not null while planning', async (text) => {
    expect(await withOptions(text, {})).toMatchObject({ kind: 'unknown', refinements: { notNull: true } });
  });

  test('the clock and the home directory come from the options', async () => {
    const options = { planTimestamp: '2030-01-02T03:04:05.678Z', homeDirectory: '/home/me' };
    const value = await withOptions('[plantimestamp(), pathexpand("~/a")]', options);
    expect(hcl.toNative(value)).toEqual(['2030-01-02T03:04:05Z', '/home/me/a']);
    expect(evaluate('plantimestamp()').kind).toBe('unknown');
    expect(() => evaluate('file("~/a")')).toThrow('home directory is not known');
  });
});

describe('unknowns and marks', () => {
  test.each([
    ['startswith(format("ab-%s", text), "ab-")', true],
    ['startswith(jsonencode([text]), "{")', false],
    ['length("ab-${text}") > 2', true],
    ['length(sort([text, "a"]))', 2],
    ['contains([text, "a"], "a")', true],
    ['lookup({ a = 1, b = text }, "a")', 1],
    ['upper(text) != null', true],
    ['ephemeralasnull({ a = ephemeral, b = 1 })', { a: null, b: 1 }],
  ])('%s is known', (text, expected) => {
    expect(native(text)).toEqual(expected);
  });

  test('matchkeys waits for its search set', () => {
    expect(evaluate('matchkeys(["a"], ["k"], [text])').kind).toBe('unknown');
  });

  writeFileSync(join(directory, 'number.tpl'), '${cidrhost(a, 1)}');
  test.each([
    'cidrhost(@, 1)',
    'file(@)',
    'lookup({}, @)',
    'parseint(@, 2)',
    'tonumber(@)',
    'timeadd(@, "1h")',
    'yamldecode("*${@}")',
    'regex("(${@}", "")',
    'templatefile("number.tpl", { a = @ })',
    'templatestring("$${${@}}", {})',
  ])('the error of %s does not show a sensitive argument', (text) => {
    const failing = () => evaluate(text.replace('@', 'sensitive("hunter2")'));
    expect(failing).toThrow(hcl.DiagnosticsError);
    expect(failing).not.toThrow('hunter2');
  });
});

describe('limits', () => {
  writeFileSync(
    join(directory, 'twice.tpl'),
    '${try(templatefile("twice.tpl", {}), "")}${templatefile("twice.tpl", {})}',
  );
  const aliases = Array.from({ length: 30 }, (_, n) => `k${n + 1}: &k${n + 1} [*k${n}, *k${n}]`).join('\\n');
  test.each([
    ['range(1e18)', 'more than 1024'],
    ['setproduct(range(1000), range(1000), range(1000))', 'limit of 1000000'],
    ['format("%999999999999d", 1)', 'limit of 1000000'],
    ['format("%.999999999f", 1)', 'limit of 1000000'],
    ['indent(1e15, "a\\nb")', '96 MiB'],
    ['replace(format("%99999s", ""), " ", format("%99999s", ""))', '96 MiB'],
    ['join(format("%999999s", ""), range(1000))', '96 MiB'],
    [`yamldecode("k0: &k0 x\\n${aliases}")`, 'limit of 1000000'],
    [`yamldecode("${'['.repeat(20_000)}")`, 'limit of 500'],
    ['templatefile("twice.tpl", {})', 'limit of 100 levels'],
    [`fileset(".", "${'{a,b}'.repeat(40)}")`, 'limit of 10000'],
    ['bcrypt("a", 31)', 'limit of 20'],
  ])('case %# is refused by name', (text, message) => {
    expect(() => evaluate(text)).toThrow(message);
  });

  test('base64gunzip stops at the limit', async () => {
    const member = Buffer.from(await gzipLikeGo(new Uint8Array(1024 * 1024)));
    const members = Buffer.concat(Array.from({ length: 260 }, () => member));
    expect(() => call('base64gunzip', hcl.stringValue(members.toString('base64')))).toThrow('96 MiB');
  });
});

describe('files', () => {
  test('a template is read again after it changes, and its error names its line', () => {
    writeFileSync(join(directory, 'changing.tpl'), '${name}');
    expect(native('templatefile("changing.tpl", { name = 1 })')).toBe(1);
    writeFileSync(join(directory, 'changing.tpl'), 'first\n${nmae}');
    expect(() => native('templatefile("changing.tpl", { name = 1 })')).toThrow(/changing\.tpl line 2.*"name"/);
  });

  test('fileset follows links, but not round a loop', () => {
    mkdirSync(join(directory, 'tree/a'), { recursive: true });
    writeFileSync(join(directory, 'tree/a/f'), '');
    symlinkSync('a', join(directory, 'tree/b'));
    symlinkSync('..', join(directory, 'tree/a/up'));
    expect(native('fileset("tree", "**")')).toEqual(['a/f', 'b/f']);
  });
});

test('bcrypt hashes verify, and carry the prefix that Go writes', async () => {
  for (const hash of [native('bcrypt("pässword", 4)') as string, await bcryptHash('pässword', 4)]) {
    expect(hash).toMatch(/^\$2a\$04\$/);
    expect(compareSync('pässword', hash)).toBe(true);
  }
});

test('collection functions take 40,000 items', () => {
  const names = Array.from({ length: 40_000 }, (_, index) => hcl.stringValue(`n${index}`));
  const list = hcl.listValue(hcl.stringType, names);
  const map = call('zipmap', list, list);
  const lengthOf = (value: hcl.Value) => hcl.toNative(call('length', value));
  expect(lengthOf(call('distinct', call('concat', list, list)))).toBe(40_000);
  expect(lengthOf(call('setintersection', list, list))).toBe(40_000);
  expect(lengthOf(call('setsubtract', list, list))).toBe(0);
  expect(lengthOf(call('flatten', hcl.tupleValue([list, list])))).toBe(80_000);
  const parts = names.map((name) => hcl.objectValue([[name.value, name]]));
  expect(lengthOf(hcl.callFunction(everything.get('merge')!, parts))).toBe(40_000);
  const keys = call('keys', map);
  const missed = names.filter((name) => {
    const again = call('element', call('keys', map), call('index', keys, name));
    return !hcl.identical(call('lookup', map, again), name);
  });
  expect(missed).toEqual([]);
});

test.each(['[{ b = [1] }, null]', '[[1, 2], [null], [[1]]]'])(
  'setproduct refuses rows of several types: %s',
  (list) => {
    expect(() => evaluate(`setproduct([1], ${list})`)).toThrow('same type');
  },
);

test('typeText writes nested types over several lines', () => {
  expect(hcl.typeText(evaluate('{ a = [1, toset(["x"])], b = {} }').type)).toBe(
    'object({\n    a: tuple([\n        number,\n        set(string),\n    ]),\n    b: object({}),\n})',
  );
});

describe('properties', () => {
  const options = { seed: 1, numRuns: 200 };
  const data = fc
    .jsonValue({ stringUnit: 'grapheme', maxDepth: 3 })
    .map((json) =>
      hcl.fromNative(JSON.parse(JSON.stringify(json, (_, part) => (typeof part === 'number' ? part | 0 : part)))),
    );

  test.each(['json', 'yaml'])('%sdecode undoes its encoder', (format) => {
    const property = fc.property(data, (value) =>
      hcl.identical(call(`${format}decode`, call(`${format}encode`, value)), value),
    );
    fc.assert(property, options);
  });

  test('valueToHcl writes what evaluates to the value', () => {
    fc.assert(
      fc.property(data, (value) => hcl.identical(evaluate(hcl.valueToHcl(value)), value)),
      options,
    );
    expect(native(hcl.valueToHcl(hcl.fromNative({ for: 1 })))).toEqual({ for: 1 });
  });

  test('zlib reads what gzip writes', async () => {
    const bytes = fc
      .array(fc.oneof(fc.nat(3), fc.nat(255)), { maxLength: 3000, size: 'max' })
      .map((list) => Buffer.from(list));
    await fc.assert(
      fc.asyncProperty(bytes, async (input) => gunzipSync(await gzipLikeGo(input)).equals(input)),
      options,
    );
  });

  test('graphemes are the same in windows as in one piece', () => {
    const text = fc.array(fc.constantFrom('a', '\u0301', '👩', '\u200d', '🇫', '\r', '\n'), {
      maxLength: 600,
      size: 'max',
    });
    const property = fc.property(text, (parts) => {
      const whole = Array.from(new Intl.Segmenter('en').segment(parts.join('')), ({ segment }) => segment);
      expect(graphemes(parts.join(''))).toEqual(whole);
    });
    fc.assert(property, { ...options, numRuns: 50 });
  });

  test.each(['\r\n', 'e\u0301', '\u0600a', '🇫🇷'])(
    '%j stays one character wherever it lies in plain text',
    (cluster) => {
      for (let offset = 250; offset < 520; offset++) {
        const found = graphemes('a'.repeat(offset) + cluster + 'a'.repeat(600));
        expect([found[offset], found.length]).toEqual([cluster, offset + 601]);
      }
    },
  );

  test.each(Object.entries(SAMPLES))('%s: bad input gives a diagnostic, never an exception', (_name, arbitrary) => {
    const property = fc.property(arbitrary, (text) => {
      try {
        return evaluate(text).whollyKnown;
      } catch (error) {
        return hcl.isDiagnosticsError(error);
      }
    });
    fc.assert(property, options);
  });
});
