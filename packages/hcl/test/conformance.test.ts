import { mkdirSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, inject, test } from 'vitest';
import * as hcl from '../src/internal.ts';
import { loadAllowingHost } from '../src/node.ts';

interface Case {
  id: string;
  expr: string;
  type?: string;
  files?: Record<string, string | string[] | { base64: string }>;
  expect: hcl.JsonObject;
}

const folder = join(import.meta.dirname, '../../../test/conformance/cases');
const variables = new Map([['path', hcl.fromNative({ module: '.', root: '.' })]]);

function folderWith(files: Case['files']) {
  if (!files) return inject('scratch');
  const directory = mkdtempSync(join(inject('scratch'), 'case-'));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, name)), { recursive: true });
    const text = Array.isArray(content) ? `${content.join('\n')}\n` : content;
    writeFileSync(join(directory, name), typeof text === 'string' ? text : Buffer.from(text.base64, 'base64'));
  }
  return directory;
}

/** Reads the case from a file, as it was recorded. With a type, it is a variable's default, which calls no function. */
async function valueOf({ expr, type, files }: Case) {
  const diagnostics = new hcl.Diagnostics();
  // A variable block reads a bare `list` or `map` as a collection of any type.
  const constraintText = (type ?? 'any').replace(/^(list|map)$/, '$1(any)');
  const text = `block {\n  type = ${constraintText}\n  value = ${expr}\n}\n`;
  const [block] = hcl
    .parse({ name: 'main.tf', text }, diagnostics)
    .content({ blocks: new Map([['block', []]]) }, diagnostics).blocks;
  diagnostics.throwIfFailed();
  const attributes = block!.body.justAttributes(diagnostics);
  const { expression } = attributes.get('value')!;
  const functions = await loadAllowingHost(
    expression.calls.map(({ name }) => name),
    { directory: folderWith(files), homeDirectory: '/home/me', planTimestamp: '2026-01-02T03:04:05Z', impure: true },
  );
  const scope = hcl.createScope(type ? {} : { variables, functions });
  // A module checks every reference before it evaluates any, so `try` does not hide a bad one.
  for (const reference of expression.references) scope.resolve(reference, diagnostics);
  const value = expression.evaluate(scope, diagnostics);
  const constraint = hcl.parseTypeConstraint(attributes.get('type')!.expression, diagnostics);
  diagnostics.throwIfFailed();
  return hcl.applyConstraint(value, constraint);
}

async function outcomeOf(each: Case) {
  try {
    const value = await valueOf(each);
    const sensitive = (value.deepMarks & hcl.SENSITIVE) !== 0;
    return { value: hcl.valueToJson(value, value.type), type: hcl.typeToJson(value.type), sensitive };
  } catch (error) {
    if (hcl.isDiagnosticsError(error) || hcl.isConversionError(error)) return { error: error.message };
    throw error;
  }
}

const topics = readdirSync(folder)
  .filter((name) => name.endsWith('.jsonl'))
  .map((name) => {
    const lines = readFileSync(join(folder, name), 'utf8').split('\n').filter(Boolean);
    return { name, cases: lines.map((line) => hcl.parseJson(line) as unknown as Case) };
  });

describe.each(topics)('$name', ({ cases }) => {
  test.each(cases)('$id', async (each) => {
    const expected = 'exit' in each.expect ? { error: expect.any(String) } : each.expect;
    expect(await outcomeOf(each), each.expr).toEqual(expected);
  });
});

test('every built-in function has a case in which it succeeds', () => {
  const succeeding = topics.flatMap(({ cases }) => cases.filter((each) => !('exit' in each.expect)));
  const called = new Set(succeeding.flatMap(({ expr }) => expr.match(/\w+(?=\()/g) ?? []));
  expect(hcl.functionNames).toHaveLength(121);
  expect(hcl.functionNames.filter((name) => !called.has(name))).toEqual([]);
});
