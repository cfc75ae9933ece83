import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import {
  checkReferencedFields,
  expandDeployment,
  lowerDeployment,
  PROVIDER_SOURCE,
} from '@clusterkit/compat/internal/deployment-manager';
import { restoreDeployment, snapshotOf, typeProviderOf } from '@clusterkit/compat/internal/deployment-manager';
import type { Deployment, ExpandOptions, LoweringOptions } from '@clusterkit/compat/internal/deployment-manager';
import type { ProviderFactory, State } from '@clusterkit/graph';
import { Diagnostics, failure, type Diagnostic } from '@clusterkit/hcl';
import {
  ApiProvider,
  declaredFields,
  deploymentFacts,
  projectNumberOf,
} from '@clusterkit/providers-gcp/internal/deployment-manager';
import type { ApiProviderOptions } from '@clusterkit/providers-gcp/internal/deployment-manager';
import type { Invocation } from '../command.ts';
import { invalidValue, usageError } from '../flags.ts';
import type { Project } from '../project.ts';
import { loadState, openState } from '../state/access.ts';
import { deploymentSettings, expandOptions, SAVED_DEPLOYMENT, STATE_SUFFIX } from './deployment-flags.ts';
import type { Purpose } from './table.ts';

export interface DeploymentProject extends Project {
  readonly deployment: Deployment;
  readonly lowering: LoweringOptions;
}

/** All that a saved plan must carry. */
interface Saved {
  readonly name: string;
  readonly project: string;
  readonly since: number;
  readonly abandoned: readonly string[];
  readonly typeProviders: readonly (readonly [name: string, definition: string])[];
}

const NOTHING: Deployment = { resources: [], outputs: [], files: new Map() };

/** gcloud takes a policy in small letters with dashes too. */
function policy<Name extends string>({ flags }: Invocation, flag: string, names: readonly Name[]): Name {
  const given = flags.text(flag) ?? names[0]!;
  const found = names.find((name) => name === given.toUpperCase().replaceAll('-', '_'));
  if (!found) throw invalidValue(flag, given, `one of ${names.join(', ')}`);
  return found;
}

async function stateOf(invocation: Invocation, project: string, name: string): Promise<State> {
  return loadState(invocation, (await openState(invocation, deploymentSettings(project, name))).store);
}

/** The project's number takes a request, so it is asked for only when a template names it. */
async function expand(invocation: Invocation, options: ExpandOptions, purpose: Purpose): Promise<Deployment> {
  const { context, emulation } = invocation;
  if (options.projectNumber !== undefined) return expandDeployment(options);
  const warnings: Diagnostic[] = [];
  const first = await expandDeployment({ ...options, onWarning: (warning) => warnings.push(warning) }).catch(
    (error: Error) => {
      if (!error.message.includes('project_number')) throw error;
    },
  );
  if (first && ![...first.files.values()].some((text) => text.includes('project_number'))) {
    for (const warning of warnings) options.onWarning?.(warning);
    return first;
  }
  if (purpose === 'check') return expandDeployment({ ...options, projectNumber: '0' });
  const projectNumber = await projectNumberOf(
    options.project,
    context,
    { emulator: emulation?.env },
    options.signal,
  ).catch(({ message }: Error) => {
    throw failure(
      'project-number',
      "Cannot find the project's number",
      `${message}\n\nOr give it with -project-number.`,
    );
  });
  return expandDeployment({ ...options, projectNumber });
}

/** A type provider belongs to the project, so another deployment may have made it. */
async function foreignTypeProviders(
  invocation: Invocation,
  { resources }: Deployment,
  { project, deployment: own }: ExpandOptions,
): Promise<[string, string][]> {
  const wanted = new Set(resources.map(typeProviderOf).filter((name) => name !== undefined));
  for (const { name } of resources) wanted.delete(name);
  if (wanted.size === 0 || invocation.flags.text('state')) return [];
  const { path } = await openState(invocation, deploymentSettings(project, own));
  const prefix = basename(path).slice(0, -(own + STATE_SUFFIX).length);
  const files = existsSync(dirname(path)) ? readdirSync(dirname(path)) : [];
  const found: [string, string][] = [];
  for (const file of files.filter((name) => name.startsWith(prefix) && name.endsWith(STATE_SUFFIX))) {
    const other = file.slice(prefix.length, -STATE_SUFFIX.length);
    if (other === own) continue;
    const { typeProviders } = deploymentFacts((await stateOf(invocation, project, other)).objects.values());
    for (const entry of typeProviders) if (wanted.has(entry[0])) found.push(entry);
  }
  return found;
}

function projectOf(
  { context, emulation, ui }: Invocation,
  deployment: Deployment,
  saved: Saved,
  options: ApiProviderOptions,
): DeploymentProject {
  const { name, project, since, abandoned } = saved;
  const lowering = { project, abandoned, typeProviders: new Map(saved.typeProviders) };
  const diagnostics = new Diagnostics();
  const root = lowerDeployment(deployment, lowering, diagnostics);
  diagnostics.throwIfFailed();
  for (const warning of diagnostics.items) ui.report(warning);
  const provider: ProviderFactory = (given) => new ApiProvider(given, { ...options, since, emulator: emulation?.env });
  return {
    root,
    deployment,
    lowering,
    directory: context.directory,
    files: new Map([[SAVED_DEPLOYMENT, `${JSON.stringify(saved)}\n${snapshotOf(deployment)}`]]),
    settings: deploymentSettings(project, name),
    inputs: new Map(),
    tests: [],
    providers: new Map([[PROVIDER_SOURCE, provider]]),
  };
}

export async function open(invocation: Invocation, file: string, purpose: Purpose): Promise<DeploymentProject> {
  const { context, emulation, flags } = invocation;
  // A command that uses only the emulator's state would compare it with real objects.
  if (emulation && !emulation.env) {
    const remedy = 'Save a plan with "clusterkit plan -emulate -out=next.tfplan", and name that file here.';
    throw usageError('This command cannot plan a deployment under -emulate', remedy);
  }
  const createPolicy = policy(invocation, 'create-policy', ['CREATE_OR_ACQUIRE', 'ACQUIRE', 'CREATE']);
  const abandons = policy(invocation, 'delete-policy', ['DELETE', 'ABANDON']) === 'ABANDON';
  if (abandons && flags.all('replace').length > 0)
    throw usageError('Cannot combine -replace and -delete-policy=ABANDON', 'A replacement deletes the old object.');
  const options = { ...expandOptions(invocation, file), signal: context.interruption() };
  const { project, deployment: name } = options;
  const { objects } = await stateOf(invocation, project, name);
  const { since = options.currentTime, managed } = deploymentFacts(objects.values());
  // The state holds all that a delete needs, so templates that no longer render do not stand in its way.
  const deployment =
    purpose === 'destroy' ? NOTHING : await expand(invocation, { ...options, currentTime: since }, purpose);
  await checkReferencedFields(deployment, declaredFields);
  const abandoned = abandons ? Array.from(objects.values(), ({ address }) => address.text) : [];
  const typeProviders = await foreignTypeProviders(invocation, deployment, options);
  return projectOf(
    invocation,
    deployment,
    { name, project, since, abandoned, typeProviders },
    { createPolicy, managed },
  );
}

/** From what a saved plan carries. */
export function reopen(invocation: Invocation, text: string): Project {
  const cut = text.indexOf('\n');
  const saved = JSON.parse(text.slice(0, cut)) as Saved;
  return projectOf(invocation, restoreDeployment(text.slice(cut + 1), `deployment ${saved.name}`), saved, {});
}
