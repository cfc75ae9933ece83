import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { project, runInProcess } from '../../../../test/cli.ts';
import { startEmulator } from '../../src/emulator/index.ts';

export type Emulator = Awaited<ReturnType<typeof startEmulator>>;
export const approved = ['-auto-approve', '-input=false', '-no-color'];

export async function emulated(options: Parameters<typeof startEmulator>[0] = {}) {
  const emulator = await startEmulator(options);
  onTestFinished(() => emulator.close());
  return emulator;
}

/** Every endpoint and every place where a credential is looked for is the test's own. */
export function environmentOf(emulator: Emulator, extra: Record<string, string | undefined> = {}) {
  const inherited = Object.keys(process.env).filter((name) => /^(GOOGLE|GCLOUD|CLOUDSDK)_|_proxy$/i.test(name));
  return {
    ...Object.fromEntries(inherited.map((name) => [name, undefined])),
    ...emulator.env,
    CLUSTERKIT_BUILT_IN: 'google',
    CLOUDSDK_CONFIG: project(),
    GCE_METADATA_HOST: new URL(emulator.url).host,
    HTTPS_PROXY: emulator.url,
    NO_PROXY: '127.0.0.1',
    ...extra,
  };
}

/** A folder with a configuration, and commands that run in it. `text` is all that was printed, on one line. */
export function stack(emulator: Emulator, cwd: string, extra: Record<string, string | undefined> = {}) {
  const env = environmentOf(emulator, extra);
  const attempt = async (...args: string[]) => {
    const { code, stdout, stderr } = await runInProcess(args, { cwd, env });
    return { code, stdout, stderr, printed: stdout + stderr, text: (stdout + stderr).replace(/[\s│]+/g, ' ') };
  };
  const run = async (...args: string[]) => {
    const result = await attempt(...args);
    expect(result.code, result.stderr || result.stdout).toBe(0);
    return result;
  };
  return {
    cwd,
    env,
    attempt,
    run,
    apply: (...args: string[]) => run('apply', ...approved, ...args),
    destroy: (...args: string[]) => run('destroy', ...approved, ...args),
    planClean: (...args: string[]) => run('plan', '-detailed-exitcode', '-input=false', '-no-color', ...args),
  };
}

export function configured(source: string, provider = '') {
  const block = `provider "google" {\n project = "demo"\n zone = "us-central1-a"\n poll_interval = "10ms"\n ${provider}\n}`;
  return { 'main.tf': `${block}\n${source}` };
}

export function everyType() {
  const folder = project();
  cpSync(join(import.meta.dirname, 'fixtures'), folder, { recursive: true });
  return folder;
}

/** The attributes of each managed instance, by address. */
export function managedIn(cwd: string) {
  const found: Record<string, any> = {};
  for (const { mode, type, name, instances } of JSON.parse(readFileSync(join(cwd, 'terraform.tfstate'), 'utf8'))
    .resources) {
    for (const { index_key: key, attributes } of mode === 'managed' ? instances : []) {
      found[`${type}.${name}${key === undefined ? '' : `[${key}]`}`] = attributes;
    }
  }
  return found;
}

/** It moves only when something sleeps, so a stalled machine ends no token and no timeout. */
export function jumpingClock() {
  let time = Date.now();
  return { now: () => time, sleep: async (milliseconds: number) => void (time += milliseconds) };
}

/** A key file whose token endpoint is the emulator. */
export function externalAccount(emulator: Emulator) {
  return {
    type: 'external_account',
    audience: '//iam.googleapis.com/locations/global/workloadIdentityPools/a/providers/b',
    subject_token_type: 'urn:ietf:params:oauth:token-type:jwt',
    token_url: `${emulator.url}/token`,
    credential_source: { file: join(project({ subject: 'subject' }), 'subject') },
  };
}
