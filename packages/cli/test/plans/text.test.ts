import {
  attributeStep,
  fromNative,
  indexStep,
  objectValue,
  SENSITIVE,
  unknownValue,
  withMarks,
} from '@clusterkit/hcl/internal';
import { expect, test } from 'vitest';
import { project, runCli, runInProcess } from '../../../../test/cli.ts';
import { destructionReason } from '../../src/render/destructive.ts';
import { scene } from '../deployment-manager/scene.ts';
import { data, planned } from './scene.ts';

test('a plan ends with what it destroys and why, also once it is saved', async () => {
  const both = (n) =>
    data('asked') +
    data('source', `input = ${n}`) +
    data('follows', 'lifecycle { replace_triggered_by = [terraform_data.source.input] }') +
    data('forced', `triggers_replace = ${n}\nlifecycle { create_before_destroy = true }`) +
    data('tainted') +
    `output "n" { value = ${n} }\n`;
  const { run } = await planned({ 'main.tf': both(1) + data('gone') }, { 'main.tf': both(2) });
  await run('taint', 'terraform_data.tainted');
  await run('plan', '-out=next', '-replace=terraform_data.asked');
  expect((await run('show', 'next')).replace(/^[^]*\n(?=Plan:)/, '')).toBe(`Plan: 4 to add, 1 to change, 5 to destroy.

Changes to Outputs:
  ~ n = 1 -> 2

Caution: This plan destroys 5 objects: 4 replacements and 1 deletion.
-/+ terraform_data.asked, because -replace names it
-/+ terraform_data.follows, because terraform_data.source.input changes, and is in its replace_triggered_by
+/- terraform_data.forced, because triggers_replace cannot change in place
-/+ terraform_data.tainted, because it is tainted
  - terraform_data.gone, because terraform_data.gone is not in configuration
`);
});

test('a long list of deletions is cut, and a harmless plan has none', async () => {
  const { run, text } = await planned({ 'main.tf': data('a', 'count = 23') }, { 'main.tf': data('a', 'count = 24') });
  expect(text).not.toContain('Caution');
  expect(await run('plan', '-destroy')).toMatch(/23 deletions\.\n(  - \S+\n){20} {4}and 3 more, shown above\n$/);
});

test.each([
  [[['open', 'k']], 'because open["k"] cannot change in place'],
  [
    [
      ['shut', 'HUSH'],
      ['shut', 'HUSH2'],
    ],
    'because shut cannot change in place',
  ],
  [[['late']], 'because late (known after apply) cannot change in place'],
  [[['a'], ['b'], ['c'], ['d'], ['e']], 'because a, b, c and 2 more cannot change in place'],
  [[], 'because its provider cannot make this change in place'],
])('the reason for the paths %j', (paths, reason) => {
  const after = objectValue([
    ['open', fromNative({ k: 1 })],
    ['shut', withMarks(fromNative({ HUSH: 1 }), SENSITIVE)],
    ['late', unknownValue()],
  ]);
  const replacePaths = paths.map(([name, ...keys]) => [attributeStep(name), ...keys.map(indexStep)]);
  expect(
    destructionReason({ action: 'delete-then-create', before: fromNative({}), after, replacePaths }, 'normal'),
  ).toBe(reason);
});

