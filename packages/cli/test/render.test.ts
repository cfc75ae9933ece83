import { instanceAddress } from '@clusterkit/graph/internal';
import {
  dynamicType,
  fromNative,
  nullValue,
  objectValue,
  SENSITIVE,
  stringType,
  unknownValue,
  withMarks,
} from '@clusterkit/hcl';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { align } from '../src/render/alignment.ts';
import { renderChange } from '../src/render/change.ts';
import { createStyle } from '../src/render/text.ts';
import { unifiedDiff } from '../src/render/unified-diff.ts';

const leaf = { attributes: new Map([['port', { type: stringType }]]), blocks: new Map() };
const block = {
  attributes: new Map([
    ['input', { type: dynamicType }],
    ['output', { type: dynamicType, copyOf: 'input' }],
    ['password', { type: stringType, sensitive: true }],
  ]),
  blocks: new Map([['rule', { nesting: 'list', block: leaf }]]),
};
const schemas = new Map([['managed.thing', { version: 0, block }]]);
const object = (entries) =>
  objectValue(
    Object.entries(entries).map(([key, item]) => [key, item?.deepMarks === undefined ? fromNative(item) : item]),
  );
const secret = (native) => withMarks(fromNative(native), SENSITIVE);

function render(before, after, extra = {}, reveal = false) {
  const address = instanceAddress([], { mode: 'managed', type: 'thing', name: 'a' }, undefined);
  const [old, next] = [before, after].map((side) => (side ? object(side) : nullValue()));
  const change = { address, action: 'update', before: old, after: next, replacePaths: [], ...extra };
  return renderChange(change, schemas, { style: createStyle(false), reveal }, false);
}

describe('plans', () => {
  test('nested blocks, and the attribute that forces replacement', () => {
    const path = [
      { kind: 'attribute', name: 'rule' },
      { kind: 'index', key: fromNative(1) },
      { kind: 'attribute', name: 'port' },
    ];
    const rules = (...ports) => ({ input: 'x', rule: ports.map((port) => ({ port })) });
    expect(render(rules('1', '2'), rules('1', '3', '4'), { action: 'create-then-delete', replacePaths: [path] })).toBe(
      `  # thing.a must be replaced
+/- resource "thing" "a" {
        # (1 unchanged attribute hidden)

      ~ rule {
          ~ port = "2" -> "3" # forces replacement
        }
      + rule {
          + port = "4"
        }

        # (1 unchanged block hidden)
    }
`,
    );
  });

  test.each([
    ['that becomes sensitive', { input: 'HUSH', output: 'HUSH' }, { input: secret('HUSH'), output: 'HUSH' }],
    [
      'that changes as it becomes sensitive',
      { input: 'HUSH', output: 'HUSH' },
      { input: secret('HUSH2'), output: unknownValue() },
    ],
    [
      'that stops being sensitive',
      { input: secret('HUSH'), output: 'HUSH' },
      { input: 'HUSH', output: unknownValue() },
    ],
    ['inside a copy', { input: object({ a: secret('HUSH') }), output: { a: 'HUSH' } }, undefined],
    ['in a copy of another shape', { input: object({ a: secret('HUSH') }), output: ['HUSH'] }, undefined],
    ['that only the schema calls sensitive', { password: 'HUSH' }, { password: 'HUSH2' }],
    ['in a sensitive block', { rule: secret([{ port: 'HUSH' }]) }, { rule: [{ port: 'HUSH2' }] }],
    ['whose parent changes type', { input: object({ a: secret('HUSH') }) }, { input: [1] }],
  ])('hides a value %s', (_, before, after) => {
    expect(render(before, after)).not.toContain('HUSH');
    expect(render(before, after, { importId: 'x' }, true)).toContain('HUSH');
  });

  test('any two values render, without a control character', () => {
    const text = fc.string({
      unit: fc.constantFrom('a', '\n', '\r', '\u001b', '\u009b', '\u202e', '{', '[', ']', '"'),
    });
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 3 },
        text,
        fc.integer(),
        fc.constant(null),
        text.map((each) => JSON.stringify([each])),
        fc.array(tie('value'), { maxLength: 4 }),
        fc.dictionary(text, tie('value'), { maxKeys: 4 }),
      ),
    }));
    const property = fc.property(value, value, (before, after) => {
      expect(render({ input: before }, { input: after })).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
});

describe('alignment', () => {
  function longestCommon(left, right) {
    let row = Array(right.length + 1).fill(0);
    for (const item of left) {
      const next = [0];
      right.forEach((other, index) =>
        next.push(item === other ? row[index] + 1 : Math.max(next[index], row[index + 1])),
      );
      row = next;
    }
    return row.at(-1);
  }

  test('keeps every item in order, and as many in common as can be', () => {
    const items = fc.array(fc.constantFrom('a', 'b', 'c', 'd'), { maxLength: 12 });
    const property = fc.property(items, items, (left, right) => {
      const rows = align(left, right);
      const common = rows.filter((row) => !row.includes(undefined));
      expect(rows.flatMap(([x]) => x ?? [])).toEqual([...left.keys()]);
      expect(rows.flatMap(([, y]) => y ?? [])).toEqual([...right.keys()]);
      expect(common.map(([x]) => left[x])).toEqual(common.map(([, y]) => right[y]));
      expect(common).toHaveLength(longestCommon(left, right));
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });

  test('gives up on a long reversed list', () => {
    const items = Array.from({ length: 20_000 }, (_, index) => String(index));
    expect(align(items, items.toReversed())).toHaveLength(40_000);
  });

  test('a unified diff has hunks, and notes a missing newline', () => {
    expect(unifiedDiff('f', 'a\n1\n2\n3\n4\n5\n6\n7\nz', 'b\n1\n2\n3\n4\n5\n6\n7\nz\n')).toBe(
      '--- old/f\n+++ new/f\n@@ -1,4 +1,4 @@\n-a\n+b\n 1\n 2\n 3\n@@ -6,4 +6,4 @@\n 5\n 6\n 7\n-z\n\\ No newline at end of file\n+z\n',
    );
  });
});
