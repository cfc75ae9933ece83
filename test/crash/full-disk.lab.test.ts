// A real tmpfs, in the mount namespace that scripts/lab.sh gives the tests.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, statfsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { project, runInProcess, writeFiles } from '../cli.ts';

const [OLD, NEW] = [10, 40];

test.each([
  ['another disk', () => project()],
  ['the same disk', () => 'out'],
])('with files on %s, the state stays whole at any amount of free space', async (_, folderOf) => {
  const [cwd, folder] = [project(), folderOf()];
  execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=4m', 'small', cwd]);
  onTestFinished(() => void execFileSync('umount', ['--lazy', cwd]));
  const leave = (pages: number) => {
    const { blocks, bfree, bsize } = statfsSync(cwd);
    execFileSync('mount', ['-o', `remount,size=${(blocks - bfree + pages) * bsize}`, cwd]);
  };
  writeFiles(cwd, {
    'main.tf': `variable "n" {}
      resource "local_file" "f" {
        count    = var.n
        filename = "${folder}/\${count.index}"
        content  = "private-content"
      }`,
  });
  const apply = (n: number) => runInProcess(['apply', '-auto-approve', '-parallelism=2', `-var=n=${n}`], { cwd });
  const files = () => readdirSync(folder === 'out' ? join(cwd, folder) : folder).length;
  expect((await apply(OLD)).code).toBe(0);

  const made = [];
  for (const pages of [0, 1, 2, 3, 6, 12, 16, 22, 48]) {
    leave(pages);
    const { code, stderr } = await apply(NEW);
    made.push(files() - OLD);
    if (pages < 48) expect([code, stderr]).toEqual([1, expect.stringMatching(/no\s+space\s+left/)]);
    expect(stderr).not.toMatch(/Internal error|private-content/);
    const { resources } = JSON.parse(readFileSync(join(cwd, 'terraform.tfstate'), 'utf8'));
    expect(resources[0].instances.length).toBeGreaterThanOrEqual(OLD);

    // Going back can delete only what is on record.
    leave(1000);
    expect(await apply(OLD)).toMatchObject({ code: 0, stderr: expect.not.stringContaining('not replayed') });
    expect([pages, files()]).toEqual([pages, OLD]);
  }
  expect(made.slice(0, 2)).toEqual([0, 0]);
  expect(
    made.some((count) => count > 0 && count < NEW - OLD),
    String(made),
  ).toBe(true);
});
