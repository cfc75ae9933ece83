import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { examplesIn } from '../scripts/examples.mjs';
import { project, start } from './cli.ts';
import { bundleExample } from './example.ts';

const root = join(import.meta.dirname, '..');
const libraries = readdirSync(join(root, 'packages')).filter((name) => name !== 'cli');
const pages = ['docs/embedding.md', ...libraries.map((name) => `packages/${name}/README.md`)];

test.each(pages)('the examples in %s print what it says, and nothing else', async (page) => {
  const examples = examplesIn(join(root, page));
  expect(examples).not.toEqual([]);
  for (const [index, { printed }] of examples.entries()) {
    const script = await bundleExample(join(root, page), index);
    const result = await start(process.execPath, [script], { cwd: project() }).done;
    expect(result).toEqual({ code: 0, stdout: printed, stderr: '' });
  }
});

test.each(libraries)('%s has no way to print, exit, or read the environment or the working folder', (name) => {
  const members = 'abort|argv|chdir|cwd|emitWarning|env|exit|exitCode|on|once|stderr|stdin|stdout';
  const reach = new RegExp(
    String.raw`(?<![\w./-])(process\.(${members})\b|console\.\w)|node:(process|console|tty)|globalThis|'inherit'|writeSync\([12],`,
    'g',
  );
  const folder = join(root, 'packages', name, 'src');
  const files = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.ts'));
  const found = files.flatMap((file) =>
    (readFileSync(join(folder, file), 'utf8').match(reach) ?? []).map((use) => `${file}: ${use}`),
  );
  expect(files).not.toEqual([]);
  expect(found).toEqual([]);
});
