// A folder of templates and an emulator of Google Cloud, which stands in for Google in every test here.
import { startEmulator, type EmulatorOptions } from '@clusterkit/providers-gcp/emulator';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { project, runInProcess, writeFiles } from '../../../../test/cli.ts';

export const fixture = (name: string) => readFileSync(join(import.meta.dirname, 'fixtures', name), 'utf8');

export async function scene(files: Record<string, string> = {}, options: EmulatorOptions = {}) {
  const emulator = await startEmulator(options);
  onTestFinished(() => emulator.close());
  const cwd = project(files);
  const env: Record<string, string> = { ...emulator.env, GCE_METADATA_HOST: new URL(emulator.url).host };
  const cli = async (...args: string[]) => {
    const { code, stdout, stderr } = await runInProcess(args, { cwd, env });
    return { code, stdout, text: (stdout + stderr).replace(/\s+/g, ' ') };
  };
  /** On a.yaml as the deployment demo, unless the arguments say otherwise. */
  const run = (command: string, ...args: string[]) =>
    cli(
      command,
      ...(args.some((arg) => /^\w+\.(jinja|yaml)$/.test(arg)) ? [] : ['a.yaml']),
      '--deployment=demo',
      '--project=p',
      ...(/apply|destroy/.test(command) ? ['-auto-approve'] : []),
      ...args,
    );
  const succeed = async (command: string, ...args: string[]) => {
    const { code, text } = await run(command, ...args);
    expect(code, text).toBe(0);
    return text;
  };
  return {
    emulator,
    cwd,
    env,
    cli,
    run,
    succeed,
    /** JSON is YAML. */
    declare: (...resources: object[]) => writeFiles(cwd, { 'a.yaml': JSON.stringify({ resources }) }),
    /** Applies, checks that the next plan is empty, and gives the requests that changed something. */
    converge: async (...args: string[]) => {
      const start = emulator.requests.length;
      await succeed('apply', ...args);
      await succeed('plan', '-detailed-exitcode', ...args);
      return emulator.requests
        .slice(start)
        .filter(({ method, id }) => method !== 'GET' && !id.endsWith('getIamPolicy'));
    },
    /** A request by someone else. */
    byHand: async (method: string, path: string, body?: object) => {
      const headers = { authorization: `Bearer ${emulator.token}`, 'content-type': 'application/json' };
      const response = await fetch(`${emulator.url}/${path}`, { method, headers, body: JSON.stringify(body) });
      expect(response.status).toBe(200);
      return (await response.json()) as Record<string, unknown>;
    },
  };
}

export const verbs = (requests: { id: string }[]) => requests.map(({ id }) => id.split('.').slice(-2).join('.'));
