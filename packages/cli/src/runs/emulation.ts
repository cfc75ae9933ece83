// Runs a command under -emulate: with a state of its own, and against an emulator of Google Cloud in this process.
import { mkdirSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { localStore } from '@clusterkit/graph';
import type { Environment } from '@clusterkit/graph';
import { decodeSource, Diagnostics } from '@clusterkit/hcl';
import { isKubernetesError, parseKubeconfig, targetOf } from '@clusterkit/providers-core/kubernetes';
import type { KubernetesTarget } from '@clusterkit/providers-core/kubernetes';
import type { Emulator, EmulatorOptions } from '@clusterkit/providers-gcp/emulator';
import type { Command, Invocation } from '../command.ts';
import { usageError } from '../flags.ts';
import { emulatedStatePath, emulatorFolder, withLock } from '../state/access.ts';

const NOTICE = 'Emulated: no Google Cloud object here is real, and the state is kept apart from your real state.';
const STILL_REAL = 'Provisioners and other providers, such as local, helm and k3s, still act for real.';
const HOW_TO_BE_REAL = `For a real project, which Google bills, leave out -emulate after:
  gcloud auth application-default login
  export GOOGLE_PROJECT=YOUR_PROJECT_ID`;
const DEFAULT_PROJECT = 'emulated-project';
const REAL_SETTINGS = /^(GOOGLE|GCLOUD)_\w*(CREDENTIALS|KEYFILE_JSON|IMPERSONATE_\w+|CUSTOM_ENDPOINT)$/;
const PROJECT_SETTINGS = ['GOOGLE_PROJECT', 'GOOGLE_CLOUD_PROJECT', 'GCLOUD_PROJECT', 'CLOUDSDK_CORE_PROJECT'];

async function readKubeconfig(path: string, name: string): Promise<KubernetesTarget> {
  const diagnostics = new Diagnostics();
  const { text } = decodeSource(name, readFileSync(path), diagnostics);
  diagnostics.throwIfFailed();
  return targetOf(await parseKubeconfig(text, name), { directory: dirname(path) });
}

/** Honours `emulatorFlags`. */
export async function launchEmulator({ context, flags }: Invocation, options: EmulatorOptions): Promise<Emulator> {
  const { EmulatorError, startEmulator } = await import('@clusterkit/providers-gcp/emulator');
  const name = flags.text('emulator-kubeconfig');
  try {
    const kubeconfig = name === undefined ? undefined : await readKubeconfig(resolve(context.directory, name), name);
    return await startEmulator({
      onRequest: () => {},
      ...options,
      kubeconfig,
      externalRange: flags.text('emulator-range'),
    });
  } catch (error) {
    const isUsage = error instanceof EmulatorError || isKubernetesError(error);
    throw isUsage ? usageError('Cannot start the emulator', error.message) : error;
  }
}

/** Programs that a provisioner starts inherit this too, so it holds no real credential of Google's. */
function environmentFor(real: Environment, emulator: Emulator): Environment {
  const kept = Object.entries(real).filter(([name]) => !REAL_SETTINGS.test(name));
  const project = PROJECT_SETTINGS.some((name) => real[name]) ? {} : { GOOGLE_PROJECT: DEFAULT_PROJECT };
  return { ...Object.fromEntries(kept), ...project, ...emulator.env };
}

export async function runEmulated(invocation: Invocation, command: Command): Promise<number | void> {
  const { context, flags, ui } = invocation;
  const pathFlag = flags.all('state', 'state-out', 'backup').find(({ name }) => 'value' in command.flags[name]!);
  if (pathFlag) {
    throw usageError(
      `Cannot combine -emulate and -${pathFlag.name}`,
      'Emulated state has a place of its own, so that it never meets real state.',
    );
  }
  const folder = emulatorFolder(invocation);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const statePath = (real: string): string => emulatedStatePath(invocation, real);
  const callsProviders = Object.hasOwn(command.flags, 'emulator-kubeconfig');
  // What a script reads from standard output must stay as it is.
  if (callsProviders && !flags.on('json')) ui.line(`${ui.style.bold(NOTICE)}\n${STILL_REAL}\n`);
  else context.stderr.write(`${NOTICE}\n`);
  if (!callsProviders) return command.run({ ...invocation, emulation: { statePath } });
  if (flags.on('json')) ui.report({ severity: 'warning', code: 'emulated', summary: NOTICE, detail: STILL_REAL });

  // Workspaces and deployments have a state each, but share the objects as they would share a cloud.
  const file = join(folder, 'objects.jsonl');
  return withLock(invocation, localStore(join(folder, 'objects')), 'Emulator', async () => {
    const emulator = await launchEmulator(invocation, { file });
    try {
      const env = environmentFor(context.env, emulator);
      const code = await command.run({
        ...invocation,
        context: { ...context, env },
        emulation: { statePath, env: emulator.env },
      });
      if (code !== 1 && !flags.on('json')) ui.line(`\n${ui.style.bold('That was emulated.')} ${HOW_TO_BE_REAL}`);
      return code;
    } finally {
      await emulator.close();
    }
  });
}