test("a comment colours only a diff's own symbols, and has outputs and limits", async () => {
  const file = (n) => ({ 'main.tf': `${data('a', `input = "- kept\\n+ kept\\n${n}"`)}output "n" { value = ${n} }` });
  const { run } = await planned(file(1), file(2));
  const comment = await run('show', '-markdown', 'next');
  expect(comment).toMatch(/^### Plan: 0 to add, 1 to change, 0 to destroy\.\n/);
  expect(comment).toMatch(/\n! +input += <<-EOT\n +- kept\n +\+ kept\n- +1\n\+ +2\n/);
  expect(comment).toMatch(/Changes to outputs<\/summary>\n\n```diff\n! +n = 1 -> 2\n```/);
  expect(comment).not.toMatch(/CAUTION|eft out/);
  await run('plan', '-out=next', '-target=terraform_data.a');
  expect(await run('show', '-markdown', 'next')).toContain('`only terraform_data.a`');
});

test.each([
  ['creates', 'count = 1500', 'count = 3000'],
  ['deletes', 'count = 1500', 'count = 0'],
])("a comment on many %s stays under GitHub's limit, and counts what it leaves out", async (_, before, after) => {
  const name = 'é'.repeat(20);
  const { run } = await planned({ 'main.tf': data(name, before) }, { 'main.tf': data(name, after) });
  const comment = await run('show', '-markdown', 'next');
  expect(Buffer.byteLength(comment)).toBeLessThan(61_000);
  const diffs = comment.split('```diff').length - 1;
  const names = new Set(comment.match(/é\[\d+\]/g)).size;
  expect(names).toBeGreaterThan(300);
  expect(comment).toContain(`the diffs of ${1500 - diffs} of 1500 changes; the names of ${1500 - names} of those.`);
});

test('one huge change does not crowd out the next', async () => {
  const huge = data('a', 'input = [for n in range(1000) : format("%02000d", n)]');
  const { run } = await planned({}, { 'main.tf': huge + data('b') });
  const comment = await run('show', '-markdown', 'next');
  expect(comment).toMatch(/characters left out\)\n# \d+ more lines left out\n[^]*terraform_data\.b will be created/);
});

test.each([
  ['show -html', 'shows a plan, not a state'],
  ['show -html -markdown next', 'Cannot combine -html and -markdown'],
  ['show -markdown -show-sensitive next', 'Cannot combine -markdown and -show-sensitive'],
  ['show -p a=b', 'The flag -p does not apply'],
  ['graph -format=png', 'Expected dot, mermaid or svg'],
])('%s is refused', async (line, message) => {
  const { code, stderr } = await runInProcess(line.split(' '), { cwd: project() });
  expect([code, stderr]).toEqual([1, expect.stringContaining(message)]);
});

test('a Converge file has a comment and a graph', async () => {
  const cwd = project({
    'a.hcl': 'param "text" {}\nfile.content "a" {\ndestination = "a.txt"\ncontent = "{{param `text`}}"\n}',
  });
  const run = async (line) => (await runInProcess(line.split(' '), { cwd })).stdout;
  expect(await run('show -markdown -p text=hello a.hcl')).toMatch(/Update <code>file\.content\.a<[^]*hello/);
  expect(await run('graph -format=svg a.hcl')).toContain('<title>file.content.a</title>');
});

test('a deployment has a comment, saved or not, and a graph', async () => {
  const { declare, succeed, cli } = await scene();
  declare({ name: 'net', type: 'compute.v1.network', properties: { autoCreateSubnetworks: false } });
  expect(await succeed('show', '-markdown')).toMatch(/^### Plan: 1 to add.*Create <code>\S*net</);
  await succeed('plan', '-out=next');
  expect((await cli('show', '-markdown', 'next')).text).toMatch(/^### Plan: 1 to add/);
  expect(await succeed('graph', '-format=mermaid')).toMatch(/^flowchart RL n0\["\S*net"\]/);
});

test('a graph needs no backend', async () => {
  const cwd = project({ 'main.tf': `terraform {\nbackend "http" {}\n}\n${data('a')}` });
  const { code, stdout } = await runInProcess(['graph'], { cwd });
  expect([code, stdout]).toEqual([0, expect.stringContaining('terraform_data.a')]);
});

test('a copy of a secret is in neither the comment nor the page, as a value, a key or a reason', async () => {
  const files = (round) => ({
    'main.tf': `${data('a', 'input = sensitive("Hush7marker")')}
      ${data('b', `input = ["plain${round}", terraform_data.a.output]`)}
      resource "null_resource" "c" { triggers = { (terraform_data.a.output) = ${round} } }
      output "copy" { value = "\${terraform_data.a.output}-${round}" }`,
  });
  const { cwd, run } = await planned(files(1), files(2));
  expect(await run('show', '-show-sensitive', 'next')).toContain('Hush7marker');
  // Only the bundle has the page's script.
  const page = (await runCli(['show', '-html', 'next'], { cwd })).stdout;
  for (const text of [await run('show', '-markdown', 'next'), page]) {
    expect(text).toContain('plain2');
    expect(text).toContain('triggers cannot change in place');
    expect(text).not.toMatch(/hush7/i);
  }
});
