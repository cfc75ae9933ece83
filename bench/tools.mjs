// The tools that are compared, each with a scratch folder and an environment that reaches nothing outside.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { buildSync } from 'esbuild';

export const PEERS = ['tofu', 'terraform'];

export const root = join(import.meta.dirname, '..');
export const scratch = mkdtempSync(join(tmpdir(), 'clusterkit-bench-'));

export const commands = {
  clusterkit: [process.execPath, join(scratch, 'clusterkit.cjs')],
  library: [process.execPath, join(scratch, 'library.cjs')],
  ...Object.fromEntries(PEERS.map((peer) => [peer, [join(root, '.lab/bin', peer)]])),
};

export const env = {
  PATH: process.env.PATH,
  HOME: scratch,
  CHECKPOINT_DISABLE: '1',
  TF_CLI_CONFIG_FILE: join(scratch, 'mirror.tfrc'),
};

export function buildTools() {
  const mirror = JSON.stringify(join(root, '.lab/plugins'));
  writeFileSync(env.TF_CLI_CONFIG_FILE, `provider_installation {\n filesystem_mirror { path = ${mirror} }\n}\n`);
  execFileSync(process.execPath, [join(root, 'packages/cli/bundle.mjs'), scratch]);
  // The library loads the lock addon as a package.
  symlinkSync(join(root, 'node_modules'), join(scratch, 'node_modules'));
  buildSync({
    entryPoints: [join(import.meta.dirname, 'library.mjs')],
    outfile: commands.library[1],
    bundle: true,
    platform: 'node',
    conditions: ['@clusterkit/source'],
    external: ['fs-native-extensions', 'cpu-features', '*.node'],
    logLevel: 'error',
  });
}

export function folderWith(files) {
  const folder = mkdtempSync(join(scratch, 'run-'));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}
