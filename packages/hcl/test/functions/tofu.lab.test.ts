import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, inject, test } from 'vitest';
import { peerOutput } from '../../../../test/lab/programs.ts';
import * as hcl from '../../src/internal.ts';
import { loadAllowingHost } from '../../src/node.ts';
import { compareWithTofu, differs } from '../generated/comparison.ts';
import { SAMPLES } from './samples.ts';

const seed = Number(process.env.EXPRESSION_SEED ?? 1);
const numRuns = Number(process.env.EXPRESSION_COUNT ?? 300);

test.each(Object.entries(SAMPLES))('%s: generated calls come out as in tofu', async (_name, arbitrary) => {
  const comparisons = await compareWithTofu(fc.sample(arbitrary, { seed, numRuns }));
  expect(comparisons.filter(differs)).toEqual([]);
  expect(comparisons.filter(({ own }) => !own.fails).length).toBeGreaterThan(numRuns / 10);
});

test('base64gzip gives the bytes of tofu across blocks and windows', async () => {
  const folder = mkdtempSync(join(inject('scratch'), 'gzip-'));
  const words = fc.sample(fc.lorem({ maxCount: 8 }), { seed, numRuns: 8000 }).join('\n');
  const noise = fc.sample(fc.string({ unit: 'binary' }), { seed, numRuns: 8000 }).join('');
  const texts = [words, words.slice(0, 65_536), words.slice(0, 500), noise, ' '.repeat(200_000)];
  const comparisons = await compareWithTofu(
    texts.map((text, index) => {
      writeFileSync(
        join(folder, String(index)),
        text.replace(/[^\0-\u02ff]/gu, (rare) => String(rare.codePointAt(0))),
      );
      return `sha1(base64gzip(file(${hcl.quote(join(folder, String(index)))})))`;
    }),
  );
  expect(comparisons.filter((each) => differs(each) || each.own.fails)).toEqual([]);
});

test('the names and parameters are those that tofu lists', async () => {
  const listing = await peerOutput('tofu', ['metadata', 'functions', '-json'], { cwd: inject('scratch') });
  const signatures = JSON.parse(listing).function_signatures;
  expect(hcl.functionNames).toEqual(Object.keys(signatures).filter((name) => !name.startsWith('core::')));

  const described = ({ name, type, allowNull }: hcl.Parameter) => ({
    name,
    type: hcl.typeToJson(type),
    ...(allowNull && { is_nullable: true }),
  });
  for (const [name, fn] of await loadAllowingHost(hcl.functionNames, { directory: '.', impure: false })) {
    const { parameters = [], variadic_parameter: variadic } = signatures[name];
    expect(parameters, name).toMatchObject(fn.parameters.map(described));
    expect({ variadic }, name).toMatchObject({ variadic: fn.variadic && described(fn.variadic) });
  }
});

test('the functions of the terraform provider come out as in tofu', async () => {
  const calls = [
    'encode_expr({ a = [1, { b = "$${x}\\n" }], "c d" = null, long_name = toset([true]), e = {} })',
    'encode_tfvars({ a = 1.5, long_name = { b = [] }, c = "é", dd = [{ x = 1 }, { y = 2 }] })',
    'encode_tfvars({})',
    'decode_tfvars("a = 1 + 2\\nb = [for x in [1] : { c = x }]")',
    'decode_tfvars("a = b")',
    'decode_tfvars("a {}")',
    'encode_tfvars({ "a b" = 1 })',
    'encode_tfvars(tomap({ a = 1 }))',
  ];
  const text = (prefix: string) => `jsonencode([${calls.map((call) => `try(${prefix}${call}, "fails")`).join()}])`;
  const cwd = mkdtempSync(join(inject('scratch'), 'tfvars-'));
  const header = 'terraform {\nrequired_providers {\nterraform = { source = "terraform.io/builtin/terraform" }\n}\n}';
  writeFileSync(join(cwd, 'main.tf'), `${header}\noutput "all" {\nvalue = ${text('provider::terraform::')}\n}\n`);
  await peerOutput('tofu', ['apply', '-auto-approve'], { cwd });

  const functions = new Map([
    ...(await hcl.terraformProviderFunctions()),
    ...(await hcl.loadFunctions(hcl.functionNames)),
  ]);
  const diagnostics = new hcl.Diagnostics();
  const own = hcl
    .parseExpression({ name: '', text: text('') }, diagnostics)
    .evaluate(hcl.createScope({ functions }), diagnostics);
  expect(hcl.toNative(own)).toBe(await peerOutput('tofu', ['output', '-raw', 'all'], { cwd }));
});
