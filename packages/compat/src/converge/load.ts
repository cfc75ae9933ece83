import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Configuration, Module, ModuleCall } from '@clusterkit/graph/internal';
import { outputOf, type Environment, type ProviderFactory, type Shell } from '@clusterkit/graph/internal/provider';
import { Diagnostics, didYouMean, failure, type Diagnostic, type Value } from '@clusterkit/hcl/internal';
import { Language } from './expression.ts';
import { readFacts } from './facts.ts';
import { FileReader, type ConvergeFile } from './files.ts';
import { lowerFile, type Lowering } from './lowering.ts';
import { moduleOf } from '../module-form.ts';
import { convergeProvider } from './provider.ts';

export interface ConvergeOptions {
  /** The absolute folder that `file` and the names in messages start from. */
  readonly directory: string;
  readonly file: string;
  /** Values for the file's params. They are taken as they are, not as templates. */
  readonly params?: ReadonlyMap<string, Value>;
  /** The machines to run on, by name. With several, each is a module of that name. With none, it can only be validated. */
  readonly hosts?: ReadonlyMap<string, Shell>;
  /** For the proxy settings, when a module comes from a URL. */
  readonly env?: Environment;
  readonly signal?: AbortSignal;
  readonly onWarning?: (warning: Diagnostic) => void;
}

/** Goes to the engine as it is, with a store in memory. */
export interface ConvergeProject {
  readonly configuration: Configuration;
  readonly providers: ReadonlyMap<string, ProviderFactory>;
}

function warnOfUnused({ declarations, source }: ConvergeFile, names: Iterable<string>, diagnostics: Diagnostics): void {
  const declared = [...declarations.values()].flatMap(({ form, name }) => (form === 'param' ? [name] : []));
  for (const name of names) {
    if (declarations.has(`param.${name}`)) continue;
    const detail = `${source.name} has no param "${name}". ${didYouMean(name, declared).trim()}`;
    diagnostics.warning('unused-param', 'Unused param', detail.trim());
  }
}

function rootOf({ source }: ConvergeFile, modules: readonly (readonly [name: string, module: Module])[]): Module {
  if (modules.length === 1) return modules[0]![1];
  const call = {
    source: source.name,
    inputs: new Map(),
    dependsOn: [],
    providers: [],
    range: { source, start: 0, end: 0 },
  };
  return moduleOf({
    calls: new Map(modules.map(([name, module]): [string, ModuleCall] => [name, { ...call, name, module }])),
  });
}

/** So that a host that does not answer is one error, and not one for each resource. */
async function reach(host: Shell, facts: Lowering['facts'], signal: AbortSignal | undefined): Promise<void> {
  try {
    if (facts.needed) facts.value = await readFacts(host, signal);
    else await outputOf(host, 'run a command', ':', { signal });
  } catch (error) {
    signal?.throwIfAborted();
    throw failure('host-failed', 'Cannot use the host', (error as Error).message);
  }
}

/** Rejects with a `DiagnosticsError`. It connects to the hosts, and changes nothing on them. */
export async function loadConverge(options: ConvergeOptions): Promise<ConvergeProject> {
  const { directory, params = new Map(), hosts, env, signal } = options;
  const diagnostics = new Diagnostics();
  const reader = new FileReader(directory, { env, signal }, diagnostics);
  const file = await reader.read(pathToFileURL(resolve(directory, options.file)));
  diagnostics.throwIfFailed();
  warnOfUnused(file, params.keys(), diagnostics);

  const shared = { language: new Language(diagnostics), diagnostics, budget: { declarations: 0 } };
  const named: (readonly [string, Shell | undefined])[] = hosts?.size ? [...hosts] : [['', undefined]];
  const machines = named.map(([name, host], index) => {
    const source = `clusterkit/converge${index || ''}`;
    const lowering: Lowering = { ...shared, source, hasMachine: host !== undefined, facts: { needed: false } };
    const module = lowerFile(lowering, file, params);
    diagnostics.throwIfFailed();
    return { ...lowering, name, host, module };
  });
  for (const warning of diagnostics.items) options.onWarning?.(warning);
  await Promise.all(machines.flatMap(({ host, facts }) => (host ? [reach(host, facts, signal)] : [])));
  const root = rootOf(
    file,
    machines.map(({ name, module }) => [name, module]),
  );
  return {
    configuration: { root, directory, files: reader.texts },
    providers: new Map(machines.map(({ source, host }) => [source, convergeProvider(host)])),
  };
}
