// A configuration folder in which clusterkit runs, with every credential look-up kept on loopback.
import { existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Emulator } from '@clusterkit/providers-gcp/emulator';
import { expect, vi } from 'vitest';
import { project, runInProcess, writeFiles } from '../../../../test/cli.ts';

export type Env = Record<string, string | undefined>;

export const SECRET = 'the-private-key-of-the-ca';
export const RESOURCES = `resource "terraform_data" "a" { input = "${SECRET}" }\noutput "a" { value = terraform_data.a.output }\n`;
/** An apply of this stops in `first` until the test lets it go on. */
export const GATED = `
resource "terraform_data" "first" {
  provisioner "local-exec" { command = "touch entered; until [ -e go ]; do sleep 0.05; done" }
}
resource "terraform_data" "second" {
  depends_on = [terraform_data.first]
  provisioner "local-exec" { command = "touch second" }
}`;

export const backendBlock = (type: string, settings: string) => `terraform {\nbackend "${type}" {\n${settings}\n}\n}\n`;

export const passphraseMethod = (name: string, passphrase: string) => `
key_provider "pbkdf2" "${name}" {
  passphrase    = "${passphrase}"
  iterations    = 200000
  hash_function = "sha256"
}
method "aes_gcm" "${name}" { keys = key_provider.pbkdf2.${name} }
`;

export const encryptedBy = (passphrase: string) =>
  `${passphraseMethod('main', passphrase)}state { method = method.aes_gcm.main }\nplan { method = method.aes_gcm.main }\n`;

export async function makeBucket({ url, token }: Emulator, name: string) {
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
  const answer = await fetch(`${url}/storage/v1/b?project=p`, {
    method: 'POST',
    headers,
    body: JSON.stringify({ name }),
  });
  expect(answer.status).toBe(200);
}

/** `own` is the URL of a server of the test's, which takes the place of every metadata service. */
export function folderAt(own: string, files: Record<string, string>, given: Env = {}) {
  const cwd = project(files);
  const env: Env = {
    HOME: cwd,
    GCE_METADATA_HOST: new URL(own).host,
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_EC2_METADATA_SERVICE_ENDPOINT: own,
    AWS_ENDPOINT_URL: own,
    HTTPS_PROXY: own,
    NO_PROXY: '127.0.0.1',
    ...given,
  };
  const run = async (line: string, extra: Env = {}, input?: string) => {
    const { code, stdout, stderr } = await runInProcess(line.split(' '), { cwd, env: { ...env, ...extra }, input });
    return { code, stdout, stderr: stderr.replace(/\s+/g, ' ') };
  };
  const has = (name: string) => existsSync(join(cwd, name));
  return {
    cwd,
    env,
    run,
    has,
    read: (name: string) => readFileSync(join(cwd, name), 'utf8'),
    write: (more: Record<string, string | null>) => writeFiles(cwd, more),
    ok: async (line: string, extra?: Env, input?: string) => {
      const { code, stdout, stderr } = await run(line, extra, input);
      expect(code, `${line}\n${stdout}${stderr}`).toBe(0);
      return stdout;
    },
    /** The command's one error. */
    refusal: async (line: string, extra?: Env) => onlyError(await run(line, extra)),
    entered: () => vi.waitUntil(() => has('entered'), { timeout: 60_000, interval: 20 }),
    closeGate: () => ['entered', 'go'].forEach((name) => rmSync(join(cwd, name), { force: true })),
    /** The files, other than the configuration, that show the secret. */
    leaks: () =>
      readdirSync(cwd, { recursive: true, encoding: 'utf8' }).filter(
        (name) =>
          !name.endsWith('.tf') && statSync(join(cwd, name)).isFile() && readFileSync(join(cwd, name)).includes(SECRET),
      ),
  };
}

export function onlyError({ code, stderr }: { code: number | null; stderr: string }) {
  expect([code, stderr.match(/Error: /g)?.length], stderr).toEqual([1, 1]);
  return stderr;
}
