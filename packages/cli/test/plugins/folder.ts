import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { project, runInProcess, writeFiles } from '../../../../test/cli.ts';

/** A project, and the command line in it. Output comes with its white space collapsed. */
export function folder(files, env = {}) {
  const cwd = project(typeof files === 'string' ? { 'main.tf': files } : files);
  const expecting =
    (code) =>
    async (line, more = {}) => {
      const result = await runInProcess(line.split(' '), { cwd, env: { ...env, ...more } });
      expect(result.code, result.stdout + result.stderr).toBe(code);
      return (result.stdout + result.stderr).replace(/\s+/g, ' ');
    };
  const read = (name) => readFileSync(join(cwd, name), 'utf8');
  const write = (changes) => writeFiles(cwd, changes);
  return { cwd, env, ok: expecting(0), fails: expecting(1), read, write, lock: () => read('.terraform.lock.hcl') };
}
